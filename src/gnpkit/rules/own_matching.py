"""Pools that act by a function of the user's: `matching(degrees, strengths)` scores one action's rules.

Degrees are those of partial matching, and strengths are shares of the highest; both run from 0 to 1.
"""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.engine.controller import Controller
from gnpkit.engine.turn import Scene
from gnpkit.errors import InputError
from gnpkit.policy.policy import Policy
from gnpkit.rules.matching import UNIT, MatchingTables

OwnMatching = Callable[[Floats, Floats], float]


@dataclass(frozen=True)
class _OwnTables:
    """Runs the ordinary kernels, which call back to replace the actions' scores."""

    tables: MatchingTables
    function: OwnMatching

    def play(self) -> Callable[..., Any]:
        return lambda _, scene, *rest: self._run(self.tables.play(), scene, *rest)

    def act(self) -> Callable[..., Any]:
        return lambda _, scene, *rest: self._run(self.tables.act(), scene, *rest)

    def _run(self, kernel: Callable[..., Any], scene: Scene, *rest: Any) -> Any:
        errors: list[BaseException] = []

        def rescore() -> None:
            try:
                if not errors:
                    self._rescore(scene)
            except BaseException as error:  # it cannot pass through compiled code
                errors.append(error)

        callback = ctypes.CFUNCTYPE(None)(rescore)
        address = ctypes.cast(callback, ctypes.c_void_p).value or 0
        result = kernel(self.tables._replace(scorer=address), scene, *rest)
        if errors:
            raise errors[0]
        return result

    def _rescore(self, scene: Scene) -> None:
        cuts, strengths = self.tables.class_bounds[1:-1], self.tables.strengths
        degrees = scene.scratch[2 * scene.actions :][: len(strengths)]
        classes = zip(np.split(degrees / UNIT, cuts), np.split(strengths / UNIT, cuts), strict=True)
        scores = np.array([self.function(*rules) if len(rules[0]) else 0 for rules in classes], np.float64)
        if scores.ndim > 1 or np.isnan(scores).any():
            raise InputError("the matching function must return one number")
        ranks = np.searchsorted(np.sort(scores), scores) + 1
        scene.scratch[: scene.actions] = np.where(scores > 0, ranks, 0)


def with_own_matching(controller: Controller, function: OwnMatching) -> Controller:
    return replace(controller, tables=_OwnTables(controller.tables, function))


@dataclass(frozen=True, repr=False)
class OwnMatchingPolicy(Policy):
    """A file never holds code, so a saved copy acts by partial matching."""

    function: Any = None

    @classmethod
    def of(cls, policy: Policy, function: OwnMatching) -> "OwnMatchingPolicy":
        return cls(**{name: getattr(policy, name) for name in Policy.__dataclass_fields__}, function=function)

    @cached_property
    def controller(self) -> Controller:
        return with_own_matching(super().controller, self.function)
