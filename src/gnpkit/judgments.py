"""Judgments: the questions that graphs, rules and guards ask of an observation."""

from typing import Any, NamedTuple

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.engine.jit import inline

SWITCH, ABOVE, EQUALS = range(3)
MAX_TERMS = 4


class Judgment(NamedTuple):
    """A question with numbered results.

    SWITCH gives a category's own number. ABOVE gives 1 if the weighted sum of the features is above
    the threshold, else 0. EQUALS gives 1 if the one feature equals the threshold, else 0.
    """

    form: int
    features: tuple[int, ...]
    weights: tuple[float, ...] = (1.0,)
    threshold: float = 0.0


class Test(NamedTuple):
    """Holds if, `lag` steps ago, the judgment gave one of the results. Before that step, it fails.

    In a past step, the feature after the world's last is the action that the agent took.
    """

    lag: int
    judgment: Judgment
    results: tuple[int, ...]


Condition = tuple[Test, ...]

JUDGMENT_FIELDS: list[Any] = [
    ("threshold", "f8"),
    ("weights", "f8", (MAX_TERMS,)),
    ("features", "u2", (MAX_TERMS,)),
    ("form", "u1"),
    ("terms", "u1"),
]
JUDGMENT = np.dtype(JUDGMENT_FIELDS)


def judgment_record(judgment: Judgment) -> tuple[Any, ...]:
    """The values of JUDGMENT_FIELDS."""
    form, features, weights, threshold = judgment
    padding = (0,) * (MAX_TERMS - len(features))
    return threshold, weights + padding, features + padding, form, len(features)


def judgment_of(record: Any) -> Judgment:
    terms = record["terms"]
    features, weights = record["features"][:terms].tolist(), record["weights"][:terms].tolist()
    return Judgment(int(record["form"]), tuple(features), tuple(weights), float(record["threshold"]))


@inline
def measure(record: Any, values: Floats, first: int) -> float:
    """The weighted sum, added from left to right, of an observation that begins at `values[first]`."""
    total = 0.0
    for term in range(record.terms):
        total += record.weights[term] * values[first + record.features[term]]
    return total


@inline
def judge(record: Any, values: Floats, first: int) -> int:
    if record.form == SWITCH:
        return int(values[first + record.features[0]])
    if record.form == ABOVE:
        return int(measure(record, values, first) > record.threshold)
    return int(values[first + record.features[0]] == record.threshold)
