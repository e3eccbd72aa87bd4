"""The shrinking stage: pools of rising size imitate the large one, until one does about as well."""

from dataclasses import replace
from math import log2, sqrt

import numpy as np

from gnpkit.auto.charting import planned
from gnpkit.auto.choosing import DOUBT, MOST_DOUBLINGS, Candidate, error_of, lead_of, untried
from gnpkit.auto.draft import Draft
from gnpkit.auto.pool_stages import goal_of, pools_of, values_of
from gnpkit.auto.state import Ladder, State, Workshop
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.rules.distil import SHARPNESS, Distiller
from gnpkit.rules.pool import Pool, Rule
from gnpkit.rules.samples import Samples
from gnpkit.training.method import Report

SHRINKING_ENDS = 0.88
SIZES = (3, 6, 12, 25, 50, 100, 200, 500, 1000, 2000)
RULES = 0.3  # for each square root of the steps learned from; more would mostly fit noise
VALIDATION_SHARE = 0.01
DECISIONS, DECISIONS_EACH = 60_000, 250  # that a pool is fitted to: at most, and for each rule
SMALL = 25
POLISH_GAIN = 1.0  # what polishing is expected to win back, in doublings of size


def shrink(shop: Workshop, state: State) -> tuple[State, Report]:
    teacher = state.teacher if state.chart is None else planned(state.chart, shop.tuner.interface, False)[1]
    assert teacher is not None
    judge, count, began = shop.judge, shop.validation_episodes(VALIDATION_SHARE), shop.plan.progress()
    if "shrink" not in shop.options.stages:
        pool = judge.best([judge.scored(pool, count) for pool in pools_of(shop, teacher)])
        return _ended(shop, state, pool), Report("shrink", pool.mean, pool.mean, pool.program.size)
    ladder = state.ladder or _new_ladder(shop, teacher, count, exact=state.chart is not None)
    size, *sizes = ladder.sizes
    fitted = Pool(_imitation(shop, teacher, ladder, size), samples=ladder.samples)
    pool, enough = _tried(shop, untried(fitted, values_of(shop, teacher)), ladder, count)
    if (goal := goal_of(shop, state)) is not None:
        pool, enough = judge.meets(pool, goal, shop.plan.affordable(0.05))
        if enough or (not sizes and state.best.mean >= goal):
            state = replace(state, best=pool if enough else state.best, stage="done")
            return state, Report("shrink", pool.mean, pool.mean, size, state.best.mean)
    ladder = replace(ladder, sizes=tuple(sizes), pools=(*ladder.pools, pool))
    state = replace(state, ladder=ladder, best=judge.best([state.best, pool]))
    report = Report("shrink", pool.mean, pool.mean, pool.program.size, state.best.mean)
    if enough:
        if state.best.length > pool.length:  # it was the teacher cut short, or else is a finalist anyway
            state = replace(state, best=pool)
        return _ended(shop, state, pool), report
    next_ends = shop.plan.progress() + 2 * (shop.plan.progress() - began) * (len(ladder.pools) > 1)
    if sizes and next_ends <= SHRINKING_ENDS:
        return state, report
    tried = [other for other in ladder.pools[:-1] if len(other.scores) >= count] + [pool]
    # The teacher's weightiest rules stand in where imitation is too slow or falls short.
    tried.append(untried(Pool(teacher.rules(max([size, *sizes])), samples=ladder.samples), pool.values))
    return _ended(shop, state, judge.best([judge.scored(one, count) for one in tried])), report


def _tried(shop: Workshop, pool: Candidate, ladder: Ladder, count: int) -> tuple[Candidate, bool]:
    """The pool with its scores, and whether it is as good as its size needs to be."""
    doublings = min(log2(ladder.sizes[-1] / ladder.sizes[0]) + POLISH_GAIN, MOST_DOUBLINGS)
    allowance = shop.judge.price(ladder.aim) * doublings
    pool = shop.judge.scored(pool, -(-count // 4))
    if lead_of(ladder.aim, pool.scores, 2) > allowance:
        return pool, False
    pool = shop.judge.scored(pool, count)
    if ladder.sizes[0] < SMALL:  # the next size is still easy to read, so this one has to prove itself
        return pool, lead_of(ladder.aim, pool.scores, -1) <= allowance
    # A few disasters make a large error, which must not excuse them.
    doubt = DOUBT * min(error_of(ladder.aim, pool.scores), float(ladder.aim.std()) * sqrt(2 / count))
    return pool, lead_of(ladder.aim, pool.scores) <= allowance + doubt


def _new_ladder(shop: Workshop, teacher: Draft, count: int, exact: bool) -> Ladder:
    aim, samples = shop.judge.play(shop.tuner.controller(teacher, False), count), False
    if not shop.search.settings.deterministic:
        sampled = shop.judge.play(shop.tuner.controller(teacher), count)
        if lead_of(sampled, aim, 0.5) > 0:
            aim, samples = sampled, True
    useful = max(size for size in SIZES if size <= max(SMALL, RULES * sqrt(teacher.experience)))
    top = min(shop.options.max_rules, len(teacher.conditions) if exact else useful)
    sizes = (*(size for size in SIZES if size < 0.8 * top), top)
    episodes = shop.plan.episodes(min(DECISIONS, 0.02 * shop.plan.steps, shop.tuner.most_turns), 0.03)
    lags = 0 if exact else shop.options.order - 1
    return Ladder(aim, samples, lags, sizes, shop.search.runner.steps, episodes)


def _imitation(shop: Workshop, teacher: Draft, ladder: Ladder, size: int) -> tuple[Rule, ...]:
    """The rules of the ladder's last pool, grown to `size`."""
    runner, tuner = shop.search.runner, shop.tuner
    if tuner.demonstration is None or not ladder.pools:
        steps, seed = runner.steps, shop.search.settings.seed
        seeds = episode_seeds(Purpose.TRAINING, seed, ladder.episodes, ladder.first_episode)
        tuner.demonstration = runner.play(tuner.controller(teacher), seeds, record=True).trace
        if ladder.pools:  # the decisions are too many for a checkpoint, so a resumed run plays them again
            runner.steps = steps
    count = min(DECISIONS, 4000 + DECISIONS_EACH * size)
    turns = shop.random.permutation(tuner.demonstration.acting)[:count]
    samples = Samples(tuner.demonstration, np.sort(turns), tuner.interface, 1 + ladder.lags)
    wanted = samples.chances(teacher.conditions, teacher.strengths, 1 if ladder.samples else SHARPNESS)
    distiller = Distiller(samples, wanted, teacher.conditions, shop.options.terms, shop.random)
    before = [pool.program.rules for pool in ladder.pools if isinstance(pool.program, Pool)]
    return distiller.rules(distiller.resize(distiller.start(before[-1] if before else ()), size))


def _ended(shop: Workshop, state: State, pool: Candidate) -> State:
    assert state.teacher is not None and isinstance(pool.program, Pool)
    shop.tuner.demonstration = None
    after = replace(state, chart=None, ladder=None, peak=None, finalists=(*state.finalists, pool))
    if state.chart is not None or state.graphs_lead:
        return replace(after, stage="evolve" if "evolve" in shop.options.stages else "tune")
    student = state.teacher.with_rules(pool.program.rules, True)
    if student.network is not None:  # then the other conditions have no share in the critic
        student = student.only(np.union1d([0], np.flatnonzero(student.live.any(axis=1))))
    return replace(after, stage="polish", student=student)
