"""Acting from a table of Q values, and learning one by Sarsa.

The table is a hash table of floats. A row holds 1 if it is in use, the judgments' results, and a Q
value for each action. The last cell, after the rows, counts the rows in use.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats
from gnpkit.baselines.table import Table
from gnpkit.engine.controller import Controller, shared_values
from gnpkit.engine.episode import Jobs, run_episodes
from gnpkit.engine.frame import LESSON, OBSERVATION
from gnpkit.engine.jit import inline, kernel
from gnpkit.engine.streams import draw_below, draw_fraction, scramble
from gnpkit.engine.turn import (
    LAST_ACTION,
    MEMORY,
    NO_CHOICE,
    PREVIOUS,
    STREAM,
    Scene,
    act_alone,
    conclude,
    decide,
    implements,
    is_allowed,
)
from gnpkit.graph.genome import Learning
from gnpkit.judgments import JUDGMENT, Judgment, judge, judgment_record
from gnpkit.worlds.interface import Interface


class LookupTables(NamedTuple):
    """The notes are the judgments' results."""

    judgments: Array
    cells: Floats  # empty while learning, when `Scene.learned` is the table
    alpha: float
    gamma: float
    epsilon: float

    def play(self) -> Callable[..., None]:
        return _play

    def act(self) -> Callable[..., int]:
        return _act


def hashed(rows: Floats, judgments: int, room: int) -> Floats:
    """The hash table of these rows of results and Q values, with room for so many more."""
    capacity = 1 << int(2 * (len(rows) + room) + 1).bit_length()
    cells = np.zeros(capacity * (1 + rows.shape[1]) + 1)
    _fill(cells, np.ascontiguousarray(rows[:, :judgments], np.int32), np.ascontiguousarray(rows))
    return cells


def rows_in(cells: Floats, width: int) -> Floats:
    """The inverse of `hashed`, for rows of this width."""
    rows = cells[:-1].reshape(-1, 1 + width)
    used: Floats = rows[rows[:, 0] != 0, 1:]
    return used


def table_rows(table: Table, interface: Interface) -> Floats:
    rows = np.array([(*row.results, *row.q_values) for row in table.rows], np.float64)
    return rows.reshape(-1, len(table.judgments) + len(interface.actions))


def table_controller(table: Table, interface: Interface) -> Controller:
    count = len(table.judgments)
    tables = LookupTables(
        _records(table.judgments), hashed(table_rows(table, interface), count, 0), 0.0, 0.0, 0.0
    )
    return Controller(tables, shared_values(interface), most_notes=count)


def learning_controller(
    judgments: Sequence[Judgment], cells: Floats, learning: Learning, interface: Interface
) -> Controller:
    tables = LookupTables(_records(judgments), np.zeros(0), *map(float, learning[:3]))
    return Controller(tables, shared_values(interface), most_notes=len(judgments), knowledge=cells[None])


def _records(judgments: Sequence[Judgment]) -> Array:
    return np.array([judgment_record(judgment) for judgment in judgments], JUDGMENT)


@inline
def _locate(cells: Floats, results: Array, actions: int, add: bool) -> int:
    """Where the Q values for these results begin, or -1. A table that is 3/4 full takes no more."""
    width, code = 1 + len(results) + actions, 0
    capacity = len(cells) // width
    for result in results:
        code = scramble(code + result + 1)
    while True:
        row, same = (code & (capacity - 1)) * width, True
        if not cells[row]:
            if not add or 4 * cells[-1] >= 3 * capacity:
                return -1
            cells[row] = 1
            cells[-1] += 1
            for place in range(len(results)):
                cells[row + 1 + place] = results[place]
        for place in range(len(results)):
            same &= cells[row + 1 + place] == results[place]
        if same:
            return row + 1 + len(results)
        code += 1


@kernel
def _fill(cells: Floats, results: Array, rows: Floats) -> None:
    actions = rows.shape[1] - results.shape[1]
    for row in range(len(rows)):
        first = _locate(cells, results[row], actions, True)
        for action in range(actions):
            cells[first + action] = rows[row, results.shape[1] + action]


@inline
def _learn(tables: LookupTables, scene: Scene, agent: int, next_value: float) -> None:
    row = scene.memory[agent * MEMORY + PREVIOUS]
    if row >= 0:
        cell = row + scene.memory[agent * MEMORY + LAST_ACTION]
        error = scene.frame[LESSON] + tables.gamma * next_value - scene.learned[cell]
        scene.learned[cell] += tables.alpha * error


@implements(decide, LookupTables)
def _look_up(tables: LookupTables, scene: Scene, individual: int, agent: int, noted: int) -> tuple[int, int]:
    learning, end, stream = len(scene.learned) > 0, noted + len(tables.judgments), agent * MEMORY + STREAM
    cells = scene.learned if learning else tables.cells
    for number in range(len(tables.judgments)):
        scene.notes[noted + number] = judge(tables.judgments[number], scene.frame, OBSERVATION)
    first = _locate(cells, scene.notes[noted:end], scene.actions, learning)
    exploring = learning and draw_fraction(scene.memory, stream) < tables.epsilon
    best, equals = NO_CHOICE, 0
    for action in range(scene.actions if first >= 0 else 0):
        if not is_allowed(scene, action):
            continue
        if best == NO_CHOICE or (not exploring and cells[first + action] > cells[first + best]):
            best, equals = action, 1
        elif learning and (exploring or cells[first + action] == cells[first + best]):
            equals += 1  # a learner breaks ties at random, or it would never leave its first action
            best = action if draw_below(scene.memory, stream, equals) == 0 else best
    if learning:
        _learn(tables, scene, agent, 0.0 if best == NO_CHOICE else cells[first + best])
        scene.memory[agent * MEMORY + PREVIOUS] = first
    return best, end


@implements(conclude, LookupTables)
def _conclude(tables: LookupTables, scene: Scene, individual: int, agent: int) -> None:
    _learn(tables, scene, agent, 0.0)


@kernel
def _play(tables: LookupTables, scene: Scene, jobs: Jobs, turns: int) -> None:
    run_episodes(tables, scene, jobs, turns)


@kernel
def _act(tables: LookupTables, scene: Scene, seed: int) -> int:
    return act_alone(tables, scene, seed)
