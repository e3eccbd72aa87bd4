"""Improving a draft batch by batch, and growing it where its gradient points."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.auto.draft import Draft
from gnpkit.auto.options import AutoOptions
from gnpkit.engine.controller import Controller
from gnpkit.engine.frame import ACTION, OBSERVATION, STATUS, TERMINATED
from gnpkit.engine.results import Episodes, Trace
from gnpkit.engine.runner import Runner
from gnpkit.judgments import Condition
from gnpkit.rules.growing import Slopes, propose
from gnpkit.rules.index import Index, build_index
from gnpkit.rules.pool import MAX_STRENGTH
from gnpkit.rules.questions import ask, promising_sums
from gnpkit.rules.samples import Samples
from gnpkit.rules.tuning import Appraisal, Rates, appraise, improve
from gnpkit.rules.voting import voting_controller

HASTY, THOROUGH = (1, 10_000), (4, 4000)  # the passes over a batch, and its steps
MOST_NUMBERS = 20_000_000
CLIP = 0.25  # how far one batch may change the odds of an action
NETWORK_SMOOTHING = 0.9
CRITIC_RATE = 0.01
DAMPING = 20
JITTER = 0.08  # of an action value's range
CRITIC_SHARE = 0.2  # of new conditions, where no network helps the critic
PARENT_USAGE = 20  # the conditions that a round of growth tries to narrow hold this often in a turn


class Lesson(NamedTuple):
    """How to learn from one batch."""

    rate: float
    entropy: float
    discount: float


class Tuner:
    def __init__(self, runner: Runner, options: AutoOptions) -> None:
        self.runner, self.options, self.interface = runner, options, runner.world.interface
        # Where a step or its appraisal by a network is costly, it pays to learn more from each.
        hasty = runner.world.compiled and self.interface.categories.all()
        self._passes, self.batch_steps = HASTY if hasty else THOROUGH
        # The turns that may be studied at once, so that a wide world cannot fill the memory.
        self.most_turns = MOST_NUMBERS // (len(self.interface.features) + 2 * len(self.interface.actions))
        self._indexed: tuple[tuple[Condition, ...], Index] | None = None
        self.demonstration: Trace | None = None  # the decisions that smaller pools are being fitted to

    def controller(self, draft: Draft, samples: bool = True) -> Controller:
        if self._indexed is None or self._indexed[0] is not draft.conditions:
            self._indexed = draft.conditions, build_index(draft.conditions, self.interface)
        return voting_controller(self._indexed[1], draft.strengths, samples, draft.action_values[None])

    def step(
        self, draft: Draft, seeds: Ints, lesson: Lesson, random: np.random.Generator
    ) -> tuple[Draft, Episodes, Appraisal]:
        """Play a batch and learn from it."""
        controller = self.controller(draft)
        jitters = self.interface.learns_values and random.random() < 0.5
        if jitters:
            low, high = self.interface.value_bounds
            jitter = JITTER * (high - low)
            centres = np.clip(draft.action_values, low + jitter, high - jitter)
            controller = replace(controller, action_values=centres[None], jitter=jitter)
        episodes = self.runner.play(controller, seeds, record=True)
        learned, appraisal = self.learn(draft, episodes.trace, lesson, random)
        if jitters and lesson.rate:
            values = self._moved_values(draft.action_values, centres, episodes.trace, appraisal.advantages)
            learned = replace(learned, action_values=values)
        return learned, episodes, appraisal

    def learn(
        self, draft: Draft, trace: Trace, lesson: Lesson, random: np.random.Generator
    ) -> tuple[Draft, Appraisal]:
        turns, network = trace.acting, draft.network
        observations = trace.frames[:, OBSERVATION : self.interface.layout.allowed]
        going_on = np.flatnonzero(trace.frames[:, STATUS] != TERMINATED)
        base = np.zeros(len(observations))
        if network is not None:
            base[going_on] = network.values(observations[going_on])
        appraisal = appraise(trace, draft.critic, base, lesson.discount, self.options.smoothing)
        if not len(turns):
            return draft, appraisal
        advantages = appraisal.advantages
        if network is not None:
            smoothing = NETWORK_SMOOTHING if network.seen else 1.0
            errors = appraise(trace, draft.critic, base, lesson.discount, smoothing).advantages
            network = network.fitted(observations[turns], (base + errors)[turns], self._passes, random)
        advantages -= advantages[turns].mean()
        scale = float(np.sqrt(max(advantages[turns].var(), 0.8 * draft.advantage_scale**2)))
        advantages /= scale or 1
        usage = np.where(draft.usage > 0, 0.7 * draft.usage + 0.3 * appraisal.usage, appraisal.usage)
        # A rare condition takes longer strides, and all that hold in a turn share one step between them.
        pace = (np.maximum(usage, appraisal.usage) + 0.001) ** -0.5
        pace /= pace @ usage
        live = draft.live[:0]
        if draft.sparse:
            among_rules = pace / ((pace * usage) @ draft.live.any(axis=1) or 1)
            live = (draft.live * among_rules[:, None]).astype(np.float32)
        strengths, critic = draft.strengths.copy(), draft.critic.copy()
        rates = Rates(lesson.rate / self._passes**0.4, 0.0 if network else CRITIC_RATE, lesson.entropy, CLIP)
        arrays = (strengths, live, critic, pace.astype(np.float32))
        for _ in range(self._passes):
            improve(trace, self.interface, random.permutation(turns), appraisal, *arrays, rates)
        np.clip(strengths, -MAX_STRENGTH / 2, MAX_STRENGTH / 2, out=strengths)
        learned = replace(draft, strengths=strengths, critic=critic, usage=usage, network=network)
        return replace(learned, advantage_scale=scale, experience=draft.experience + len(turns)), appraisal

    def _moved_values(self, values: Floats, centres: Floats, trace: Trace, advantages: Floats) -> Floats:
        """Each value moves toward the side on which straying from it paid."""
        frames, (low, high) = trace.frames[trace.acting], self.interface.value_bounds
        actions = frames[:, ACTION].astype(np.intp)
        sides = np.sign(frames[:, self.interface.layout.values :] - centres[actions])
        evidence = np.zeros_like(values)
        np.add.at(evidence, actions, sides * advantages[trace.acting, None])
        evidence /= np.sqrt(np.bincount(actions, minlength=len(values)) + 10)[:, None]
        moved: Floats = np.clip(values + 0.005 * (high - low) * np.clip(evidence, -8, 8), low, high)
        return moved

    def grown(
        self,
        draft: Draft,
        trace: Trace,
        appraisal: Appraisal,
        count: int,
        most: int,
        random: np.random.Generator,
    ) -> Draft:
        """With up to `count` new conditions, found where the advantages of a batch are least explained."""
        turns = trace.acting
        samples = Samples(trace, turns, self.interface, self.options.order)
        chances = samples.chances(draft.conditions, draft.strengths)
        advantages = appraisal.advantages[turns, None].astype(np.float32)
        gradient = -chances * advantages
        gradient[np.arange(len(turns)), trace.frames[turns, ACTION].astype(np.intp)] += advantages[:, 0]
        sums = promising_sums(samples, [gradient], draft.conditions, self.options.terms, random)
        questions = ask(samples, sums, random)
        # A parent costs as much as it is used, so each use has the same chance up to a fixed total.
        shuffled = random.permutation(np.flatnonzero(draft.usage * len(turns) > 100))
        affordable = shuffled[np.cumsum(draft.usage[shuffled]) < PARENT_USAGE]
        parents = list(dict.fromkeys([(), *(draft.conditions[place] for place in affordable)]))
        searches = [(Slopes(gradient, chances * (1 - chances), DAMPING), parents, count)]
        if draft.network is None:
            first_only, wanted = np.eye(1, 4, dtype=np.float32), int(CRITIC_SHARE * count)
            slopes = Slopes(advantages * first_only, np.tile(first_only, (len(turns), 1)), 50)
            searches.insert(0, (slopes, parents[: len(parents) // 3 + 1], wanted))
        known, new = set(draft.conditions), dict[Condition, None]()
        for slopes, some, wanted in searches:
            adjustable = np.ones((len(some), slopes.gradient.shape[1]), bool)
            each = 1 + count // len(some)
            for proposal in propose(samples, questions, some, adjustable, slopes, 4 * count, each):
                if proposal.condition not in known and len(new) < wanted:
                    new[proposal.condition] = None
        return replace(self._pruned(draft, most - len(new)).with_conditions(new), grown_at=draft.experience)

    def _pruned(self, draft: Draft, most: int) -> Draft:
        if len(draft.conditions) <= most:
            return draft
        spread = draft.strengths[:, : len(self.interface.actions)].var(axis=1)
        worth = draft.usage * (spread + 0.05 * (draft.critic / (draft.advantage_scale or 1)) ** 2)
        worth[0] = np.inf
        return draft.only(np.sort(np.argsort(-worth, kind="stable")[: max(most, 1)]))
