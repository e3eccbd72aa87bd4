"""The stages in which a pool learns from rewards: chart, tune and polish."""

from dataclasses import replace
from math import sqrt

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.auto.charting import charted, planned
from gnpkit.auto.choosing import Candidate, untried
from gnpkit.auto.draft import Draft
from gnpkit.auto.state import Peak, State, Workshop
from gnpkit.auto.tuner import Lesson
from gnpkit.auto.variation import Values
from gnpkit.rounding import rounded
from gnpkit.rules.pool import Pool
from gnpkit.training.method import Report

# Where in a round each stage ends.
CHARTING_ENDS, GROWTH_ENDS, TUNING_ENDS, POLISH_ENDS = 0.12, 0.6, 0.7, 0.96
TRIAL_ENDS = 0.35  # from then on, graphs get another chance as soon as the pool has stopped rising
RISING = 0.05  # of the lead over random play, between two audits
AUDIT_EVERY = 0.1
COLLAPSE = 0.25  # of the lead over random play

RATE, RATE_DECAY, POLISH_RATE = 0.15, 1e6, 0.5
FIRST_ENTROPY, LAST_ENTROPY, POLISH_ENTROPY = 0.04, 0.01, 0.005
# A way to a sparse reward is easily lost, and others are hard to find.
SPARSE_RATE, SPARSE_ENTROPY = 0.55, 0.1
SEARCHING_ENTROPY = 0.2  # until it beats random play; else it may settle on doing nothing
ENTROPY_DECAY = 1e5
HORIZONS = 2.5  # in the longest episode
SHORTEST_HORIZON, COARSE_HORIZON, LONGEST_HORIZON = 20, 30, 100  # a critic of conditions alone sees less far

CONDITIONS = 0.35  # for each square root of the steps learned from
GROWTH_FACTOR, LEAST_GROWTH_GAP = 1.15, 8000  # of experience, between two rounds of growth
TURNOVER = 0.08  # the least share of conditions that such a round renews


def chart(shop: Workshop, state: State) -> tuple[State, Report]:
    assert state.chart is not None
    known, draft = planned(state.chart, shop.tuner.interface, curious=True)
    episodes = shop.record(shop.tuner.controller(draft), 0.002 * shop.plan.steps, 0.01)
    known, mean = charted(known, episodes.trace, shop.tuner.interface), float(episodes.scores.mean())
    stage = "shrink" if shop.plan.progress() >= CHARTING_ENDS else state.stage
    state = replace(state, chart=known, stage=stage, survey=state.survey.after(episodes))
    return state, Report("chart", mean, mean, len(draft.conditions))


def tune(shop: Workshop, state: State) -> tuple[State, Report]:
    teacher, progress = state.teacher, shop.plan.progress()
    assert teacher is not None
    learned = teacher.experience
    grows = "grow" in shop.options.stages and progress < GROWTH_ENDS
    grows = grows and learned >= max(GROWTH_FACTOR * teacher.grown_at, teacher.grown_at + LEAST_GROWTH_GAP)
    steps = max(shop.tuner.batch_steps, grows * min(learned / 15, 100_000, shop.tuner.most_turns))
    left = min(1.0, 0.15 + 1.5 * max(1 - progress / TUNING_ENDS, 0))
    rate = _rate(state, teacher) * left if learned else 0.0  # the critic learns first
    first_entropy = SPARSE_ENTROPY if state.survey.sparse else FIRST_ENTROPY
    entropy = LAST_ENTROPY + (first_entropy - LAST_ENTROPY) * left / sqrt(1 + learned / ENTROPY_DECAY)
    if not state.survey.is_beaten_by(state.levels[0]):
        entropy = max(entropy, SEARCHING_ENTROPY * left)
    seeds = shop.fresh_seeds(shop.plan.episodes(steps, 0.025))
    lesson = Lesson(rate, entropy, _discount(shop, state))
    teacher, episodes, appraisal = shop.tuner.step(teacher, seeds, lesson, shop.random)
    if grows and len(episodes.trace.acting):
        room = max(int(CONDITIONS * sqrt(teacher.experience)), len(teacher.conditions))
        count = max(room - len(teacher.conditions), int(TURNOVER * room), 4)
        teacher = shop.tuner.grown(teacher, episodes.trace, appraisal, count, room + 4, shop.random)
    mean, (level, before) = float(episodes.scores.mean()), state.levels
    levels = (0.7 * level + 0.3 * mean, before) if learned else (mean, mean)
    state = replace(state, teacher=teacher, levels=levels, survey=state.survey.after(episodes))
    state = _steadied(state, teacher, episodes.scores)
    report, progress = Report("tune", mean, mean, len(teacher.conditions)), shop.plan.progress()
    if progress >= TUNING_ENDS:
        return replace(state, stage="shrink"), report
    goal = goal_of(shop, state)
    if progress - state.audited >= (AUDIT_EVERY if goal is None else 0.01 if mean >= goal else 0.04):
        state = _audit(shop, state, teacher)
        report = report._replace(validation=state.best.mean)
    return state, report


