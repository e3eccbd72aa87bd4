"""The walk through a graph: one for plain GNP, sub-nodes, credit branches and trees."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.controller import Controller, shared_values
from gnpkit.engine.episode import Jobs, run_episodes
from gnpkit.engine.frame import LESSON, MIND, OBSERVATION
from gnpkit.engine.jit import inline, kernel, narrow_vectors
from gnpkit.engine.streams import draw, draw_below, draw_fraction
from gnpkit.engine.turn import (
    MEMORY,
    NO_CHOICE,
    PLACE,
    PREVIOUS,
    STREAM,
    Scene,
    act_alone,
    conclude,
    decide,
    implements,
    is_allowed,
)
from gnpkit.graph.genome import ACT, MAX_BRANCHES, SKIP, Delays, Graph, Learning, choice_records
from gnpkit.judgments import SWITCH, judge
from gnpkit.worlds.interface import Interface

QUICK_FEATURES = 16  # so few are all made whole numbers at once, which is quicker than one after another
PASSED = 1  # the result noted for an action that was not allowed, so that the walk passed it by
_ODDS_STEPS = 256
_ODDS = np.arange(_ODDS_STEPS - 1, 0, -1) / np.arange(1, _ODDS_STEPS)
_LOG_ODDS = np.r_[np.inf, np.log(_ODDS), -np.inf]  # against a draw below each step


class GraphTables(NamedTuple):
    """A note is `(node * choices + choice) * MAX_BRANCHES + result`, one for each node visited.
    A node's mark has a bit for each result that it gave."""

    choices: Array  # CHOICE [individual, node, choice]
    starts: Ints
    judgment_delay: int
    step_time: int
    connection_delay: int
    alpha: float
    gamma: float
    epsilon: float
    temperature: float
    tree: bool
    on_reward: bool = False  # update Q only when a reward is obtained

    def play(self) -> Callable[..., None]:
        return _play

    def act(self) -> Callable[..., int]:
        return _act


def population_controller(
    choices: Array,
    starts: Ints,
    action_values: Floats,
    delays: Delays,
    learning: Learning = Learning(),
    q_values: Floats | None = None,
    tree: bool = False,
) -> Controller:
    """Graphs of one shape. Nodes with several choices need `q_values` [individual, node, choice]."""
    return Controller(
        GraphTables(choices, starts, *delays, *Learning(*map(float, learning)), tree),
        action_values,
        most_notes=delays.processing + 1,
        scratch=QUICK_FEATURES,
        marks=choices.shape[1],
        knowledge=np.zeros((0, 0)) if q_values is None else q_values.reshape(len(starts), -1),
    )


def graphs_controller(
    graphs: Sequence[Graph], interface: Interface, action_values: Floats | None = None
) -> Controller:
    """Graphs that share their delays and their way of learning."""
    first = graphs[0]
    return population_controller(
        choice_records(graphs),
        np.array([graph.start for graph in graphs], np.int64),
        shared_values(interface, len(graphs)) if action_values is None else action_values,
        first.delays,
        first.learning,
        np.array([graph.q_values for graph in graphs], np.float64) if first.q_values else None,
        first.tree,
    )


@inline
def _choose(tables: GraphTables, scene: Scene, agent: int, first: int, count: int) -> int:
    """One of the `count` choices whose Q values begin at `first`. Ties go to the earliest."""
    narrow_vectors()
    q, stream = scene.learned, agent * MEMORY + STREAM
    best = int(q[np.uint64(first + 1)] > q[np.uint64(first)])  # apart from the loop, this needs no jump
    for choice in range(2, count):
        best = choice if q[np.uint64(first + choice)] > q[np.uint64(first + best)] else best
    if tables.temperature > 0:
        fraction, total = draw_fraction(scene.memory, stream), 0.0
        if count == 2:  # two bounds settle nearly every draw, and spare its exponentials
            lead, step = q[np.uint64(first + 1)] - q[np.uint64(first)], np.uint64(fraction * _ODDS_STEPS)
            second = lead > tables.temperature * _LOG_ODDS[step]
            if second == (lead > tables.temperature * _LOG_ODDS[step + np.uint64(1)]):
                return int(second)
        for choice in range(count):
            total += math.exp((q[first + choice] - q[first + best]) / tables.temperature)
        left = fraction * total
        for choice in range(count):
            left -= math.exp((q[first + choice] - q[first + best]) / tables.temperature)
            if left < 0:
                return choice
    elif tables.epsilon > 0 and draw(scene.memory, stream) < math.ceil(tables.epsilon * 2.0**32):
        return draw_below(scene.memory, stream, count)
    return best


