"""Observations as flat lists of numbers, such as a user types after `--obs`."""

import csv
from collections.abc import Iterator, Sequence
from typing import Any

from gnpkit.errors import InputError, unknown
from gnpkit.worlds.interface import Feature, Interface, Role, Space


def starts(space: Space) -> list[int]:
    """For each number of a flattened observation, what the world gives for a category's first value."""
    if space.parts:
        return [start for part in space.parts for start in starts(part)]
    return [int(low) for low in space.low] if space.low and space.kind != "box" else [0] * space.size


def nested(role: Role, numbers: Sequence[float]) -> Any:
    """The numbers as an observation for `Agent.act`. Any mask in it allows every action."""
    return _nested(role.observation, iter(numbers), role.actions)


def _nested(space: Space, numbers: Iterator[float], actions: int) -> Any:
    if space.kind in ("dict", "tuple"):
        return {key: _nested(part, numbers, actions) for key, part in space.named_parts()}
    if space.kind == "mask":
        return [1] * actions
    return next(numbers) if space.kind == "discrete" else [next(numbers) for _ in range(space.size)]


def parse_observation(text: str, interface: Interface, role: Role) -> Any:
    """Values between commas, each a number or a category's name, in order or as NAME=VALUE."""
    features = interface.features[role.first_feature :][: role.observation.size]
    names = [feature.name for feature in features]
    cells = next(csv.reader([" ".join(text.splitlines()).strip()], skipinitialspace=True), [])
    if cells and cells[0][:1] in ("[", "(") and cells[-1][-1:] in ("]", ")"):  # pasted from Python
        cells = text.strip()[1:-1].replace(",", " ").split()
    cells = [cell.strip() for cell in cells]
    if len(cells) != len(features):
        listed = ", ".join(names[:20]) + ", ..." * (len(names) > 20)
        raise InputError(f"--obs has {len(cells)} values, and the policy sees {len(names)}: {listed}")
    if all("=" in cell for cell in cells) and cells[0] not in features[0].values:
        given = {name.strip(): value.strip() for name, _, value in (cell.rpartition("=") for cell in cells)}
        for name in given.keys() - set(names):
            raise unknown("feature", name, names)
        for name in set(names) - given.keys():
            raise InputError(f"--obs has no value for {name!r}")
        cells = [given[name] for name in names]
    return nested(role, list(map(_value, cells, features, starts(role.observation))))


def _value(cell: str, feature: Feature, start: int) -> float:
    try:
        return float(cell)
    except ValueError:
        if not feature.values:
            raise InputError(f"{feature.name!r} must be a number, not {cell!r}") from None
    if cell not in feature.values:
        raise unknown(f"value of {feature.name}", cell, feature.values)
    return start + feature.values.index(cell)
