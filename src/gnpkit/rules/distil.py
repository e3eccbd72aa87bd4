"""Fitting a small pool to another controller's decisions: rules are grown and dropped in turn."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gnpkit.arrays import Array
from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.judgments import MAX_TERMS, Condition
from gnpkit.policy.policy import Policy
from gnpkit.rules.fitting import Fit, Fitter
from gnpkit.rules.growing import Proposal, Slopes, propose
from gnpkit.rules.pool import MAX_STRENGTH, Pool, Rule
from gnpkit.rules.questions import Questions, ask, promising_sums
from gnpkit.rules.samples import Samples
from gnpkit.rules.voting import strength_table

MOST_PARENTS, MOST_HINTS = 400, 5000
DAMPING = 2.0
GROWTH = 1.5
SHARPNESS = 2  # what matters of a greedy pool is its best action


class Distiller:
    """`wanted` [sample, action] are the probabilities to imitate; `hints` are conditions worth trying."""

    def __init__(
        self,
        samples: Samples,
        wanted: Array,
        hints: Sequence[Condition],
        terms: int,
        random: np.random.Generator,
    ) -> None:
        self.samples, self.fitter = samples, Fitter(samples, wanted)
        self.hints, self.terms, self.random = list(dict.fromkeys([(), *hints])), terms, random
        self._hint_sets = samples.where(self.hints)
        self._questions: Questions | None = None

    def start(self, rules: Sequence[Rule] = ()) -> Fit:
        return self.fitter.evaluate([rule[:2] for rule in rules], np.array([rule.strength for rule in rules]))

    def resize(self, fit: Fit, size: int, polish: int = 1) -> Fit:
        """Grow or cut to `size` rules, and then try `polish` times to swap rules for better ones."""
        while len(fit.rules) > size:
            fit = self.fitter.cut(*self.fitter.improve(fit, 1), max(size, int(len(fit.rules) / GROWTH)))
        reached = len(fit.rules)
        while reached < size:
            reached = min(size, max(reached + 4, int(reached * GROWTH)))
            fit = self._exchange(fit, reached)
        for _ in range(polish):
            fit = min(fit, self._exchange(fit, size), key=lambda tried: tried.loss)
        return fit

    def rules(self, fit: Fit) -> tuple[Rule, ...]:
        """The most important first."""
        order = np.argsort(-self.fitter.importance(fit), kind="stable").tolist()
        exact, places = fit.strengths.copy(), defaultdict[Condition, list[int]](list)
        for place in order:
            places[fit.rules[place][0]].append(place)
        for together in places.values():
            if len(together) == len(self.samples.interface.actions):  # only their differences count
                exact[together] -= exact[together[-1]]
        strengths = np.clip(exact, -MAX_STRENGTH, MAX_STRENGTH).round(2).tolist()
        rules = [Rule(when, then, by) for (when, then), by in zip(fit.rules, strengths, strict=True)]
        return tuple(rules[place] for place in order if strengths[place])

    def _exchange(self, fit: Fit, size: int) -> Fit:
        wanted = size - len(fit.rules) + max(8, size // 2)
        known = set(fit.rules)
        proposed = dict.fromkeys(proposal[1:] for proposal in self._proposals(fit, wanted))
        new = [rule for rule in proposed if rule not in known][:wanted]
        grown = self.fitter.evaluate(fit.rules + new, np.append(fit.strengths, np.zeros(len(new))))
        if not grown.rules:
            return grown
        cut = self.fitter.cut(*self.fitter.improve(grown, 2), size)
        return self.fitter.improve(cut, 1)[0]

    def _proposals(self, fit: Fit, count: int) -> list[Proposal]:
        samples, wanted, present = self.samples, self.fitter.wanted, fit.probabilities
        # Where the fit is sure and wrong, its own curvature would promise an endless gain.
        middle = (present + wanted) / 2
        slopes = Slopes(wanted - present, middle * (1 - middle), DAMPING)
        own = list(dict.fromkeys(condition for condition, _ in fit.rules))
        wider = [
            condition[:place] + condition[place + 1 :] for condition in own for place in range(len(condition))
        ]
        parents = list(
            dict.fromkeys([(), *self._some(own, MOST_PARENTS), *self._some(wider, MOST_PARENTS // 4)])
        )
        known = set(fit.rules)
        adjustable = np.array(
            [[(parent, action) in known for action in range(wanted.shape[1])] for parent in parents]
        )
        if self._questions is None or not samples.interface.categories.all():
            wishes = [
                slopes.gradient,
                np.log(wanted + 0.01) - np.log(wanted + 0.01).mean(axis=1, keepdims=True),
            ]
            sums = promising_sums(samples, wishes, own + self.hints, self.terms, self.random)
            self._questions = ask(samples, sums, self.random)
        proposals = propose(
            samples, self._questions, parents, adjustable, slopes, 2 * count, 1 + 60 // len(parents)
        )
        others = self.hints + list(dict.fromkeys(own + wider))
        sets = np.vstack([self._hint_sets, samples.where(others[len(self.hints) :])])
        totals = samples.totals(sets, np.hstack([slopes.gradient, slopes.curvature]))
        gains = totals[:, : wanted.shape[1]] ** 2 / (totals[:, wanted.shape[1] :] + DAMPING)
        for place in np.argsort(-gains, axis=None, kind="stable")[:count].tolist():
            condition, action = divmod(place, wanted.shape[1])
            proposals.append(Proposal(float(gains[condition, action]), others[condition], action))
        actions = len(samples.interface.actions)
        useful = (proposal for proposal in proposals if proposal.gain > 1e-3 and proposal.action < actions)
        return sorted(useful, key=lambda proposal: -proposal.gain)

    def _some(self, conditions: list[Condition], most: int) -> list[Condition]:
        return [conditions[place] for place in self.random.permutation(len(conditions))[:most]]


def smaller_pools(
    policy: Policy, runner: Runner, sizes: Sequence[int], samples: int = 40_000
) -> list[Policy]:
    """Policies of at most these sizes, in their order, that imitate one whose pool sums its strengths."""
    pool, interface = policy.program, policy.interface
    assert isinstance(pool, Pool)
    trial = runner.play(policy.controller, episode_seeds(Purpose.TRAINING, 0, 4))
    seeds = episode_seeds(Purpose.TRAINING, 0, int(samples / max(1, trial.steps.mean())) + 1)
    trace = runner.play(policy.controller, seeds, record=True).trace
    seen = Samples(trace, trace.acting[:: len(trace.acting) // (2 * samples) + 1], interface, pool.order)
    conditions, strengths = strength_table(pool, interface)
    wanted = seen.chances(conditions, strengths, 1 if pool.samples else SHARPNESS)
    distiller = Distiller(seen, wanted, conditions[:MOST_HINTS], MAX_TERMS, np.random.default_rng(0))
    fit, fitted = distiller.start(), {}
    for size in sorted(set(sizes)):
        fit = distiller.resize(fit, size)
        fitted[size] = replace(policy, program=replace(pool, rules=distiller.rules(fit)))
    return [fitted[size] for size in sizes]
