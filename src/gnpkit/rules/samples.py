"""Recorded decisions, laid out so that any condition can be tried on all of them at once."""

from collections.abc import Sequence

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.frame import ACTION, OBSERVATION
from gnpkit.engine.jit import fast_kernel, lowest_one
from gnpkit.engine.results import Trace
from gnpkit.engine.vectors import add_four
from gnpkit.judgments import Condition, Judgment, Test
from gnpkit.rules.index import passes
from gnpkit.rules.voting import padded
from gnpkit.worlds.interface import Interface


class Samples:
    """Some turns of a trace. A set of samples is a row of bits."""

    def __init__(self, trace: Trace, turns: Ints, interface: Interface, order: int) -> None:
        self.interface, self.count, self.order = interface, len(turns), order
        layout, frames = interface.layout, trace.frames
        self.allowed = np.zeros((len(turns), padded(len(interface.actions))), bool)
        self.allowed[:, : len(interface.actions)] = frames[turns, layout.allowed : layout.values] != 0
        self.exists: list[Array] = []  # for each lag, whether the episode reaches back so far
        self.steps: list[Floats] = []  # for each lag, [feature, sample]
        for _ in range(order):
            rows = np.take(frames, np.maximum(turns, 0), axis=0)
            self.exists.append(turns >= 0)
            self.steps.append(np.vstack([rows[:, OBSERVATION : layout.allowed].T, rows[:, ACTION]]).copy())
            turns = np.where(turns >= 0, trace.previous[turns], -1)
        self._everything = self._packed(np.ones(self.count, bool))
        self._passing: dict[Test, Array] = {}

    def quantity(self, lag: int, judgment: Judgment) -> Floats:
        """The category or the weighted sum that a judgment asks about."""
        step, (first, *others) = self.steps[lag], zip(judgment.features, judgment.weights, strict=True)
        total: Floats = step[first[0]] * first[1]
        for feature, weight in others:
            total += step[feature] * weight
        return total

    def where(self, conditions: Sequence[Condition]) -> Array:
        """For each condition, the samples in which it holds."""
        sets = np.tile(self._everything, (len(conditions), 1))
        for row, condition in zip(sets, conditions, strict=True):
            for test in condition:
                if test not in self._passing:
                    flags = passes(test, self.quantity(test.lag, test.judgment)) & self.exists[test.lag]
                    self._passing[test] = self._packed(flags)
                row &= self._passing[test]
        return sets

    def _packed(self, flags: Array) -> Array:
        whole_words = np.append(flags, np.zeros(-self.count % 64, bool))
        return np.packbits(whole_words, bitorder="little").view(np.uint64)

    def scores(self, sets: Array, strengths: Array) -> Array:
        """[sample, action]: the sum of the `strengths` rows of the sets that hold the sample."""
        scores = np.zeros((self.count, strengths.shape[1]), np.float32)
        _exchange(sets, np.ascontiguousarray(strengths, np.float32), scores, True)
        return scores

    def totals(self, sets: Array, values: Array) -> Array:
        """[set, column]: the sum of the `values` rows of the set's samples."""
        totals = np.zeros((len(sets), values.shape[1]), np.float32)
        _exchange(sets, totals, np.ascontiguousarray(values, np.float32), False)
        return totals

    def chances(self, conditions: Sequence[Condition], strengths: Array, sharpness: float = 1) -> Array:
        """[sample, action]: how a pool that samples would act."""
        return self.probabilities(sharpness * self.scores(self.where(conditions), strengths))

    def probabilities(self, scores: Array) -> Array:
        lowered = np.ascontiguousarray(np.where(self.allowed, scores, np.float32(-1e30)).T)
        weights = np.exp(np.maximum(lowered - lowered.max(axis=0), -40))
        return np.ascontiguousarray((weights / weights.sum(axis=0)).T)


@fast_kernel
def _exchange(sets: Array, by_set: Array, by_sample: Array, to_samples: bool) -> None:
    """Add each set's row to its samples' rows, or theirs to its."""
    width, one = by_set.shape[1], np.float32(1)
    for number in range(len(sets)):
        for word in range(sets.shape[1]):
            bits = sets[number, word]
            while bits:
                sample = 64 * word + np.int64(lowest_one(bits))
                bits &= bits - np.uint64(1)
                for block in range(0, width, 4):
                    if to_samples:
                        add_four(by_sample, sample * width + block, by_set, number * width + block, one)
                    else:
                        add_four(by_set, number * width + block, by_sample, sample * width + block, one)
