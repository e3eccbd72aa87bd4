"""Pools that act by a function of the user's: `matching(degrees, strengths)` scores one action's rules.

Degrees are those of partial matching, and strengths are shares of the highest; both run from 0 to 1.
The action with the highest score above 0 acts.
"""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan
from numbers import Real
from typing import Any

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.engine.controller import Controller
from gnpkit.engine.turn import Scene
from gnpkit.errors import InputError
from gnpkit.policy.policy import Policy
from gnpkit.rules.matching import UNIT, MatchingTables

OwnMatching = Callable[[Floats, Floats], float]
Visit = Callable[[MatchingTables, Scene], None]


@dataclass(frozen=True)
class _VisitedTables:
    """Runs the ordinary kernels, which call back."""

    tables: MatchingTables
    visit: Visit

    def play(self) -> Callable[..., Any]:
        return lambda _, scene, *rest: self._run(self.tables.play(), scene, *rest)

    def act(self) -> Callable[..., Any]:
        return lambda _, scene, *rest: self._run(self.tables.act(), scene, *rest)

    def _run(self, kernel: Callable[..., Any], scene: Scene, *rest: Any) -> Any:
        errors: list[BaseException] = []

        def guarded() -> None:
            try:
                if not errors:
                    self.visit(self.tables, scene)
            except BaseException as error:  # it cannot pass through compiled code
                errors.append(error)

        callback = ctypes.CFUNCTYPE(None)(guarded)
        address = ctypes.cast(callback, ctypes.c_void_p).value or 0
        result = kernel(self.tables._replace(scorer=address), scene, *rest)
        if errors:
            raise errors[0]
        return result


def visited(controller: Controller, visit: Visit) -> Controller:
    """The pool's controller, with a call of `visit` whenever it has matched its rules to a new situation."""
    return replace(controller, tables=_VisitedTables(controller.tables, visit))


def degrees_in(tables: MatchingTables, scene: Scene) -> Ints:
    return scene.scratch[2 * scene.actions :][: len(tables.strengths)]


def with_own_matching(controller: Controller, function: OwnMatching) -> Controller:
    def rescore(tables: MatchingTables, scene: Scene) -> None:
        cuts, degrees = tables.class_bounds[1:-1], degrees_in(tables, scene) / UNIT
        classes = zip(np.split(degrees, cuts), np.split(tables.strengths / UNIT, cuts), strict=True)
        scores = [function(*rules) if len(rules[0]) else 0.0 for rules in classes]
        if not all(isinstance(score, Real) and not isnan(score) for score in scores):
            raise InputError("the matching function must return one number")
        ranks = np.searchsorted(np.sort(scores), scores) + 1
        scene.scratch[: scene.actions] = np.where(np.greater(scores, 0), ranks, 0)

    return visited(controller, rescore)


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
