"""How a tuned pool acts: each action scores the sum of the strengths of its rules that hold.

Strengths are whole hundredths and the softmax is two tables, so that exports act exactly the same.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats
from gnpkit.engine.controller import Controller, shared_values
from gnpkit.engine.episode import Jobs, run_episodes
from gnpkit.engine.frame import CHANCE
from gnpkit.engine.jit import inline, kernel
from gnpkit.engine.streams import draw_below
from gnpkit.engine.turn import (
    MEMORY,
    NO_CHOICE,
    STREAM,
    TURNS,
    Scene,
    act_alone,
    decide,
    implements,
    is_allowed,
    step_start,
)
from gnpkit.judgments import Condition
from gnpkit.rules.index import Index, build_index, match
from gnpkit.rules.pool import Pool
from gnpkit.worlds.interface import Interface

UNIT = 100
# An action `gap` hundredths below the best weighs WHOLE[gap // 100] * FRACTION[gap % 100] >> 16.
WHOLE = np.rint(65535 * np.exp(-np.arange(12))).astype(np.int64)
FRACTION = np.rint(65535 * np.exp(-np.arange(UNIT) / UNIT)).astype(np.int64)


class VotingTables(NamedTuple):
    """The notes are the conditions that held. After a decision the scratch space begins with each
    action's score, and then, from `strengths.shape[1]` on, its weight in the draw."""

    conditions: Index
    strengths: Array  # int32 [condition, action], padded to a multiple of four actions
    samples: bool

    def play(self) -> Callable[..., None]:
        return _play

    def act(self) -> Callable[..., int]:
        return _act


def padded(actions: int) -> int:
    return (actions + 3) // 4 * 4


def in_hundredths(strengths: Array) -> Array:
    return np.array(np.rint(strengths * UNIT), np.int32)


def strength_table(pool: Pool, interface: Interface) -> tuple[list[Condition], Floats]:
    """The pool's distinct conditions, numbered as in the notes, and their strengths [condition, action]."""
    numbers: dict[Condition, int] = {}
    rows = [numbers.setdefault(rule.condition, len(numbers)) for rule in pool.rules]
    table = np.zeros((len(numbers), padded(len(interface.actions))))
    strengths = in_hundredths(np.array([rule.strength for rule in pool.rules])) / UNIT
    np.add.at(table, (np.array(rows, int), np.array([rule.action for rule in pool.rules], int)), strengths)
    return list(numbers), table


def voting_controller(index: Index, strengths: Array, samples: bool, action_values: Floats) -> Controller:
    return Controller(
        VotingTables(index, in_hundredths(strengths), samples),
        action_values,
        most_notes=len(strengths),
        depth=int(index.columns["lag"].max(initial=0)) + 1,
        scratch=2 * strengths.shape[1] + len(index.columns),
    )


def pool_controller(pool: Pool, interface: Interface) -> Controller:
    conditions, strengths = strength_table(pool, interface)
    index = build_index(conditions, interface)
    return voting_controller(index, strengths, pool.samples, shared_values(interface))


@inline
def add_up(strengths: Array, held: Array, first: int, end: int, scores: Array) -> None:
    """Sum the rows `held[first:end]` of `strengths`, four actions at a time to stay in registers."""
    for block in range(strengths.shape[1] >> 2):
        action = 4 * block
        a = b = c = d = scores.dtype.type(0)
        for note in range(first, end):
            row = np.uint32(held[np.uint64(note)])
            a += strengths[row, action]
            b += strengths[row, action + 1]
            c += strengths[row, action + 2]
            d += strengths[row, action + 3]
        scores[action], scores[action + 1], scores[action + 2], scores[action + 3] = a, b, c, d


@implements(decide, VotingTables)
def _vote(tables: VotingTables, scene: Scene, individual: int, agent: int, noted: int) -> tuple[int, int]:
    scores, weights = scene.scratch, tables.strengths.shape[1]
    first, age = step_start(scene, agent, 0), scene.memory[agent * MEMORY + TURNS]
    rows = scene.scratch[2 * weights :]
    end = match(tables.conditions, scene.history, first, scene.features + 1, age, rows, scene.notes, noted)
    add_up(tables.strengths, scene.notes, noted, end, scores)
    best = NO_CHOICE
    for action in range(scene.actions):
        if is_allowed(scene, action) and (best == NO_CHOICE or scores[action] > scores[best]):
            best = action
    if not tables.samples or best == NO_CHOICE:
        return best, end
    total = 0
    for action in range(scene.actions):
        gap, weight = scores[best] - scores[action], 0
        if is_allowed(scene, action) and gap < UNIT * len(WHOLE):
            whole, fraction = np.uint64(gap) // np.uint64(UNIT), np.uint64(gap) % np.uint64(UNIT)
            weight = (WHOLE[whole] * FRACTION[fraction]) >> 16
        scores[weights + action] = weight
        total += weight
    left, chosen = draw_below(scene.memory, agent * MEMORY + STREAM, total), 0
    for action in range(scene.actions):
        left -= scores[weights + action]
        chosen += left >= 0
    scene.frame[CHANCE] = scores[weights + chosen] / total
    return chosen, end


@kernel
def _play(tables: VotingTables, scene: Scene, jobs: Jobs, turns: int) -> None:
    run_episodes(tables, scene, jobs, turns)


@kernel
def _act(tables: VotingTables, scene: Scene, seed: int) -> int:
    return act_alone(tables, scene, seed)
