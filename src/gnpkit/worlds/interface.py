"""What a controller sees and does in a world, as plain data that a policy file can hold."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Literal

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.engine.frame import OBSERVATION, Layout
from gnpkit.judgments import SWITCH, Judgment


@dataclass(frozen=True)
class Feature:
    """One number of the flattened observation: a category, counted from 0, if it has named values."""

    name: str
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Space:
    """The shape of a Gymnasium space. `low` and `high` are inclusive, one for each element.

    An observed Box needs no bounds. A "mask" is the part of an observation that allows actions.
    """

    kind: Literal["discrete", "multidiscrete", "multibinary", "box", "dict", "tuple", "mask", "ignored"]
    shape: tuple[int, ...] = ()
    dtype: str = "int64"
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    keys: tuple[str | int, ...] = ()
    parts: tuple["Space", ...] = ()

    @property
    def size(self) -> int:
        """How many numbers it flattens to."""
        if self.kind in ("dict", "tuple"):
            return sum(part.size for part in self.parts)
        return 0 if self.kind in ("mask", "ignored") else prod(self.shape)

    def named_parts(self) -> list[tuple[str | int, "Space"]]:
        return list(zip(self.keys or range(len(self.parts)), self.parts, strict=True))


@dataclass(frozen=True)
class Role:
    """The agents that have the same spaces, and the features and actions that are theirs.

    Where a world has several roles, feature 0 says which one acts, the other roles' features read 0,
    and their actions are masked.
    """

    agents: tuple[str, ...]
    observation: Space
    action: Space
    first_feature: int
    first_action: int
    actions: int
    dimensions: tuple[str, ...] = ()  # the names of an action's values, unless it is Discrete

    @property
    def action_numbers(self) -> range:
        return range(self.first_action, self.first_action + self.actions)


@dataclass(frozen=True)
class Interface:
    """A controller picks one of a list of actions. Row `i` of `action_values` is what the world gets
    for action `i`, flattened. For a Box, a policy holds the rows that it learned."""

    features: tuple[Feature, ...]
    actions: tuple[str, ...]
    action_values: tuple[tuple[float, ...], ...]
    roles: tuple[Role, ...]
    idle_action: int | None = None

    @cached_property
    def layout(self) -> Layout:
        allowed = OBSERVATION + len(self.features)
        values = allowed + len(self.actions)
        return Layout(allowed, values, values + len(self.action_values[0]))

    @cached_property
    def categories(self) -> Floats:
        """Each feature's number of values, or 0 for a real number."""
        return np.array([len(feature.values) for feature in self.features], np.float64)

    @cached_property
    def remembered(self) -> tuple[Feature, ...]:
        """The features of a past step: the observation, then the action taken."""
        return (*self.features, Feature("action", self.actions))

    @cached_property
    def value_bounds(self) -> tuple[Floats, Floats]:
        """The lowest and highest `action_values` that training may learn; equal where they are fixed."""
        low, high = np.array(self.action_values, np.float64), np.array(self.action_values, np.float64)
        for role in self.roles:
            if role.action.kind == "box" and np.dtype(role.action.dtype).kind == "f":
                rows = slice(role.first_action, role.first_action + role.actions)
                low[rows, : role.action.size], high[rows, : role.action.size] = (
                    role.action.low,
                    role.action.high,
                )
        return low, high

    @cached_property
    def learns_values(self) -> bool:
        low, high = self.value_bounds
        return bool((low < high).any())

    def role_with(self, action: int) -> Role:
        return next((role for role in self.roles if action in role.action_numbers), self.roles[0])

    def result_count(self, judgment: Judgment) -> int:
        return len(self.remembered[judgment.features[0]].values) if judgment.form == SWITCH else 2


def discrete_space(count: int) -> Space:
    return Space("discrete", low=(0,), high=(count - 1,))
