"""What tests say about an observation: for each quantity, the values that it may still have."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

from gnpkit.judgments import ABOVE, EQUALS, SWITCH, Condition, Judgment, Test
from gnpkit.worlds.interface import Interface

End = tuple[float, int]  # a number, and -1, 0 or 1: just below it, the number itself, or just above it


class Quantity(NamedTuple):
    """A category, which has no weights, or a weighted sum whose first weight is not negative."""

    lag: int
    features: tuple[int, ...]
    weights: tuple[float, ...] = ()


class Span(NamedTuple):
    """The real numbers from `low` to `high`, but for some holes. It is false if there are none."""

    low: End = (-inf, 0)
    high: End = (inf, 0)
    holes: frozenset[float] = frozenset()

    def __and__(self, other: "Span") -> "Span":
        low, high, holes = max(self.low, other.low), min(self.high, other.high), self.holes | other.holes
        return Span(low, high, frozenset(h for h in holes if low <= (h, 0) <= high) if holes else holes)

    def __or__(self, other: "Span") -> "Span":
        """A span that covers both, and perhaps more."""
        return Span(min(self.low, other.low), max(self.high, other.high))

    def __bool__(self) -> bool:
        return self.low < self.high or (self.low == self.high and not self.holes)


Values = Any  # a Span, or for a category an int with a bit for each value; both have & and | and truth
Region = Mapping[Quantity, Values]


def values_of(test: Test, interface: Interface) -> tuple[Quantity, Values]:
    """The quantity that a test asks about, and the values with which it holds."""
    return _values_of(test, len(interface.remembered[test.judgment.features[0]].values))


@lru_cache(maxsize=16384)
def _values_of(test: Test, categories: int) -> tuple[Quantity, Values]:
    lag, (form, features, weights, threshold), results = test
    if form == SWITCH:
        return Quantity(lag, features), sum(1 << result for result in set(results))
    if form == EQUALS and categories:
        equal = 1 << int(threshold) if 0 <= threshold < categories and threshold % 1 == 0 else 0
        unequal = (1 << categories) - 1 - equal
        return Quantity(lag, features), equal * (1 in results) + unequal * (0 in results)
    if form == EQUALS:
        spans = Span(holes=frozenset([threshold])), Span((threshold, 0), (threshold, 0))
    elif weights[0] < 0:  # negating a sum is exact
        weights = _negated(weights)
        spans = Span(low=(-threshold, 0)), Span(high=(-threshold, -1))
    else:
        spans = Span(high=(threshold, 0)), Span(low=(threshold, 1))
    return Quantity(lag, features, weights), spans[results[0]] if len(set(results)) == 1 else Span()


def _negated(weights: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(-weight for weight in weights)


def everything(quantity: Quantity, interface: Interface) -> Values:
    if quantity.weights:
        return Span()
    return (1 << len(interface.remembered[quantity.features[0]].values)) - 1


def region_of(tests: Iterable[Test], interface: Interface) -> dict[Quantity, Values]:
    """Where all the tests hold. If one of its values is false, they never do."""
    region: dict[Quantity, Values] = {}
    for test in tests:
        quantity, values = values_of(test, interface)
        region[quantity] = region[quantity] & values if quantity in region else values
    return region


def intersection(first: Region, second: Region) -> Region:
    return {
        **first,
        **{key: first[key] & values if key in first else values for key, values in second.items()},
    }


def members(values: int) -> list[int]:
    return [value for value, bit in enumerate(reversed(f"{values:b}")) if bit == "1"]


def tests_of(quantity: Quantity, values: Values, interface: Interface) -> Condition:
    """Tests that hold exactly when the quantity has one of the values, of which there must be some."""
    lag, features, weights = quantity
    if not weights:
        others = everything(quantity, interface) & ~values
        if others.bit_count() == 1 and values.bit_count() > 8:  # not a long list of all the rest
            return (Test(lag, Judgment(EQUALS, features, threshold=float(others.bit_length() - 1)), (0,)),)
        return (Test(lag, Judgment(SWITCH, features), tuple(members(values))),)
    (low, above), (high, below), holes = values
    if low == high and weights == (1.0,):
        return (Test(lag, Judgment(EQUALS, features, threshold=low), (1,)),)
    tests = [Test(lag, Judgment(EQUALS, features, threshold=hole), (0,)) for hole in sorted(holes)]
    for end, is_plain, result in ((low, above, 1), (high, not below, 0)):
        if abs(end) != inf and is_plain:
            tests.append(Test(lag, Judgment(ABOVE, features, weights, end), (result,)))
        elif abs(end) != inf:
            tests.append(Test(lag, Judgment(ABOVE, features, _negated(weights), -end), (1 - result,)))
    return tuple(tests) or (Test(lag, Judgment(ABOVE, features, weights), (0, 1)),)
