"""Playing episodes with a plain function, so that a user's present controller can be scored."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.engine.frame import ACTING, OBSERVATION, OVER, REWARD, STATUS
from gnpkit.errors import InputError, WorldError
from gnpkit.worlds.base import Connection, World
from gnpkit.worlds.codec import native_observation

Function = Callable[[Any], Any]


def play_function(world: World, function: Function, seeds: Ints) -> Floats:
    """The score on each seed. The function gets the world's own observations and gives its own actions."""
    if not callable(function):
        raise InputError(f"give a policy or a function to score, not a {type(function).__name__}")
    scores = np.zeros(len(seeds))
    with closing(world.connect(world.new_frame())) as connection:
        cells = connection.frame.data
        choose = (_through_frame if world.compiled else _directly)(world, connection, function)
        for episode, seed in enumerate(seeds.tolist()):
            connection.reset(seed)
            score = 0.0
            while cells[STATUS] != OVER:
                score += cells[REWARD]
                connection.step(choose() if cells[STATUS] == ACTING else 0)
            if not np.isfinite(score):
                raise WorldError(f"the rewards add up to {score} in the episode with seed {seed}")
            scores[episode] = score
    return scores


def _directly(world: World, connection: Any, function: Function) -> Callable[[], int]:
    """A Python environment's observations and actions need not pass through the frame at all."""
    latest: list[Any] = [None]

    def keep(observation: Any) -> None:
        latest[0] = observation

    connection.seats = [
        seat._replace(write_observation=keep, read_action=lambda: function(latest[0]))
        for seat in connection.seats
    ]
    return lambda: 0


def _through_frame(world: World, connection: Connection, function: Function) -> Callable[[], int]:
    role, layout = world.interface.roles[0], world.interface.layout
    features, values = connection.frame[OBSERVATION : layout.allowed], connection.frame[layout.values :]
    space, starts = role.action, np.array(role.observation.low or 0.0)
    low, high, continuous = np.array(space.low), np.array(space.high), world.interface.learns_values

    def choose() -> int:
        given = function(native_observation(role.observation, features + starts))
        action = np.ravel(given)
        fits = action.dtype.kind in "biuf" and action.size == space.size
        if not (fits and (continuous or ((low <= action) & (action <= high) & (action % 1 == 0)).all())):
            raise InputError(f"the function gave {given!r}, which is not in the action space")
        values[:] = action
        return int(action[0] - low[0]) if space.kind == "discrete" else 0

    return choose
