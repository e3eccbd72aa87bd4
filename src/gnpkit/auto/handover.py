"""The stages in which graphs and the pool teach each other: accumulate and imitate."""

from collections import Counter
from dataclasses import replace

import numpy as np

from gnpkit.auto.accumulation import accumulate, shuffled
from gnpkit.auto.breeding import Brood, is_noisy
from gnpkit.auto.choosing import untried
from gnpkit.auto.draft import Draft
from gnpkit.auto.evolving import generation_size
from gnpkit.auto.pool_stages import values_of
from gnpkit.auto.state import State, Workshop
from gnpkit.auto.strategy import MOST_FEATURES
from gnpkit.auto.trees import TreeFitter
from gnpkit.auto.variation import Individual, Variation
from gnpkit.engine.frame import ACTION
from gnpkit.engine.results import Trace
from gnpkit.judgments import Condition
from gnpkit.rules.distil import SHARPNESS, Distiller
from gnpkit.rules.pool import Pool
from gnpkit.rules.samples import Samples
from gnpkit.training.method import Report

CLONE_RULES = 24
DENSE_TRUST, SPARSE_TRUST = 0.4, 0.85  # how often the first pool does as the champion did
TREE_DECISIONS = 6000
CLOSE = 0.05  # of the lead over random play
NOISY_EPISODES = 10_000  # with fewer, where luck decides them, evolution does no better than tuning


def accumulate_rules(shop: Workshop, state: State) -> tuple[State, Report]:
    """Validate the champion, and start the pool from the best graphs' conditions and its behaviour."""
    brood, teacher, options = state.brood, state.teacher, shop.options
    assert brood is not None and teacher is not None
    champion = shop.judge.scored(untried(*brood.parents[0]), shop.validation_episodes(0.005))
    best = shop.judge.best([state.best, champion])
    state = replace(state, best=best, finalists=(champion, *state.finalists), audited=shop.plan.progress())
    if "accumulate" in options.stages:
        each = max(1, shop.plan.episodes(8000, 0.01) // len(brood.parents))
        trace = shop.breeder.watch(brood.parents, shop.fresh_seeds(each)).trace
        conditions = accumulate(shop.breeder, brood.parents, trace, max(8, int(0.03 * shop.plan.steps**0.5)))
        if options.random_conditions:
            seen, dice = shop.breeder.observations(trace), shop.dice()
            variation = Variation(shop.tuner.interface, options, seen, dice)
            conditions = shuffled(conditions, variation, seen, dice)
        teacher = teacher.with_conditions(conditions)
        if best is champion and state.survey.is_beaten_by(champion.mean):
            own = Trace(trace.frames[: trace.ends[each - 1]], trace.notes, trace.ends[:each])
            teacher = cloned(shop, state, teacher, own, conditions)
            teacher = replace(teacher, action_values=np.array(champion.values, np.float64))
    state = replace(state, teacher=teacher, stage="tune" if "tune" in options.stages else "choose")
    if "tune" not in options.stages:
        pool = Pool(teacher.rules(options.max_rules))
        state = replace(state, finalists=(*state.finalists, untried(pool, champion.values)))
    return state, Report("accumulate", champion.mean, champion.mean, len(teacher.conditions), best.mean)


def imitate(shop: Workshop, state: State) -> tuple[State, Report]:
    """Fit trees to the pool. If the best graph is then about as good, the rest of the round is for graphs."""
    teacher, judge, count = state.teacher, shop.judge, shop.validation_episodes(0.005)
    assert state.brood is not None and teacher is not None
    sampled = shop.record(shop.tuner.controller(teacher), TREE_DECISIONS, 0.01)
    brood = _joined_by_trees(shop, state.brood, teacher, sampled.trace)
    champion = judge.scored(untried(*brood.parents[0]), count)
    greedy = judge.play(shop.tuner.controller(teacher, False), count)
    best = judge.best([judge.scored(state.best, count), champion])
    top = max(best.mean, float(greedy.mean()), float(sampled.scores.mean()))
    margin = CLOSE * (top - state.survey.random_score)
    slow = is_noisy(brood.scores) and shop.plan.affordable(0.5) < NOISY_EPISODES
    state = replace(state, brood=brood, best=best, finalists=(*state.finalists, champion), stage="tune")
    if margin > 0 and top - champion.mean < margin and not slow:
        state = replace(state, stage="shrink", graphs_lead=True)
    return state, Report("imitate", champion.mean, champion.mean, champion.length, best.mean)


def _joined_by_trees(shop: Workshop, brood: Brood, teacher: Draft, trace: Trace) -> Brood:
    turns = trace.acting[:: len(trace.acting) // TREE_DECISIONS + 1]
    samples = Samples(trace, turns, shop.tuner.interface, shop.options.order)
    seen = samples.steps[0][:-1].T
    variation = Variation(shop.tuner.interface, shop.options, seen, shop.dice())
    if not variation.real:
        return brood
    tests = (test for rule in teacher.rules(100) for test in rule.condition)
    used = Counter(feature for test in tests for feature in test.judgment.features)
    features = sorted(sorted(variation.real, key=lambda feature: -used[feature])[:MOST_FEATURES])
    gains = samples.chances(teacher.conditions, teacher.strengths, SHARPNESS)
    trees = TreeFitter(seen, gains, features, shop.options, shop.random).graphs()
    newcomers = [Individual(tree, values_of(shop, teacher)) for tree in trees]
    return shop.breeder.joined(brood, newcomers, variation, generation_size(shop, 0)[1]) if trees else brood


def cloned(shop: Workshop, state: State, teacher: Draft, trace: Trace, hints: list[Condition]) -> Draft:
    """The draft with rules that mostly do what was done in the trace, and leave room to explore."""
    turns = trace.acting[:20_000]
    samples = Samples(trace, turns, shop.tuner.interface, shop.options.order)
    trust = SPARSE_TRUST if state.survey.sparse else DENSE_TRUST
    wanted = (1 - trust) * samples.probabilities(np.zeros(samples.allowed.shape, np.float32))
    wanted[np.arange(len(turns)), trace.frames[turns, ACTION].astype(np.intp)] += trust
    distiller = Distiller(samples, wanted, hints, shop.options.terms, shop.random)
    fit = distiller.resize(distiller.start(), CLONE_RULES, 0)
    return teacher.with_rules(distiller.rules(fit), False)
