"""A variant of gnp-rap with parts of its own.

gnpkit compare tileworld --methods gnp-rap,examples/my_variant.py:make --runs 5 --generations 50
"""

import numpy as np


def truncation(fitness, count, breeding):
    """Parents come from the best fifth."""
    best = np.argsort(-fitness, kind="stable")[: max(1, len(fitness) // 5)]
    return breeding.random.choice(best, count)


def keep_if_stronger(good, bad):
    """Of the rules in both pools, keep those that are twice as strong in GOOD. NaN removes a rule."""
    return np.where(good >= 2 * bad, good, np.nan)


def best_match(degrees, strengths):
    """An action is as good as its best rule."""
    return (degrees**4 * strengths).max()


def stop_when_good(generation):
    return generation.row["best"] >= 300


def make():
    return {
        "method": "gnp-rap",
        "selection": truncation,
        "pruning": keep_if_stronger,
        "matching": best_match,
        "callback": stop_when_good,
    }
