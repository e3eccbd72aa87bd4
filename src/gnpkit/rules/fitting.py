"""Fitting a few rules' strengths to given action probabilities, and dropping the rules that matter least."""

import math
from typing import NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.jit import fast_kernel, lowest_one
from gnpkit.judgments import Condition
from gnpkit.rules.samples import Samples

# A strength costs its square: a little in any case, and a little for each sample that it acts on.
# That keeps it finite where its action is always taken, and discourages rules that cancel each other.
RIDGE, RIDGE_EACH = 0.05, 1e-4


class Fit(NamedTuple):
    """Rules, with the probabilities that they give each sample and the cross-entropy of that."""

    rules: list[tuple[Condition, int]]
    strengths: Floats
    sets: Array
    ridges: Floats
    actions: Ints
    probabilities: Array
    loss: float


class Fitter:
    def __init__(self, samples: Samples, wanted: Array) -> None:
        self.samples, self.wanted = samples, wanted

    def evaluate(
        self, rules: list[tuple[Condition, int]], strengths: Floats, sets: Array | None = None
    ) -> Fit:
        sets = self.samples.where([condition for condition, _ in rules]) if sets is None else sets
        actions = np.array([action for _, action in rules], np.int64)
        ridges = RIDGE + RIDGE_EACH * np.bitwise_count(sets).sum(axis=1, dtype=np.float64)
        table = np.zeros((len(rules), self.wanted.shape[1]), np.float32)
        table[np.arange(len(rules)), actions] = strengths
        probabilities = self.samples.probabilities(self.samples.scores(sets, table))
        loss = -(self.wanted * np.log(probabilities)).sum(dtype=np.float64) + ridges @ strengths**2 / 2
        return Fit(rules, strengths, sets, ridges, actions, probabilities, float(loss))

    def improve(self, fit: Fit, steps: int) -> tuple[Fit, Floats]:
        """Newton steps that share one Hessian, whose inverse is returned too."""
        hessian = np.zeros((len(fit.rules), len(fit.rules)), np.float32)
        lists = np.zeros((64, len(fit.rules) + 1), np.uint32)
        _add_curvature(
            fit.sets.T.copy(), fit.actions, fit.probabilities, lists, np.zeros_like(self.wanted[0]), hessian
        )
        full = (hessian + np.tril(hessian, -1).T).astype(np.float64)
        rounding = 1e-3 * np.diag(full)  # covers that of float32
        full[np.diag_indices_from(full)] += fit.ridges + rounding
        inverse: Array = np.linalg.inv(full)
        for _ in range(steps):
            totals = self.samples.totals(fit.sets, self.wanted - fit.probabilities)
            change = inverse @ (totals[np.arange(len(fit.rules)), fit.actions] - fit.ridges * fit.strengths)
            tries = (np.clip(change * share, -8, 8) for share in (1, 0.4, 0.1, 0.02))
            better = (self.evaluate(fit.rules, fit.strengths + step, fit.sets) for step in tries)
            fit = next((tried for tried in better if tried.loss < fit.loss), fit)
        return fit, inverse

    def importance(self, fit: Fit) -> Floats:
        """How much the loss would rise without each rule, if the others stayed as they are."""
        return self._removal(fit)[:, 0]

    def _removal(self, fit: Fit) -> Floats:
        losses = np.zeros((len(fit.rules), 2))
        _removal_losses(fit.sets, fit.actions, fit.strengths, fit.probabilities, losses)
        return losses

    def cut(self, fit: Fit, inverse: Floats, size: int) -> Fit:
        """Drop rules one at a time, letting the others make up for each (Optimal Brain Surgeon)."""
        excess = len(fit.rules) - size
        if excess <= 0:
            return fit
        # The quadratic model misjudges a large strength, so each rule's cost is scaled to its true one.
        losses = self._removal(fit)
        correction = (losses[:, 0] + 1e-6) / (losses[:, 1] + 1e-6)
        strengths, diagonal = fit.strengths.copy(), np.diag(inverse).copy()
        kept, removed = np.ones(len(strengths), bool), np.zeros((excess, len(strengths)))
        for step in range(excess):
            costs = correction * strengths**2 / np.maximum(diagonal, 1e-12)
            rule = int(np.argmin(np.where(kept, costs, np.inf)))
            column = inverse[rule] - removed[:step, rule] @ removed[:step]
            pivot = max(column[rule], 1e-12)
            strengths -= strengths[rule] / pivot * column
            removed[step] = column / math.sqrt(pivot)
            diagonal -= removed[step] ** 2
            kept[rule] = False
        rules = [rule for rule, keep in zip(fit.rules, kept, strict=True) if keep]
        fits = (self.evaluate(rules, tried[kept], fit.sets[kept]) for tried in (strengths, fit.strengths))
        return min(fits, key=lambda tried: tried.loss)


@fast_kernel
def _add_curvature(
    words: Array, actions: Ints, probabilities: Array, lists: Array, row: Array, hessian: Array
) -> None:
    """The lower triangle of the cross-entropy's Hessian. `words` is [word, rule]."""
    for word in range(len(words)):
        for bit in range(64):
            lists[bit, 0] = 0
        for rule in range(len(actions)):
            bits = words[word, rule]
            while bits:
                bit = lowest_one(bits)
                bits &= bits - np.uint64(1)
                lists[bit, 0] += 1
                lists[bit, lists[bit, 0]] = rule
        for bit in range(min(64, len(probabilities) - 64 * word)):
            sample = 64 * word + bit
            for place in range(1, lists[bit, 0] + 1):
                later = lists[bit, place]
                chance = probabilities[sample, actions[later]]
                for action in range(len(row)):
                    row[action] = -chance * probabilities[sample, action]
                row[actions[later]] += chance
                for other in range(1, place + 1):
                    earlier = lists[bit, np.uint64(other)]
                    hessian[later, earlier] += row[np.uint64(actions[earlier])]


@fast_kernel
def _removal_losses(
    sets: Array, actions: Ints, strengths: Floats, probabilities: Array, losses: Floats
) -> None:
    """For each rule, the divergence that removing it causes: exactly, and by the quadratic model."""
    for rule in range(len(sets)):
        strength, factor = strengths[rule], math.exp(-strengths[rule]) - 1
        for word in range(sets.shape[1]):
            bits, product = sets[rule, word], 1.0
            while bits:
                chance = probabilities[64 * word + np.int64(lowest_one(bits)), actions[rule]]
                bits &= bits - np.uint64(1)
                product *= max(1 + chance * factor, 1e-9)
                if not 1e-100 < product < 1e100:
                    losses[rule, 0], product = losses[rule, 0] + math.log(product), 1.0
                losses[rule, 0] += chance * strength
                losses[rule, 1] += chance * (1 - chance) * strength * strength / 2
            losses[rule, 0] += math.log(product)
