"""The walk through a graph: one for plain GNP, sub-nodes, credit branches and trees."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.controller import Controller, shared_values
from gnpkit.engine.episode import Jobs, run_episodes
from gnpkit.engine.frame import LESSON, OBSERVATION
from gnpkit.engine.jit import inline, kernel
from gnpkit.engine.streams import draw_below, draw_fraction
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
from gnpkit.judgments import judge
from gnpkit.worlds.interface import Interface

PASSED = 1  # the result noted for an action that was not allowed, so that the walk passed it by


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
) -> Controller:
    """Graphs of one shape. Nodes with several choices need `q_values` [individual, node, choice]."""
    return Controller(
        GraphTables(choices, starts, *delays, *map(float, learning)),
        action_values,
        most_notes=delays.processing + 1,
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
    )


@inline
def _choose(tables: GraphTables, scene: Scene, agent: int, first: int, count: int) -> int:
    """One of the `count` choices whose Q values begin at `first`. Ties go to the earliest."""
    q, stream = scene.learned, agent * MEMORY + STREAM
    best = 0
    for choice in range(1, count):
        best = choice if q[first + choice] > q[first + best] else best
    if tables.temperature > 0:
        total = 0.0
        for choice in range(count):
            total += math.exp((q[first + choice] - q[first + best]) / tables.temperature)
        left = draw_fraction(scene.memory, stream) * total
        for choice in range(count):
            left -= math.exp((q[first + choice] - q[first + best]) / tables.temperature)
            if left < 0:
                return choice
    elif tables.epsilon > 0 and draw_fraction(scene.memory, stream) < tables.epsilon:
        return draw_below(scene.memory, stream, count)
    return best


@inline
def _learn(tables: GraphTables, scene: Scene, agent: int, next_value: float) -> None:
    """The Sarsa update of the agent's previous choice. Only an action that was taken earns the reward."""
    previous = scene.memory[agent * MEMORY + PREVIOUS]
    if previous >= 0:
        reward = scene.frame[LESSON] if previous & 1 else 0.0
        if tables.on_reward and not reward:
            return
        value = scene.learned[previous >> 1]
        scene.learned[previous >> 1] = value + tables.alpha * (reward + tables.gamma * next_value - value)


@implements(decide, GraphTables)
def _walk(tables: GraphTables, scene: Scene, individual: int, agent: int, noted: int) -> tuple[int, int]:
    row, count = agent * MEMORY, tables.choices.shape[2]
    node = scene.memory[row + PLACE] if scene.memory[row + PLACE] >= 0 else tables.starts[individual]
    time, action = 0, NO_CHOICE
    while time < tables.step_time and action == NO_CHOICE:
        choice = 0
        if count > 1:
            choice = _choose(tables, scene, agent, node * count, count)
            _learn(tables, scene, agent, scene.learned[node * count + choice])
        record: Any = tables.choices[np.uint64(individual), np.uint64(node), np.uint64(choice)]
        result = branch = 0
        if record.form < ACT:
            result = branch = judge(record, scene.frame, OBSERVATION)
        elif record.form == ACT:
            if is_allowed(scene, record.action):
                action = record.action
            else:
                result = PASSED
        time += (1 if record.form == SKIP else tables.judgment_delay) + tables.connection_delay
        if count > 1:
            scene.memory[row + PREVIOUS] = 2 * (node * count + choice) + (action != NO_CHOICE)
        scene.notes[np.uint64(noted)] = (node * count + choice) * MAX_BRANCHES + result
        scene.marks[np.uint64(node)] |= 1 << branch
        noted += 1
        node = np.int64(record.links[np.uint64(branch)])
    scene.memory[row + PLACE] = node
    return action, noted


@implements(conclude, GraphTables)
def _conclude(tables: GraphTables, scene: Scene, individual: int, agent: int) -> None:
    _learn(tables, scene, agent, 0.0)


@kernel
def _play(tables: GraphTables, scene: Scene, jobs: Jobs, turns: int) -> None:
    run_episodes(tables, scene, jobs, turns)


@kernel
def _act(tables: GraphTables, scene: Scene, seed: int) -> int:
    return act_alone(tables, scene, seed)
