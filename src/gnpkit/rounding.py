"""Judgments on real values, with no more digits than the data can tell apart."""

from collections.abc import Sequence
from math import floor, log10

from gnpkit.judgments import ABOVE, Judgment


def rounded(value: float, resolution: float) -> float:
    """The value to the decimal place at or below `resolution`."""
    return round(float(value), -floor(log10(resolution))) + 0.0 if resolution > 0 else float(value)


def weighted_sum(terms: dict[int, float], spreads: Sequence[float]) -> tuple[Judgment, float]:
    """The sum, rescaled so that the term that varies most has weight 1, and the factor that this took."""
    leader = max(terms, key=lambda feature: abs(terms[feature]) * spreads[feature])
    factor = 1 / terms[leader]
    weights = {leader: 1.0}
    for feature in sorted(terms.keys() - {leader}):
        if weight := rounded(terms[feature] * factor, 0.03 * spreads[leader] / spreads[feature]):
            weights[feature] = weight
    return Judgment(ABOVE, tuple(weights), tuple(weights.values())), factor
