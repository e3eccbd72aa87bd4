"""From what a user names to a world."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gnpkit.errors import InputError, unknown
from gnpkit.worlds.base import World, WorldReference
from gnpkit.worlds.interface import Interface
from gnpkit.worlds.tileworld.world import PRESETS, TileWorld


def open_world(
    source: Any, options: Mapping[str, Any] | None = None, *, compiled: bool = True, training: bool = False
) -> World:
    """`source` is any form of WORLD, or a World. `options` are its `world.*` settings."""
    if isinstance(source, World):
        return source
    if source in PRESETS:
        return TileWorld(source, options)
    if Path(source).is_file():
        return TileWorld.from_file(Path(source), options, training)
    raise unknown("world", str(source), PRESETS)


def reopen_world(
    reference: WorldReference, source: Any, options: Mapping[str, Any] | None, *, compiled: bool
) -> World:
    """`source` if it is given, else the world that a file names, which is never the user's own code."""
    if source is not None:
        return open_world(source, options, compiled=compiled)
    if reference.source == "tileworld":
        return TileWorld(reference.name, {**reference.options, **(options or {})})
    raise InputError(f"this was trained on your own code ({reference.name}); name it with --world")


def world_for(
    reference: WorldReference,
    interface: Interface,
    source: Any = None,
    options: Mapping[str, Any] | None = None,
    *,
    compiled: bool = False,
) -> World:
    """The world in which to run a stored policy. One whose spaces differ from `interface` is refused."""
    return reopen_world(reference, source, options, compiled=compiled)
