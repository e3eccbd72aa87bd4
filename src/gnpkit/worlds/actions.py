"""From an action space to the list of actions among which a controller picks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from gnpkit import limits
from gnpkit.arrays import Array, Floats
from gnpkit.errors import InputError
from gnpkit.worlds.interface import Space
from gnpkit.worlds.names import Labels, renamed

MOST_STARTING_ROWS = 64
_UNBOUNDED = 1e30


class Actions(NamedTuple):
    space: Space
    names: tuple[str, ...]
    rows: Array
    dimensions: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()


def list_actions(space: Space, given: Labels | None, value_names: Mapping[str, Any]) -> Actions:
    if not 0 < space.size <= limits.FEATURES:
        raise InputError(f"an action has {space.size} numbers; it must have from 1 to {limits.FEATURES}")
    if space.kind == "discrete":
        (levels,) = _levels(space)
        return Actions(space, renamed([f"action_{n}" for n in levels], given, "action"), np.array([levels]).T)
    dimensions = renamed(element_names("action", space.shape), given, "action dimension")
    if space.kind == "box" and np.dtype(space.dtype).kind == "f":
        return _continuous(space, dimensions)
    all_levels = _levels(space)
    words = [
        renamed(list(map(str, levels)), value_names.get(name), f"{name!r} value")
        for name, levels in zip(dimensions, all_levels, strict=True)
    ]
    names = [
        "+".join(map("{}={}".format, dimensions, chosen)) if given else f"[{','.join(chosen)}]"
        for chosen in product(*words)
    ]
    return Actions(space, tuple(names), np.array(list(product(*all_levels))), dimensions)


def element_names(name: str, shape: Sequence[int]) -> list[str]:
    if not shape:
        return [name]
    return [f"{name}[{','.join(map(str, index))}]" for index in np.ndindex(*shape)]


def _levels(space: Space) -> list[range]:
    bounds = [(int(low), int(high) + 1) for low, high in zip(space.low, space.high, strict=True)]
    count = prod(end - first for first, end in bounds)
    if count > limits.ACTIONS:
        shown = f"{count:,}" if count < 10**12 else "too many"
        raise InputError(
            f"the action space has {shown} actions; the limit is {limits.ACTIONS:,}. Use an ActionWrapper "
            "that offers fewer, or one that takes a float Box and rounds it"
        )
    return [range(*ends) for ends in bounds]


def _continuous(space: Space, dimensions: tuple[str, ...]) -> Actions:
    low, high = np.array(space.low), np.array(space.high)
    no_low, no_high = low < -_UNBOUNDED, high > _UNBOUNDED
    remarks = []
    if (no_low | no_high).any():
        low = np.where(no_low, np.where(no_high, -1, high - 2), low).astype(space.dtype).astype(float)
        high = np.where(no_high, low + 2, high).astype(space.dtype).astype(float)
        space = replace(space, low=tuple(low.tolist()), high=tuple(high.tolist()))
        first = int((no_low | no_high).argmax())
        remarks.append(
            f"the action space is unbounded, so {dimensions[first]} is kept from {low[first]:g} to "
            f"{high[first]:g}; give the Box finite bounds to choose another range"
        )
    rows = np.clip((low + high) / 2 + (high - low) / 2 * _starting_points(space.size), low, high)
    return Actions(space, tuple(f"a{row}" for row in range(len(rows))), rows, dimensions, tuple(remarks))


def _starting_points(dimensions: int) -> Floats:
    """Points from -1 to 1 in each dimension."""
    if dimensions == 1:
        return np.arange(-3, 4)[:, None] / 3
    if dimensions <= 3:
        return np.array(list(product((-1.0, 0.0, 1.0), repeat=dimensions)))
    axes = min(dimensions, 24)  # leaves room for corners, which move every dimension
    extremes = np.eye(axes, dimensions)
    drawn = np.random.RandomState(0).randint(2, size=(4 * MOST_STARTING_ROWS, dimensions))  # a frozen stream
    corners = list(dict.fromkeys(map(tuple, 2.0 * drawn - 1)))[: 2 * axes]
    return np.vstack([np.zeros(dimensions), -extremes, extremes, corners])[:MOST_STARTING_ROWS]
