"""Joining `reset`, `step` and `observe` into the one function that the episode loop calls."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import carray

from gnpkit.arrays import Floats
from gnpkit.engine.frame import (
    ACTING,
    ACTION,
    CONTINUE,
    LESSON,
    OBSERVATION,
    OVER,
    REWARD,
    SEED,
    STATUS,
    TERMINATED,
    TRUNCATED,
)
from gnpkit.engine.jit import jitable
from gnpkit.worlds.compiled.chance import Chance, start_stream
from gnpkit.worlds.interface import Interface

# A world's memory: these, its state, its features' first values, and its action's lowest and highest values.
STREAM, MAX_STEPS, STEPS_LEFT, STATE = range(4)


class Functions(NamedTuple):
    reset: Callable[..., Any]
    step: Callable[..., Any]
    observe: Callable[..., Any]


class Sizes(NamedTuple):
    state: int
    features: int
    actions: int
    values: int  # 0 for a Discrete action


def sizes_of(interface: Interface, state: int) -> Sizes:
    action = interface.roles[0].action
    values = 0 if action.kind == "discrete" else action.size
    return Sizes(state, len(interface.features), len(interface.actions), values)


def new_memory(interface: Interface, sizes: Sizes, max_steps: int) -> Floats:
    role = interface.roles[0]
    starts = role.observation.low or np.zeros(sizes.features)
    return np.concatenate(
        [(0, max_steps, 0), np.zeros(sizes.state), starts, role.action.low, role.action.high]
    )


@jitable
def show_state(state: Floats, observation: Floats) -> None:
    for feature in range(len(observation)):
        observation[feature] = state[feature]


@jitable
def _numbered_action(chosen: float, values: Floats, bounds: Floats) -> int:
    return int(chosen + bounds[0])


@jitable
def _action_values(chosen: float, values: Floats, bounds: Floats) -> Floats:
    for place in range(len(values)):
        values[place] = min(max(values[place], bounds[place]), bounds[len(values) + place])
    return values


def joined(functions: Functions, sizes: Sizes) -> Callable[..., None]:
    """`advance(memory, frame)`. It can be cached on disk if the functions are `jitable`."""
    reset, step, observe = functions
    state_size, features, actions, value_count = sizes
    read_action = _action_values if value_count else _numbered_action
    starts_at, values_at = STATE + state_size, OBSERVATION + features + actions
    bounds_at = starts_at + features

    def advance(memory_address: Any, frame_address: Any) -> None:
        memory = carray(memory_address, bounds_at + 2 * max(value_count, 1))
        frame = carray(frame_address, values_at + value_count)
        state, chance = memory[STATE:starts_at], Chance(memory[STREAM:MAX_STEPS])
        reward, terminated = 0.0, False
        if frame[SEED] != CONTINUE:
            start_stream(chance, int(frame[SEED]))
            for cell in range(state_size):
                state[cell] = 0
            reset(state, chance)
            memory[STEPS_LEFT] = memory[MAX_STEPS]
        elif memory[STEPS_LEFT] > 0:
            outcome = step(state, read_action(frame[ACTION], frame[values_at:], memory[bounds_at:]), chance)
            reward, terminated = float(outcome[0]), bool(outcome[1])
            memory[STEPS_LEFT] = 0 if terminated else memory[STEPS_LEFT] - 1
        else:
            frame[STATUS] = OVER
            return
        observation = frame[OBSERVATION : OBSERVATION + features]
        for feature in range(features):
            observation[feature] = 0
        observe(state, observation)
        for feature in range(features):
            observation[feature] -= memory[starts_at + feature]
        frame[REWARD] = frame[LESSON] = reward
        frame[STATUS] = TERMINATED if terminated else ACTING if memory[STEPS_LEFT] > 0 else TRUNCATED

    return advance
