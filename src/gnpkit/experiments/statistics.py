"""Student's t over runs. Variants are compared seed by seed, since a seed fixes their training worlds."""

from collections.abc import Sequence
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from gnpkit.arrays import Floats

LEVEL = 0.05


class Estimate(NamedTuple):
    mean: float
    deviation: float  # from run to run; 0 for a single run
    margin: float  # half the width of the confidence interval; infinite for a single run

    @property
    def low(self) -> float:
        return self.mean - self.margin

    @property
    def high(self) -> float:
        return self.mean + self.margin

    def __str__(self) -> str:
        return figure(self.mean) + (f" ± {figure(self.margin, 2)}" if self.margin < inf else "")


def figure(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if abs(value) >= 10**digits - 0.5 else f"{value + 0.0:.{digits}g}"


def estimate(values: Floats, level: float = LEVEL) -> Estimate:
    if len(values) < 2:
        return Estimate(float(values.mean()), 0.0, inf)
    deviation = float(values.std(ddof=1))
    margin = float(stdtrit(len(values) - 1, 1 - level / 2)) * deviation / sqrt(len(values))
    return Estimate(float(values.mean()), deviation, margin)


def p_value(differences: Floats) -> float:
    """Two-sided, for a mean difference of 0."""
    mean, deviation, _ = estimate(differences)
    if len(differences) < 2 or not mean:
        return 1.0
    t = abs(mean) / deviation * sqrt(len(differences)) if deviation else inf
    return float(2 * stdtr(len(differences) - 1, -t))


def holm(p_values: Sequence[float]) -> Floats:
    """The p-values, corrected for being so many."""
    order, corrected = np.argsort(p_values), np.zeros(len(p_values))
    scaled = np.array(p_values, np.float64)[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected
