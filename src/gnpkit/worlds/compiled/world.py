"""A user's own compiled world."""

import re
import sys
from collections.abc import Callable, Mapping
from copy import copy
from functools import cache
from types import FunctionType
from typing import Any

import gymnasium
import numba
import numpy as np
from gymnasium import spaces
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from gnpkit.arrays import Floats
from gnpkit.engine.jit import checked, checked_helper, world_function
from gnpkit.errors import InputError
from gnpkit.worlds.base import DEFAULT_MAX_STEPS, Connection, World, WorldReference, checked_max_steps
from gnpkit.worlds.codec import native_observation
from gnpkit.worlds.compiled.chance import Chance
from gnpkit.worlds.compiled.turns import Functions, Sizes, joined, new_memory, show_state, sizes_of
from gnpkit.worlds.names import Labels, Names, named
from gnpkit.worlds.spaces import ARRAYS, Group, describe_spaces

LARGEST_STATE = 10_000_000
_KNOWN_TO_NUMBA = {"numpy", "numba", "scipy", "gnpkit", *sys.stdlib_module_names}


class CompiledWorld(World):
    """A world for one agent, from functions that Numba compiles. `state` is an array of floats.

    `reset(state, random)` fills in the state, which starts as zeros.
    `step(state, action, random)` changes it and returns `(reward, terminated)`.
    `observe(state, observation)` fills in the observation; without it, that is the start of the state.

    `features`, `actions`, `values` and `idle` are as for `named`. Without the spaces, each feature is
    a number and each action a choice. A Discrete action comes as an int, any other as an array of floats.
    """

    compiled = True

    def __init__(
        self,
        reset: Callable[..., Any],
        step: Callable[..., Any],
        observe: Callable[..., Any] | None = None,
        *,
        features: Labels | None = None,
        actions: Labels | None = None,
        values: Mapping[str, Any] | None = None,
        idle: str | None = None,
        observation_space: Any = None,
        action_space: Any = None,
        state_size: int | None = None,
        max_steps: int | None = None,
        name: str = "CompiledWorld",
    ) -> None:
        if observation_space is None and features:
            observation_space = spaces.Box(-np.inf, np.inf, (len(features),), np.float64)
        if action_space is None and actions:
            action_space = spaces.Discrete(len(actions))
        for space, what in (
            (observation_space, "features or observation_space"),
            (action_space, "actions or action_space"),
        ):
            if not isinstance(space, ARRAYS):
                raise InputError(f"a CompiledWorld needs {what}: names, or a space that is no Dict or Tuple")
        names = Names(features, values, actions, idle)
        self.groups = [Group(("agent",), observation_space, action_space, names)]
        self.interface, self.remarks = describe_spaces(self.groups)
        self.reference = WorldReference("code", name)
        self.functions = Functions(*map(_plain, (reset, step, observe or show_state)))
        least = 1 if observe else len(self.interface.features)
        size = len(self.interface.features) if state_size is None else state_size
        if not isinstance(size, int) or not least <= size <= LARGEST_STATE:
            raise InputError(f"state_size must be from {least} to {LARGEST_STATE:,}, not {size!r}")
        self.sizes = sizes_of(self.interface, size)
        self.max_steps = DEFAULT_MAX_STEPS if max_steps is None else checked_max_steps(max_steps)
        if max_steps is None:
            self.remarks += (f"an episode is cut at {self.max_steps:,} steps; max_steps changes that",)

    def with_settings(self, options: Mapping[str, Any]) -> World:
        super().with_settings({name: value for name, value in options.items() if name != "max_steps"})
        world = copy(self)
        if "max_steps" in options:
            world.max_steps = checked_max_steps(options["max_steps"])
            world.remarks = describe_spaces(self.groups)[1]
        return world

    def connect(self, frame: Floats, render: bool = False) -> Connection:
        memory = new_memory(self.interface, self.sizes, self.max_steps)
        return Connection(_compiled(self.functions, self.sizes).address, memory, frame)

    def env(self) -> "gymnasium.Env[Any, Any]":
        """The same functions, run by Python as a Gymnasium environment: for a debugger or another tool."""
        return gymnasium.wrappers.TimeLimit(named(_Interpreted(self), *self.groups[0].names), self.max_steps)


class _Interpreted(gymnasium.Env[Any, Any]):
    def __init__(self, world: CompiledWorld) -> None:
        self.world = world
        _, self.observation_space, self.action_space, _ = world.groups[0]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = np.zeros(self.world.sizes.state)
        self.world.functions.reset(self.state, self.np_random)
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        action = np.array(action, float).ravel() if self.world.sizes.values else int(action)
        reward, terminated = self.world.functions.step(self.state, action, self.np_random)
        return self._observe(), float(reward), bool(terminated), False, {}

    def _observe(self) -> Any:
        observation = np.zeros(self.world.sizes.features)
        self.world.functions.observe(self.state, observation)
        return native_observation(self.world.interface.roles[0].observation, observation)


def _plain(function: Any) -> Callable[..., Any]:
    plain = getattr(function, "py_func", function)
    if not isinstance(plain, FunctionType):
        raise InputError(f"a CompiledWorld takes plain functions, not a {type(function).__name__}")
    return plain


@cache
def _compiled(functions: Functions, sizes: Sizes) -> Any:
    array, chance = numba.float64[::1], numba.typeof(Chance(np.zeros(1)))
    action = array if sizes.values else numba.int64
    reset = _compile(functions.reset, "reset(state, random)", array, chance)
    step = _compile(functions.step, "step(state, action, random)", array, action, chance)
    observe = _compile(functions.observe, "observe(state, observation)", array, array)
    outcome = step.nopython_signatures[0].return_type
    numbers = numba.types.Number | numba.types.Boolean
    is_pair = isinstance(outcome, numba.types.BaseTuple) and len(outcome) == 2
    if not (is_pair and all(isinstance(one, numbers) for one in outcome)):
        raise InputError(f"step must return (reward, terminated), and it returns {outcome}")
    for function, what in ((reset, "state"), (observe, "observation")):
        if function.nopython_signatures[0].return_type != numba.none:
            raise InputError(
                f"{function.__name__} must fill in the {what} that it is given, and return nothing"
            )
    return world_function(joined(Functions(reset, step, observe), sizes), np.float64, cached=False)


def _compile(function: Any, form: str, *arguments: Any) -> Any:
    if function.__code__.co_argcount != len(arguments):
        raise InputError(f"{function.__name__} must have the form {form}")
    _allow_helpers(function, {function})
    compiled: Any = checked(function)
    try:
        compiled.compile(arguments)
    except (NumbaError, UnsupportedBytecodeError) as error:
        reason = re.sub(r"Failed in nopython mode.*\n|\x1b\[[\d;]*m|During: Pass .*", "", str(error)).strip()
        raise InputError(f"Numba cannot compile {function.__name__}: {reason}") from None
    return compiled


def _allow_helpers(function: Any, seen: set[Any]) -> None:
    """Let the function call the plain functions that it names, unless Numba has its own version of them."""
    used = [function.__globals__.get(name) for name in function.__code__.co_names]
    for other in [*used, *(cell.cell_contents for cell in function.__closure__ or ())]:
        if not isinstance(other, FunctionType) or other in seen:
            continue
        if (other.__module__ or "").partition(".")[0] not in _KNOWN_TO_NUMBA:
            seen.add(checked_helper(other))
            _allow_helpers(other, seen)
