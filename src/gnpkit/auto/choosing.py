"""Judging candidates on validation episodes: the smallest among those about as good as the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log2, sqrt

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.auto.plan import Plan
from gnpkit.auto.survey import Survey
from gnpkit.auto.variation import Values
from gnpkit.engine.controller import Controller
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.graph.genome import Graph
from gnpkit.policy.policy import Policy
from gnpkit.rules.pool import Pool
from gnpkit.training.checkpoint import StoredArray

# Twice the size must gain the lesser of these shares of the scores' spread and of the lead over random play.
SPREAD_PRICE = 0.03
LEAD_PRICE = 0.0025
MOST_DOUBLINGS = 3  # that count
DOUBT = 0.5  # the standard errors by which a smaller policy may trail
OVERRUN = 4  # times the steps that some episodes were expected to take
TARGET_BATCHES = (20, 40, 80, 160)


@dataclass(frozen=True)
class Candidate:
    program: Graph | Pool
    values: Values
    scores: StoredArray  # on the first validation episodes of the round; empty if it has played none

    @property
    def mean(self) -> float:
        return float(self.scores.mean()) if len(self.scores) else -np.inf

    @property
    def length(self) -> int:
        """How much there is to read: the tests and actions. A policy that samples counts twice."""
        if isinstance(self.program, Graph):
            return self.program.size
        return sum(len(rule.condition) + 1 for rule in self.program.rules) * (1 + self.program.samples)


def untried(program: Graph | Pool, values: Values) -> Candidate:
    return Candidate(program, values, np.zeros(0))


class Judge:
    """All that one judge scores meet the same episodes. Each `sitting` has episodes of its own."""

    def __init__(self, plan: Plan, sitting: int, survey: Survey) -> None:
        self._plan, self._search, self._first, self._survey = plan, plan.search, sitting * 2**20, survey

    def policy(self, candidate: Candidate) -> Policy:
        runner = self._search.runner
        interface = replace(runner.world.interface, action_values=candidate.values)
        return Policy(candidate.program, interface, runner.world.reference, runner.guards)

    def play(self, controller: Controller, count: int, known: Floats | None = None) -> Floats:
        """The scores on the first `count` episodes, of which some may be `known`.

        It stops short if the episodes turn out far longer than the plan expects.
        """
        runner, scores = self._search.runner, np.zeros(0) if known is None else known
        seeds = episode_seeds(Purpose.VALIDATION, self._search.settings.seed, count, self._first)
        allowance = min(OVERRUN * (count - len(scores)) * self._survey.steps, self._spare_steps())
        while len(scores) < count and (allowance > 0 or not len(scores)):
            # As many as fit at their longest or, as their length becomes known, as many again.
            hopeful = min(len(scores), int(allowance / self._survey.steps))
            safe = max(int(allowance / self._survey.longest), hopeful, 1)
            played = runner.play(controller, seeds[len(scores) : len(scores) + safe])
            scores, allowance = np.append(scores, played.scores), allowance - played.steps.sum()
        return scores

    def _spare_steps(self) -> float:
        """So many can be begun without the last episode passing the budget."""
        return self._plan.steps_left() - self._survey.longest

    def scored(self, candidate: Candidate, count: int) -> Candidate:
        if len(candidate.scores) >= count:
            return candidate
        scores = self.play(self.policy(candidate).controller, count, candidate.scores)
        return replace(candidate, scores=scores)

    def price(self, scores: Floats) -> float:
        """What a doubling of size must gain, for a policy with these scores."""
        lead = max(float(scores.mean()) - self._survey.random_score, 0)
        return min(SPREAD_PRICE * float(scores.std()), LEAD_PRICE * lead)

    def best(self, candidates: Sequence[Candidate], doubt: float = 0.0) -> Candidate:
        """A smaller one wins if it is behind by no more than its saving, or than `doubt` standard errors."""
        leader = max(candidates, key=lambda candidate: candidate.mean)
        for one in sorted(candidates, key=lambda candidate: (candidate.length, -candidate.mean)):
            if one is not leader and len(one.scores):
                excuse = max(self._saving(leader, one), doubt * error_of(leader.scores, one.scores))
                if lead_of(leader.scores, one.scores) <= excuse:
                    return one
            elif one is leader:
                break
        return leader

    def winner(self, running: list[Candidate], count: int) -> Candidate | None:
        """The best by a race in which three at most play all `count` episodes; None if none can play."""
        for episodes in count // 8, count // 3, count:
            if episodes > 0 and self._spare_steps() > len(running) * self._survey.longest:
                running = [self.scored(one, episodes) for one in running]
                leader = max(running, key=lambda one: one.mean)
                close = (
                    one
                    for one in running
                    if lead_of(leader.scores, one.scores, 2.5) <= self._saving(leader, one)
                )
                running = sorted(close, key=lambda one: -one.mean - self._saving(leader, one))
                running = running[:3] if episodes >= 8 else running
        return self.best(running, DOUBT) if len(running[0].scores) else None

    def _saving(self, leader: Candidate, other: Candidate) -> float:
        doublings = log2(max(leader.length, 1) / max(other.length, 1))
        return self.price(leader.scores) * min(max(doublings, 0), MOST_DOUBLINGS)

    def meets(self, candidate: Candidate, target: float, most: int) -> tuple[Candidate, bool]:
        """Play only as many episodes as it takes to tell."""
        for count in TARGET_BATCHES:
            candidate = self.scored(candidate, min(count, most))
            error = float(candidate.scores.std()) / sqrt(len(candidate.scores))
            if not -error < candidate.mean - target < 2.5 * error:
                break
        return candidate, candidate.mean >= target


def lead_of(first: Floats, second: Floats, doubt: float = 0.0) -> float:
    """By how much `first` is ahead on the episodes that both played, less `doubt` standard errors."""
    count = min(len(first), len(second))
    return float((first[:count] - second[:count]).mean()) - doubt * error_of(first, second)


def error_of(first: Floats, second: Floats) -> float:
    """The standard error of that lead."""
    count = min(len(first), len(second))
    return float((first[:count] - second[:count]).std()) / sqrt(count)
