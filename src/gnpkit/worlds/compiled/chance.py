"""The `random` that a compiled world's functions get. Its methods are four of a NumPy Generator's."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types
from numba.extending import overload_method

from gnpkit.arrays import Floats
from gnpkit.engine.jit import INLINE_OPTIONS, inline
from gnpkit.engine.streams import INCREMENT, MASK, scramble


class Chance(NamedTuple):
    cell: Floats  # the stream's state


@inline
def start_stream(chance: Chance, seed: int) -> None:
    chance.cell[0] = scramble(scramble(seed) + 1)  # not the agent's stream, which starts at scramble(seed)


def _method(function: Callable[..., Any]) -> None:
    def find(self: Any, *arguments: Any, **keywords: Any) -> Any:
        return function if self.instance_class is Chance else None

    find.__wrapped__ = function  # type: ignore[attr-defined]
    overload_method(types.NamedUniTuple, function.__name__, jit_options=INLINE_OPTIONS, strict=False)(find)


@_method
def random(self: Any) -> float:
    state = (int(self.cell[0]) + INCREMENT) & MASK
    self.cell[0] = state
    return scramble(state) / 4294967296.0


@_method
def uniform(self: Any, low: float = 0.0, high: float = 1.0) -> Any:
    return low + (high - low) * self.random()


@_method
def normal(self: Any, loc: float = 0.0, scale: float = 1.0) -> float:
    radius = math.sqrt(-2 * math.log(1 - self.random()))
    return loc + scale * radius * math.cos(2 * math.pi * self.random())


@_method
def integers(self: Any, low: int, high: int | None = None) -> int:
    if high is None:
        return int(low * self.random())
    return low + int((high - low) * self.random())
