"""From what a user names to a world."""

import os
import re
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from gnpkit.errors import InputError
from gnpkit.worlds.base import World, WorldReference
from gnpkit.worlds.difference import difference
from gnpkit.worlds.interface import Interface
from gnpkit.worlds.tileworld.world import PRESETS, TileWorld

Settings = Mapping[str, Any] | None

# All that a file can make gnpkit import. Gymnasium's GymV2x ids would import what their settings name.
_PLAIN_ID = re.compile(r"(?!GymV2)[\w./-]+")
_WELL_KNOWN = re.compile(
    r"(minigrid|highway_env|gymnasium_robotics):[\w./]+-[\w./-]*v\d+"
    r"|mpe2\.simple[a-z_]*_v\d+:(parallel_)?env|mpe2:simple[a-z_]*_v\d+"
    r"|(mpe2:mpe|classic|sisl|butterfly)/[a-z_]+[-_]v\d+"
)


def open_world(
    source: Any, options: Settings = None, *, compiled: bool = True, training: bool = False
) -> World:
    """`source` is any form of WORLD, or a World. `options` are its `world.*` settings."""
    if isinstance(source, World):
        return source.with_settings(options or {})
    if isinstance(source, os.PathLike):
        source = os.fspath(source)
    if isinstance(source, str):
        if source in PRESETS:
            return TileWorld(source, options)
        if source.endswith(".py"):
            raise InputError(f"name the function that makes the world, as in {source}:make")
        if os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            return TileWorld.from_file(Path(source), options, training)
    from gnpkit.worlds.opening import factory_for, open_factory  # the Tile-world needs no Gymnasium

    return open_factory(factory_for(source, PRESETS), options or {}, compiled)


def reopen_world(
    reference: WorldReference,
    source: Any,
    options: Settings,
    *,
    compiled: bool,
    interface: Interface | None = None,
    training: bool = True,
) -> World:
    """`source` if it is given, else the world that a file names, which is never the user's own code.

    A world whose spaces differ from `interface` is refused.
    """
    with_stored = {**reference.options, **(options or {})}
    if source is None:
        world = _named_world(reference, with_stored, compiled)
    else:
        same_code = reference.source == "code" and reference.name in _code_names(source)
        world = open_world(
            source, with_stored if same_code else options, compiled=compiled, training=training
        )
    return world if interface is None else _as_the_policy_sees_it(world, interface)


def _as_the_policy_sees_it(world: World, expected: Interface) -> World:
    """A policy brings its idle action along, and its view of which numbers are categories."""
    features = world.interface.features
    if not world.trusted and len(features) == len(expected.features):  # every step checks the categories
        pairs = zip(features, expected.features, strict=True)
        features = tuple(own if bool(own.values) == bool(known.values) else known for own, known in pairs)
    world = copy(world)
    world.interface = replace(world.interface, features=features, idle_action=expected.idle_action)
    if problem := difference(expected, world.interface):
        raise InputError(f"the policy does not fit {world.reference.name}: {problem}")
    return world


def world_for(
    reference: WorldReference,
    interface: Interface,
    source: Any = None,
    options: Settings = None,
    *,
    compiled: bool = False,
) -> World:
    """The world in which to run a stored policy. One whose spaces differ from `interface` is refused."""
    return reopen_world(reference, source, options, compiled=compiled, interface=interface, training=False)


def _code_names(source: Any) -> tuple[str, ...]:
    return (source, Path(source).name) if isinstance(source, str) else (getattr(source, "__name__", ""),)


def _named_world(reference: WorldReference, options: Mapping[str, Any], compiled: bool) -> World:
    if reference.source == "tileworld":
        return TileWorld(reference.name, options)
    from gnpkit.worlds.factories import find_registered
    from gnpkit.worlds.opening import factory_for, open_factory

    name = reference.name
    registered = reference.source == "gymnasium" and _PLAIN_ID.fullmatch(name) and find_registered(name)
    if not (registered or _WELL_KNOWN.fullmatch(name)):
        raise InputError(
            f"this was trained on your own code ({name}), which gnpkit runs only when you name it: "
            "give --world, or world= in Python"
        )
    return open_factory(factory_for(name, (), folder=None), options, compiled)
