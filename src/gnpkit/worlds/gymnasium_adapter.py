"""Gymnasium environments as worlds."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.wrappers import TimeLimit

from gnpkit.engine.frame import ACTING, LESSON, REWARD, STATUS, TERMINATED, TRUNCATED
from gnpkit.errors import InputError
from gnpkit.worlds.base import WorldReference
from gnpkit.worlds.environment import CONTROL, EnvironmentConnection, EnvironmentWorld, Recipe
from gnpkit.worlds.names import known_fact, layers, names_of, stated
from gnpkit.worlds.spaces import MASK_KEY, Group

USE_MASK = "use_action_mask"  # in an environment's metadata
_MASK_REMARKS = {
    True: "the policy relies on info['action_mask']: give that to agent.act as its mask",
    False: "info['action_mask'] is not used, so the policy needs no mask",
}


class GymnasiumConnection(EnvironmentConnection):
    world: "GymnasiumWorld"

    @cached_property
    def _masks(self) -> Any:
        return _mask_method(self.env)

    def episode(self, seed: int) -> Iterator[None]:
        cells, step, masks = self.cells, self.env.step, self._masks
        _, write_observation, write_mask, read_action = self.seats[0]
        observation, info = _reset(self.env, seed)
        truncated, steps_left, mask_in_info = False, self.world.max_steps, self.world.mask_in_info
        cells[REWARD] = cells[LESSON] = 0.0
        acting = float(ACTING)  # a float is stored faster
        while True:
            write_observation(observation)
            if masks is not None:
                write_mask(masks())
            elif mask_in_info:
                write_mask(info[MASK_KEY] if MASK_KEY in info else np.ones(len(self.world.interface.actions)))
            if truncated or not steps_left:
                cells[STATUS] = TRUNCATED
                break
            cells[STATUS] = acting
            yield
            observation, reward, terminated, truncated, info = step(read_action())
            steps_left -= 1
            try:
                cells[REWARD] = cells[LESSON] = reward
            except TypeError:  # a reward worked out from a Box action is often an array of one
                cells[REWARD] = cells[LESSON] = _only_number(reward)
            if terminated:
                cells[STATUS] = TERMINATED
                break
        yield


def _reset(env: Any, seed: int) -> tuple[Any, dict[str, Any]]:
    started = env.reset(seed=seed)
    if not (isinstance(started, tuple) and len(started) == 2 and isinstance(started[1], dict)):
        raise TypeError("reset must return (observation, info)")
    return started


def _only_number(reward: Any) -> float:
    if np.size(reward) != 1 or np.asarray(reward).dtype.kind not in "biuf":
        raise TypeError(f"a reward must be one number, not {reward!r}") from None
    return float(np.asarray(reward).item())


def _mask_method(env: Any) -> Any:
    return next((layer.action_masks for layer in layers(env) if hasattr(layer, "action_masks")), None)


class GymnasiumWorld(EnvironmentWorld):
    connection_type = GymnasiumConnection

    def __init__(self, recipe: Recipe, reference: WorldReference, env: Any) -> None:
        for space in ("observation_space", "action_space"):
            if getattr(env, space, None) is None:
                raise InputError(f"{reference.name} has no {space}")
        if CONTROL in recipe.options:
            raise InputError(f"world.{CONTROL} picks among agents, and {reference.name} has only one")
        group = Group(("agent",), env.observation_space, env.action_space, names_of(env))
        wrapped = [layer._max_episode_steps for layer in layers(env) if isinstance(layer, TimeLimit)]
        super().__init__(recipe, reference, env, [group], min(wrapped, default=recipe.factory.step_limit))
        self.masked |= _mask_method(env) is not None
        self.mask_in_info = False
        if not self.masked and self.interface.roles[0].action.kind != "box":
            offered = False
            with suppress(Exception):  # the first real episode will report it
                offered = MASK_KEY in _reset(env, 0)[1]
            wanted = stated(env, USE_MASK)
            wanted = known_fact(env, USE_MASK) is not False if wanted is None else bool(wanted)
            self.masked = self.mask_in_info = offered and wanted
            if offered:
                self.remarks += (_MASK_REMARKS[wanted],)
        self.repeatable = not getattr(env.unwrapped.spec, "nondeterministic", False)
