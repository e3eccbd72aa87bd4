"""A controller, or a population of them, in the form that the episode loop runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats
from gnpkit.engine.turn import GUARD_TEST, MEMORY, Scene
from gnpkit.judgments import SWITCH, Condition, Judgment, judgment_record
from gnpkit.worlds.interface import Interface


class Guard(NamedTuple):
    """While the condition holds, the actions are forbidden."""

    condition: Condition
    forbidden: tuple[int, ...]


@dataclass(frozen=True)
class Controller:
    """`tables` is a NamedTuple whose methods `play` and `act` give its two kernels."""

    tables: Any
    action_values: Floats  # [individual, action, value]
    most_notes: int  # in one turn
    depth: int = 0  # the steps of history that it reads, the present included
    scratch: int = 0
    marks: int = 0
    knowledge: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # [individual, n], if it learns
    jitter: Floats = field(default_factory=lambda: np.zeros((0, 0)))

    def scene(
        self, interface: Interface, guards: Sequence[Guard], frame: Floats, agents: int, masked: bool
    ) -> Scene:
        depth = max([self.depth, *(test.lag + 1 for guard in guards for test in guard.condition)])
        return Scene(
            frame,
            np.zeros(agents * MEMORY, np.int64),
            np.zeros(agents * depth * len(interface.remembered)),
            np.zeros(self.knowledge.shape[1]),
            np.zeros(self.scratch, np.int64),
            np.zeros(self.most_notes, np.int32),
            np.zeros(self.marks, np.uint8),
            *_guard_tables(interface, guards),
            interface.categories,
            len(interface.features),
            len(interface.actions),
            depth,
            -1 if interface.idle_action is None else interface.idle_action,
            masked,
        )


def shared_values(interface: Interface, individuals: int = 1) -> Floats:
    """`Controller.action_values` for individuals that all use the interface's own."""
    return np.tile(np.array(interface.action_values, np.float64), (individuals, 1, 1))


def _guard_tables(interface: Interface, guards: Sequence[Guard]) -> tuple[Array, Array]:
    records: list[tuple[Any, ...]] = []
    passes: list[bool] = []
    no_test = judgment_record(Judgment(SWITCH, (0,)))
    for condition, forbidden in guards:
        tests = []
        for lag, judgment, results in condition:
            tests.append((*judgment_record(judgment), lag, len(passes), -1))
            passes += [result in results for result in range(interface.result_count(judgment))]
        for action in forbidden:
            records += [*tests, (*no_test, -1, 0, action)]
    return np.array(records, GUARD_TEST), np.array(passes, np.uint8)