def _rate(state: State, draft: Draft) -> float:
    caution = (SPARSE_RATE if state.survey.sparse else 1) * (1 if state.peak is None else state.peak.caution)
    return RATE * caution / sqrt(1 + draft.experience / RATE_DECAY)


def _steadied(state: State, teacher: Draft, scores: Floats) -> State:
    """Back at the peak, and with smaller steps, if much of the lead over random play is gone."""
    peak, level = state.peak, state.levels[0]
    if peak is None or level >= peak.level or peak.level <= state.survey.random_score:
        return replace(state, peak=Peak(teacher, level, 1 if peak is None else peak.caution))
    noise = float(scores.std()) / sqrt(len(scores)) if len(scores) >= 8 else np.inf
    if peak.level - level > max(COLLAPSE * (peak.level - state.survey.random_score), 4 * noise):
        eased = Peak(peak.teacher, (peak.level + level) / 2, max(peak.caution / 2, 0.1))
        return replace(state, teacher=peak.teacher, peak=eased, levels=(eased.level, state.levels[1]))
    return state


def _discount(shop: Workshop, state: State) -> float:
    horizon = state.survey.longest / shop.search.runner.world.agents / HORIZONS
    longest = COARSE_HORIZON if state.teacher is None or state.teacher.network is None else LONGEST_HORIZON
    return shop.options.discount or 1 - 1 / min(max(horizon, SHORTEST_HORIZON), longest)


def goal_of(shop: Workshop, state: State) -> float | None:
    """The score past which there is no need to search."""
    target, ceiling = shop.search.settings.target, state.survey.ceiling
    return ceiling if target is None and state.best.mean >= ceiling else target


def values_of(shop: Workshop, draft: Draft) -> Values:
    low, high = shop.tuner.interface.value_bounds
    tidy = np.vectorize(rounded, otypes=[float])(draft.action_values, 0.002 * (high - low))
    return tuple(map(tuple, np.clip(tidy, low, high).tolist()))


def pools_of(shop: Workshop, draft: Draft) -> list[Candidate]:
    """Its rules as a greedy policy and, if that is allowed, as a sampled one."""
    rules = draft.rules(shop.options.max_rules)
    modes = (False,) if shop.search.settings.deterministic else (False, True)
    return [untried(Pool(rules, samples=samples), values_of(shop, draft)) for samples in modes]


def _audit(shop: Workshop, state: State, teacher: Draft) -> State:
    """Keep a pool that a stopped run can hand over, and see whether tuning is worth going on with."""
    judge, (level, before) = shop.judge, state.levels
    count = shop.validation_episodes(0.002)
    pool = judge.best([judge.scored(pool, count) for pool in pools_of(shop, teacher)])
    best = judge.best([judge.scored(state.best, count), pool])
    state = replace(state, best=best, audited=shop.plan.progress(), levels=(level, level))
    if (goal := goal_of(shop, state)) is not None and pool.mean >= goal:
        pool, met = judge.meets(pool, goal, shop.plan.affordable(0.05))
        if met:
            return replace(state, best=pool, stage="shrink")
    rising = level - before > RISING * (level - state.survey.random_score) > 0
    if state.brood is not None and state.audited >= TRIAL_ENDS and not rising and not state.imitated:
        return replace(state, stage="imitate", imitated=True)
    return state


def polish(shop: Workshop, state: State) -> tuple[State, Report]:
    """Tune the small pool's strengths on the return."""
    student = state.student
    assert student is not None
    left = min(1.0, 0.1 + (POLISH_ENDS - shop.plan.progress()) * 6)
    rate = _rate(state, student) * POLISH_RATE * max(left, 0.1)
    seeds = shop.fresh_seeds(shop.plan.episodes(shop.tuner.batch_steps, 0.01))
    lesson = Lesson(rate, POLISH_ENTROPY, _discount(shop, state))
    student, episodes, _ = shop.tuner.step(student, seeds, lesson, shop.random)
    mean = float(episodes.scores.mean())
    stage = "choose" if shop.plan.progress() >= POLISH_ENDS else state.stage
    state = replace(state, student=student, stage=stage, survey=state.survey.after(episodes))
    return state, Report("polish", mean, mean, int(student.live.sum()))


def finalists(shop: Workshop, state: State) -> list[Candidate]:
    """What the last choice is made among."""
    found = [state.best, *state.finalists, *filter(None, [state.before])]
    if state.student is not None:
        found += pools_of(shop, state.student)
    elif state.teacher and state.teacher.experience and state.stage in ("tune", "imitate", "shrink"):
        found += pools_of(shop, state.teacher)
    if state.brood is not None and (state.graphs_lead or state.stage in ("evolve", "accumulate")):
        found += [untried(*parent) for parent in state.brood.parents[:4]]
    return list({(one.program, one.values): one for one in reversed(found)}.values())