@inline
def _learn(tables: GraphTables, scene: Scene, agent: int, next_value: float) -> None:
    """The Sarsa update of the agent's previous choice. Only an action that was taken earns the reward."""
    previous = scene.memory[agent * MEMORY + PREVIOUS]
    if previous >= 0:
        reward = scene.frame[LESSON] * (previous & 1)
        if tables.on_reward and not reward:
            return
        cell = np.uint64(previous >> 1)
        value = scene.learned[cell]
        scene.learned[cell] = value + tables.alpha * (reward + tables.gamma * next_value - value)


@implements(decide, GraphTables)
def _decide(tables: GraphTables, scene: Scene, individual: int, agent: int, noted: int) -> tuple[int, int]:
    if tables.choices.shape[2] == 1:  # the same call, of which the compiler makes a leaner copy
        return _walk(tables, scene, individual, agent, noted, 1)
    return _walk(tables, scene, individual, agent, noted, tables.choices.shape[2])


@inline
def _leave(scene: Scene, record: Any, node: int, branch: int, note: int, noted: int) -> tuple[Any, int]:
    following = np.int64(record.links[np.uint64(branch)])
    scene.notes[np.uint64(noted)] = note
    scene.marks[np.uint64(node)] |= 1 << branch
    return following, noted + 1


@inline
def _walk(
    tables: GraphTables, scene: Scene, individual: int, agent: int, noted: int, count: int
) -> tuple[int, int]:
    narrow_vectors()
    row = agent * MEMORY
    node = scene.memory[row + PLACE] if scene.memory[row + PLACE] >= 0 else tables.starts[individual]
    time_left, action = tables.step_time, NO_CHOICE
    judgment_time = tables.judgment_delay + tables.connection_delay
    quick = scene.features <= QUICK_FEATURES
    for feature in range(scene.features if quick else 0):
        scene.scratch[np.uint64(feature)] = np.int32(scene.frame[np.uint64(OBSERVATION + feature)])
    while True:
        choice = 0
        if count > 1:
            choice = _choose(tables, scene, agent, node * count, count)
            _learn(tables, scene, agent, scene.learned[np.uint64(node * count + choice)])
            scene.memory[row + PREVIOUS] = 2 * (node * count + choice)
        record: Any = tables.choices[np.uint64(individual), np.uint64(node), np.uint64(choice)]
        note = (node * count + choice) * MAX_BRANCHES
        if record.form == SWITCH and quick:  # the commonest, so it is asked first
            branch = result = scene.scratch[record.features[0]]
        elif record.form == ACT and is_allowed(scene, record.action):
            action = record.action
            if count > 1:
                scene.memory[row + PREVIOUS] += 1
            node, noted = _leave(scene, record, node, 0, note, noted)
            break
        elif record.form < ACT:
            branch = result = judge(record, scene.frame, OBSERVATION)
        else:
            branch, result = 0, PASSED if record.form == ACT else 0
            time_left += tables.judgment_delay - 1 if record.form == SKIP else 0
            if tables.tree and record.form == ACT:  # the same answers would lead here again
                time_left = 0
        node, noted = _leave(scene, record, node, branch, note + result, noted)
        time_left -= judgment_time
        if time_left <= 0:
            break
    scene.memory[row + PLACE] = node
    if count == 1 and not scene.depth:
        scene.frame[MIND] = 1 + node
    return action, noted


@implements(conclude, GraphTables)
def _conclude(tables: GraphTables, scene: Scene, individual: int, agent: int) -> None:
    _learn(tables, scene, agent, 0.0)


@kernel
def _play(tables: GraphTables, scene: Scene, jobs: Jobs, turns: int) -> None:
    narrow_vectors()
    run_episodes(tables, scene, jobs, turns)


@kernel
def _act(tables: GraphTables, scene: Scene, seed: int) -> int:
    return act_alone(tables, scene, seed)
