"""From a Gymnasium id, a factory or an environment to the world of the right adapter."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium

from gnpkit.errors import InputError, unknown
from gnpkit.worlds.base import World, WorldReference
from gnpkit.worlds.environment import EnvironmentWorld, Recipe
from gnpkit.worlds.factories import (
    Factory,
    Given,
    Imported,
    Registered,
    ZooRegistered,
    find_registered,
    import_module,
    zoo_registry,
)
from gnpkit.worlds.gymnasium_adapter import GymnasiumWorld
from gnpkit.worlds.pettingzoo_adapter import ParallelWorld, TurnsWorld

_DOTTED = re.compile(r"(?!\d)\w+(\.(?!\d)\w+)*")
_HERE = Path()


def factory_for(source: Any, other_names: Iterable[str], folder: Path | None = _HERE) -> Factory:
    """`folder` is where a module that is not installed may be."""
    if not isinstance(source, str):
        return Given(source)
    place, _, name = source.rpartition(":")
    if place.endswith(".py"):
        return Imported(place, name, folder)
    if _DOTTED.fullmatch(place):
        module = import_module(place, folder)
        if _DOTTED.fullmatch(name) and (hasattr(module, name.split(".")[0]) or not find_registered(name)):
            return Imported(place, name, folder)
    if spec := find_registered(name):
        return Registered(source, spec)
    zoo = zoo_registry()
    if zoo_spec := zoo.get(re.sub(r"_(v\d+)$", r"-\1", name)):
        return ZooRegistered(source, zoo_spec)
    if Path(name).suffix.isascii() and Path(name).suffix[1:].isalpha():
        raise InputError(f"there is no file {source}")
    for start, package in (("MiniGrid-", "minigrid"), ("mpe/", "mpe2")):
        if name.startswith(start) and not place:
            raise InputError(f"name the package that registers this id, as in {package}:{name}")
    raise unknown("world", name, [*other_names, *gymnasium.registry, *zoo])


def open_factory(factory: Factory, options: Mapping[str, Any], compiled: bool) -> World:
    recipe = Recipe(factory, dict(options))
    reference = _reference(factory, options)
    made = recipe.make()
    if isinstance(made, World):
        own = copy(made.with_settings({name: options[name] for name in options.keys() & {"max_steps"}}))
        own.reference = reference
        return own
    try:
        if factory.name == "<lambda>":
            reference = replace(reference, name=_own_name(made))
        world = _adapter(made, factory.name)(recipe, reference, made)
    finally:
        recipe.release(made)
    if compiled and isinstance(factory, Registered) and options.keys() <= {"max_steps"}:
        from gnpkit.worlds.compiled.twins import Twin, physics_of

        if physics := physics_of(factory.spec):
            return Twin(world, physics)
    return world


def _reference(factory: Factory, options: Mapping[str, Any]) -> WorldReference:
    """A setting that a file cannot hold, such as an array, makes the world the user's own code."""
    plain = {name: value for name, value in options.items() if _is_plain(value)}
    reopens = isinstance(factory, Registered) and len(plain) == len(options)
    return WorldReference("gymnasium" if reopens else "code", factory.name, json.loads(json.dumps(plain)))


def _is_plain(value: Any) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True


def _own_name(env: Any) -> str:
    core = getattr(env, "unwrapped", env)
    return str(getattr(getattr(core, "spec", None), "id", type(core).__name__))


def _adapter(env: Any, name: str) -> Callable[..., EnvironmentWorld]:
    if isinstance(env, gymnasium.Env):
        return GymnasiumWorld
    from pettingzoo import AECEnv, ParallelEnv

    if isinstance(env, AECEnv | ParallelEnv):
        return TurnsWorld if isinstance(env, AECEnv) else ParallelWorld
    advice = ""
    if hasattr(env, "num_envs"):
        advice = "; give one environment, and gnpkit makes copies"
    elif hasattr(env, "step"):
        advice = "; make its class a subclass of gymnasium.Env"
    given = "nothing" if env is None else f"an object of type {type(env).__name__}"
    raise InputError(
        f"{name} must give a Gymnasium or PettingZoo environment or a CompiledWorld, "
        f"and it gives {given}{advice}"
    )
