"""Playing episodes one turn at a time from Python, as with a user's present controller."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.engine.frame import ACTING, AGENT, OBSERVATION, OVER, REWARD, STATUS
from gnpkit.errors import InputError, WorldError
from gnpkit.worlds.base import Connection, World
from gnpkit.worlds.codec import native_observation

Function = Callable[..., Any]


def turns(connection: Connection, seed: int, choose: Callable[[], int]) -> Iterator[None]:
    """Play an episode, yielding when the frame describes a turn. Errors say where they happened."""
    cells, steps = connection.frame.data, 0
    try:
        connection.reset(seed)
        while cells[STATUS] != OVER:
            yield
            acting = cells[STATUS] == ACTING
            steps += acting
            connection.step(choose() if acting else 0)
    except Exception as error:
        error.add_note(f"at step {steps} of the episode with seed {seed}")
        raise


def play_function(world: World, function: Function, seeds: Ints) -> Floats:
    """The score on each seed. The function gets the world's own observations and gives its own actions.

    It also gets `mask` and `agent`, if it has parameters of those names. If it has a method `reset`,
    that is called before each episode.
    """
    scores = np.zeros(len(seeds))
    with closing(world.connect(world.new_frame())) as connection:
        cells, asking = connection.frame.data, _with_extras(function, world, connection.frame)
        choose = (_through_frame if world.compiled else _directly)(world, connection, asking)
        for episode, seed in enumerate(seeds.tolist()):
            if hasattr(function, "reset"):
                function.reset()
            score = sum(cells[REWARD] for _ in turns(connection, seed, choose))
            if not np.isfinite(score):
                raise WorldError(f"the rewards add up to {score} in the episode with seed {seed}")
            scores[episode] = score
    return scores


def _with_extras(function: Function, world: World, frame: Floats) -> Function:
    try:
        wanted = inspect.signature(function).parameters.keys() & {"mask", "agent"}
    except ValueError:  # a built-in
        return function
    roles = {agent: role for role in world.interface.roles for agent in role.agents}
    names, allowed = getattr(world, "agent_names", list(roles)), frame[world.interface.layout.allowed :]

    def with_extras(observation: Any) -> Any:
        agent = names[int(frame[AGENT])]
        extras = {"agent": agent, "mask": allowed[roles[agent].action_numbers].astype(np.int8)}
        return function(observation, **{name: extras[name] for name in wanted})

    return with_extras if wanted else function


def _directly(world: World, connection: Any, function: Function) -> Callable[[], int]:
    """The function gets a Python environment's observation itself, and its action goes straight back."""
    latest: list[Any] = [None]

    def keep(write: Callable[[Any], None], observation: Any) -> None:
        write(observation)
        latest[0] = observation

    connection.seats = [
        seat._replace(
            write_observation=partial(keep, seat.write_observation), read_action=lambda: function(latest[0])
        )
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
