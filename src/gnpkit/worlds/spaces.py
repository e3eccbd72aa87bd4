"""From Gymnasium's spaces to an `Interface`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from gnpkit import limits
from gnpkit.arrays import Floats
from gnpkit.errors import InputError, unknown
from gnpkit.worlds.actions import Actions, element_names, list_actions
from gnpkit.worlds.interface import Feature, Interface, Role, Space
from gnpkit.worlds.names import Names, renamed

MASK_KEY = "action_mask"
ARRAYS = (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Box)
_ADVICE = "Use an ObservationWrapper that measures a few things which matter, such as distances and speeds"


class Group(NamedTuple):
    """Agents that have the same spaces."""

    agents: tuple[str, ...]
    observation_space: Any
    action_space: Any
    names: Names


class _Part(NamedTuple):
    observation: Space
    features: list[Feature]
    actions: Actions
    remarks: list[str]


def describe_spaces(groups: Sequence[Group]) -> tuple[Interface, tuple[str, ...]]:
    """The interface, and what the user should know of it."""
    parts = [_describe(group) for group in groups]
    labels = _role_names(groups)
    several = len(groups) > 1
    features = [Feature("role", labels)] if several else []
    width = max(part.actions.space.size for part in parts)
    actions: list[str] = []
    rows: list[tuple[float, ...]] = []
    roles = []
    for group, part, label in zip(groups, parts, labels, strict=True):
        prefix, own = f"{label}." if several else "", part.actions
        places = (len(features), len(actions), len(own.names))
        roles.append(Role(group.agents, part.observation, own.space, *places, own.dimensions))
        features += [replace(feature, name=prefix + feature.name) for feature in part.features]
        actions += [prefix + name for name in own.names]
        rows += map(tuple, np.pad(own.rows.astype(float), ((0, 0), (0, width - own.space.size))).tolist())
    _check_size(len(features))
    if len(actions) > limits.ACTIONS:
        raise InputError(f"the agents have {len(actions):,} actions in all; the limit is {limits.ACTIONS:,}")
    remarks = dict.fromkeys(remark for part in parts for remark in part.remarks)
    idle = None if several else groups[0].names.idle
    if idle is not None and idle not in actions:
        raise unknown("idle action", str(idle), actions)
    idle_action = None if idle is None else actions.index(idle)
    return Interface(tuple(features), tuple(actions), tuple(rows), tuple(roles), idle_action), tuple(remarks)


def declared_bounds(groups: Sequence[Group]) -> Floats:
    """A row for each feature: the lowest and highest value that its Box allows, else infinities."""

    def rows(space: Any, seen: Space) -> list[Any]:
        if seen.kind == "box":
            return list(zip(space.low.flat, space.high.flat, strict=True))
        inner = [row for key, part in seen.named_parts() for row in rows(space[key], part)]
        return inner or [(-np.inf, np.inf)] * seen.size

    found = [row for group in groups for row in rows(group.observation_space, _describe(group).observation)]
    return np.array([(-np.inf, np.inf)] * (len(groups) > 1) + found, np.float64)


def team_of(agent: str) -> str:
    return agent.rstrip("0123456789").rstrip("_")


def _role_names(groups: Sequence[Group]) -> tuple[str, ...]:
    firsts = tuple(group.agents[0] for group in groups)
    stems = tuple(map(team_of, firsts))
    return stems if all(stems) and len(set(stems)) == len(stems) else firsts


def _describe(group: Group) -> _Part:
    if not isinstance(group.action_space, ARRAYS):
        raise InputError(
            f"an action space of type {type(group.action_space).__name__} cannot be used. Use an "
            "ActionWrapper that takes a Discrete, MultiDiscrete, MultiBinary or Box"
        )
    values = group.names.values or {}
    actions = list_actions(_array_space(group.action_space, bounded=True), group.names.actions, values)
    _check_size(_size(group.observation_space))
    observation = _observed(group.observation_space)
    if MASK_KEY in observation.keys and actions.space.kind != "box":
        parts = observation.named_parts()
        observation = replace(
            observation, parts=tuple(Space("mask") if key == MASK_KEY else part for key, part in parts)
        )
    if not observation.size:
        raise InputError(
            f"the observation ({type(group.observation_space).__name__}) has no numbers. {_ADVICE}"
        )
    leaves = list(_leaves(observation, ""))
    features = [feature for path, leaf in leaves if leaf.size for feature in _features(leaf, path)]
    names = renamed([feature.name for feature in features], group.names.features, "feature")
    for name in values.keys() - {*names, *actions.dimensions}:
        raise unknown("feature", str(name), names)
    features = [_with_names(old, name, values.get(name)) for old, name in zip(features, names, strict=True)]
    ignored = [path for path, leaf in leaves if leaf.kind == "ignored"]
    remarks = [f"the observation's {path!r} is ignored: it is not a fixed set of numbers" for path in ignored]
    return _Part(observation, features, actions, [*remarks, *actions.remarks])


def _with_names(feature: Feature, name: str, values: Any) -> Feature:
    if values is None:
        return Feature(name, feature.values)
    if isinstance(values, str) and values == "number":
        if feature.values[:1] not in ((), ("0",)):
            raise InputError(f"{name!r} can be a number only if its space starts at 0, or is a Box")
        return Feature(name)
    # Naming the values of a number in a Box makes it a category.
    defaults = feature.values or [str(value) for value in range(len(values))]
    return Feature(name, renamed(defaults, values, f"{name!r} value"))


def _size(space: Any) -> int:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return sum(map(_size, space.values() if isinstance(space, spaces.Dict) else space))
    return prod(space.shape or ()) if isinstance(space, ARRAYS) else 0


def _check_size(features: int) -> None:
    if features > limits.FEATURES:
        raise InputError(
            f"the observation has {features:,} numbers; the limit is {limits.FEATURES:,}, and rules about "
            f"single pixels would not be worth reading. {_ADVICE}"
        )


def _observed(space: Any) -> Space:
    if isinstance(space, spaces.Dict):
        return Space("dict", keys=tuple(space.keys()), parts=tuple(map(_observed, space.values())))
    if isinstance(space, spaces.Tuple):
        return Space("tuple", parts=tuple(map(_observed, space)))
    return _array_space(space, bounded=False) if isinstance(space, ARRAYS) else Space("ignored")


def _array_space(space: Any, bounded: bool) -> Space:
    shape, dtype = tuple(map(int, space.shape)), np.dtype(space.dtype).name
    if isinstance(space, spaces.Box):
        bare, low, high = Space("box", shape, dtype), space.low, space.high
        if not bounded:
            return bare
    elif isinstance(space, spaces.MultiBinary):
        bare, low, high = Space("multibinary", shape, dtype), np.zeros(shape), np.ones(shape)
    else:
        single = isinstance(space, spaces.Discrete)
        bare = Space("discrete" if single else "multidiscrete", shape, dtype)
        low = np.array(space.start, float)
        high = low + (space.n if single else space.nvec) - 1
    lows, highs = (tuple(np.ravel(bound).astype(float).tolist()) for bound in (low, high))
    return replace(bare, low=lows, high=highs)


def _leaves(space: Space, path: str) -> Iterator[tuple[str, Space]]:
    if space.kind == "dict":
        for key, part in space.named_parts():
            yield from _leaves(part, f"{path}.{key}" if path else str(key))
    elif space.kind == "tuple":
        for index, part in enumerate(space.parts):
            yield from _leaves(part, f"{path or 'obs'}[{index}]")
    else:
        yield path or "obs", space


def _features(space: Space, path: str) -> list[Feature]:
    names = element_names(path, space.shape)
    if space.kind == "box":
        return [Feature(name) for name in names]
    counts = np.subtract(space.high, space.low) + 1
    if counts.max() > limits.CATEGORIES or counts.sum() > 16 * limits.CATEGORIES:
        raise InputError(
            f"{path!r} has {counts.sum():,.0f} values; the limit is {limits.CATEGORIES:,} for a feature and "
            f"{16 * limits.CATEGORIES:,} for an array. Split it into its parts, or make a quantity a Box"
        )
    return [
        Feature(name, tuple(map(str, range(int(low), int(high) + 1))))
        for name, low, high in zip(names, space.low, space.high, strict=True)
    ]
