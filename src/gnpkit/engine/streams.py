"""Random streams in masked 32-bit arithmetic, which gives the same numbers in Numba, Python and C."""

from gnpkit.arrays import Array
from gnpkit.engine.jit import inline

MASK = 0xFFFFFFFF
INCREMENT = 0x9E3779B9


@inline
def scramble(value: int) -> int:
    value &= MASK
    value = ((value ^ (value >> 16)) * 0x7FEB352D) & MASK
    value = ((value ^ (value >> 15)) * 0x846CA68B) & MASK
    return value ^ (value >> 16)


@inline
def draw(states: Array, stream: int) -> int:
    """The next 32 random bits of the stream whose state is `states[stream]`."""
    state = (states[stream] + INCREMENT) & MASK
    states[stream] = state
    return scramble(state)


@inline
def draw_below(states: Array, stream: int, bound: int) -> int:
    return (draw(states, stream) * bound) >> 32


@inline
def draw_fraction(states: Array, stream: int) -> float:
    return draw(states, stream) / 4294967296.0
