"""One decision of one agent: history, guards, the controller's choice, and the fallback.

A controller is a NamedTuple of tables, and functions that `implements` ties to its class.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba.extending import overload

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.frame import ACTING, ACTION, BAD_OBSERVATION, NO_ACTION, OBSERVATION, STATUS
from gnpkit.engine.jit import INLINE_OPTIONS, helper, inline, narrow_vectors
from gnpkit.engine.streams import INCREMENT, scramble
from gnpkit.judgments import JUDGMENT_FIELDS, judge

Function = TypeVar("Function", bound=Callable[..., Any])

# An agent's row of `Scene.memory`. PLACE and PREVIOUS are the controller's, and start at -1.
STREAM, TURNS, LAST_ACTION, PLACE, PREVIOUS = range(5)
MEMORY = 8
NO_CHOICE = -1

# A guard is a run of tests, the last of which names the action that they forbid.
GUARD_TEST = np.dtype([*JUDGMENT_FIELDS, ("lag", "i2"), ("results", "i4"), ("forbids", "i2")])


class Scene(NamedTuple):
    """The memory that an episode's decisions work on."""

    frame: Floats
    memory: Ints  # MEMORY numbers for each agent
    history: Floats  # for each agent, `depth` steps from the present back: the features, then the action
    learned: Floats  # what a controller that learns as it acts knows now; the agents share it
    scratch: Ints
    notes: Array  # int32: what the controller says of its decision, such as the rules that fired
    marks: Array  # uint8: what the controller says of the episode, such as the links that it used
    guards: Array
    guard_results: Array  # uint8: from a test's `results` on, whether each result passes it
    categories: Floats
    features: int
    actions: int
    depth: int
    idle_action: int
    masked: bool


def decide(tables: Any, scene: Scene, individual: int, agent: int, noted: int) -> tuple[int, int]:
    """Choose an allowed action or NO_CHOICE, write notes from `noted` on, and say where they end."""
    raise NotImplementedError


def conclude(tables: Any, scene: Scene, individual: int, agent: int) -> None:
    """Hear that the world has ended for an agent. Only a controller that learns needs this."""


_IMPLEMENTATIONS: dict[tuple[Callable[..., Any], type], Callable[..., Any]] = {}


def implements(step: Callable[..., Any], tables: type) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        _IMPLEMENTATIONS[step, tables] = function
        return function

    return register


def _find_decide(tables: Any, scene: Any, individual: Any, agent: Any, noted: Any) -> Any:
    return _IMPLEMENTATIONS[decide, tables.instance_class]


def _find_conclude(tables: Any, scene: Any, individual: Any, agent: Any) -> Any:
    return _IMPLEMENTATIONS.get((conclude, tables.instance_class), conclude)


overload(decide, jit_options=INLINE_OPTIONS, strict=False)(_find_decide)
overload(conclude, jit_options=INLINE_OPTIONS, strict=False)(_find_conclude)


@inline
def forget(memory: Ints, seed: int) -> None:
    """Start the agents' episode. The first agent's stream is that of `policy.agent(seed)`."""
    narrow_vectors()
    for agent in range(len(memory) // MEMORY):
        row = agent * MEMORY
        memory[row + STREAM] = scramble(seed + agent * INCREMENT)
        memory[row + TURNS] = memory[row + LAST_ACTION] = 0
        memory[row + PLACE] = memory[row + PREVIOUS] = -1


@inline
def step_start(scene: Scene, agent: int, lag: int) -> int:
    """Where the step `lag` steps ago begins in `scene.history`."""
    return (agent * scene.depth + lag) * (scene.features + 1)


@inline
def is_allowed(scene: Scene, action: int) -> bool:
    return bool(scene.frame[np.uint64(OBSERVATION + scene.features + action)] != 0)


@helper
def first_bad_feature(frame: Floats, categories: Floats) -> int:
    """The first feature that is not finite, or not one of its categories, or -1."""
    for feature in range(len(categories)):
        value, count = frame[OBSERVATION + feature], categories[feature]
        if value - value != 0 or (count > 0 and not (0 <= value < count and value == int(value))):
            return feature
    return -1


@inline
def _remember(scene: Scene, agent: int) -> None:
    narrow_vectors()
    history, present, width = scene.history, step_start(scene, agent, 0), scene.features + 1
    history[present + scene.features] = scene.memory[agent * MEMORY + LAST_ACTION]
    for cell in range(present + scene.depth * width - 1, present + width - 1, -1):
        history[np.uint64(cell)] = history[np.uint64(cell - width)]
    for feature in range(scene.features):
        history[np.uint64(present + feature)] = scene.frame[OBSERVATION + feature]


@helper
def _apply_guards(scene: Scene, agent: int) -> None:
    narrow_vectors()
    allowed = OBSERVATION + scene.features
    if not scene.masked:
        for action in range(scene.actions):
            scene.frame[allowed + action] = 1
    holds = True
    for index in range(len(scene.guards)):
        test = scene.guards[index]
        if test.lag > scene.memory[agent * MEMORY + TURNS]:
            holds = False
        elif holds and test.lag >= 0:
            result = judge(test, scene.history, step_start(scene, agent, test.lag))
            holds = scene.guard_results[test.results + result] != 0
        if test.forbids >= 0:
            if holds:
                scene.frame[allowed + test.forbids] = 0
            holds = True


@inline
def _fall_back(scene: Scene, agent: int) -> int:
    """The idle action, else the last action, else the first that is allowed."""
    preferred = scene.idle_action if scene.idle_action >= 0 else scene.memory[agent * MEMORY + LAST_ACTION]
    if is_allowed(scene, preferred):
        return int(preferred)
    for action in range(scene.actions):
        if is_allowed(scene, action):
            return action
    return NO_CHOICE


@inline
def take_turn(tables: Any, scene: Scene, individual: int, agent: int, noted: int) -> int:
    """Put the agent's action in the frame, or NO_ACTION in its status. Returns where the notes end."""
    if scene.depth:
        _remember(scene, agent)
    if len(scene.guards):
        _apply_guards(scene, agent)
    action, noted = decide(tables, scene, individual, agent, noted)
    if action == NO_CHOICE:
        action = _fall_back(scene, agent)
        if action == NO_CHOICE:
            action = 0
            if scene.frame[STATUS] == ACTING:
                scene.frame[STATUS] = NO_ACTION
    scene.frame[ACTION] = scene.memory[agent * MEMORY + LAST_ACTION] = action
    scene.memory[agent * MEMORY + TURNS] += 1
    return noted


@inline
def act_alone(tables: Any, scene: Scene, seed: int) -> int:
    """A turn for `Agent`, which starts afresh if `seed` is not negative.

    Returns where the notes end, or minus the status that says what was wrong.
    """
    if seed >= 0:
        forget(scene.memory, seed)
        return 0
    if first_bad_feature(scene.frame, scene.categories) >= 0:
        return -BAD_OBSERVATION
    scene.frame[STATUS] = ACTING
    noted = take_turn(tables, scene, 0, 0, 0)
    return -NO_ACTION if scene.frame[STATUS] == NO_ACTION else noted
