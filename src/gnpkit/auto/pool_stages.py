"""The stages that work on pools: tune a large one, shrink it, and polish the small one."""

from dataclasses import replace
from math import sqrt

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.auto.choosing import Candidate, lead_of, untried
from gnpkit.auto.draft import Draft
from gnpkit.auto.state import Ladder, State, Workshop
from gnpkit.auto.tuner import Lesson
from gnpkit.auto.variation import Values
from gnpkit.rounding import rounded
from gnpkit.rules.distil import Distiller
from gnpkit.rules.pool import Pool
from gnpkit.rules.samples import Samples
from gnpkit.training.method import Report

# Where in a round each stage ends.
GROWTH_ENDS, TUNING_ENDS, SHRINKING_ENDS, POLISH_ENDS = 0.6, 0.7, 0.9, 0.96
TRIAL_ENDS = 0.4  # if a graph still leads then, the rest goes to evolution
AUDIT_EVERY, VALIDATION_SHARE = 0.2, 0.01

COMPILED_BATCH, PYTHON_BATCH = 10_000, 4000  # steps
RATE, RATE_DECAY, POLISH_RATE = 0.15, 1e6, 0.5
FIRST_ENTROPY, LAST_ENTROPY, POLISH_ENTROPY = 0.02, 0.01, 0.005
HORIZONS = 2.5  # in the longest episode

# The teacher's conditions and the result's rules, for each square root of the steps learned from.
CONDITIONS, RULES = 0.35, 0.2
GROWTH_FACTOR, LEAST_GROWTH_GAP = 1.15, 8000  # of experience, between two rounds of growth
TURNOVER = 0.08  # the least share of conditions that such a round renews

DECISIONS = 60_000  # that a smaller pool is fitted to
EXCHANGES = 1
SHARPNESS = 2  # what matters of a greedy teacher is its best action
DOUBT = 1.0  # the standard errors by which a pool may trail the teacher
SIZES = (6, 12, 25, 50, 100, 200, 500, 1000, 2000)


def tune(shop: Workshop, state: State) -> tuple[State, Report]:
    teacher, plan, progress = state.teacher, shop.plan, shop.plan.progress()
    assert teacher is not None
    learned = teacher.experience
    grows = "grow" in shop.options.stages and progress < GROWTH_ENDS
    grows = grows and learned >= max(GROWTH_FACTOR * teacher.grown_at, teacher.grown_at + LEAST_GROWTH_GAP)
    steps = _batch_steps(shop)
    steps = max(steps, min(learned / 15, 100_000)) if grows else steps
    left = min(1.0, 0.15 + (TUNING_ENDS - progress) / TUNING_ENDS * 1.5)
    rate = RATE / sqrt(1 + learned / RATE_DECAY) * left
    lesson = Lesson(
        rate if learned else 0.0, LAST_ENTROPY + (FIRST_ENTROPY - LAST_ENTROPY) * left, _discount(shop, state)
    )
    seeds = shop.fresh_seeds(plan.episodes(steps, 0.02))
    teacher, episodes, appraisal = shop.tuner.step(teacher, seeds, lesson, shop.random)
    if grows and len(episodes.trace.acting):
        room = max(int(CONDITIONS * sqrt(teacher.experience)), len(teacher.conditions))
        count = max(room - len(teacher.conditions), int(TURNOVER * room), 4)
        teacher = shop.tuner.grown(teacher, episodes.trace, appraisal, count, room + 4, shop.random)
    state = replace(state, teacher=teacher, survey=state.survey.after(episodes))
    mean, progress = float(episodes.scores.mean()), plan.progress()
    report = Report("tune", mean, mean, len(teacher.conditions))
    if progress >= TUNING_ENDS:
        return replace(state, stage="shrink"), report
    goal = _goal(shop, state)
    if progress - state.audited >= (AUDIT_EVERY if goal is None else 0.01 if mean >= goal else 0.04):
        state = _audit(shop, state, teacher)
        report = report._replace(validation=state.best.mean)
    return state, report


def _batch_steps(shop: Workshop) -> float:
    return COMPILED_BATCH if shop.search.runner.world.compiled else PYTHON_BATCH


def _discount(shop: Workshop, state: State) -> float:
    horizon = state.survey.longest / shop.search.runner.world.agents / HORIZONS
    return shop.options.discount or 1 - 1 / min(max(horizon, 20), 100)


def _goal(shop: Workshop, state: State) -> float | None:
    """The score past which there is no need to search."""
    target, ceiling = shop.search.settings.target, state.survey.ceiling
    return ceiling if target is None and state.best.mean >= ceiling else target


def _values(shop: Workshop, draft: Draft) -> Values:
    low, high = shop.tuner.interface.value_bounds
    tidy = np.vectorize(rounded, otypes=[float])(draft.action_values, 0.002 * (high - low))
    return tuple(map(tuple, np.clip(tidy, low, high).tolist()))


def _pools(shop: Workshop, draft: Draft) -> list[Candidate]:
    """Its rules as a greedy policy and, if that is allowed, as a sampled one."""
    rules, modes = (
        draft.rules(shop.options.max_rules),
        (False,) if shop.search.settings.deterministic else (False, True),
    )
    return [untried(Pool(rules, samples=samples), _values(shop, draft)) for samples in modes]


def _audit(shop: Workshop, state: State, teacher: Draft) -> State:
    """Keep a pool that a stopped run can hand over, and see whether tuning is worth going on with."""
    judge, count = shop.judge, shop.validation_episodes(0.003)
    pool = judge.best([judge.scored(pool, count) for pool in _pools(shop, teacher)])
    best = judge.best([state.best, pool])
    state, goal = replace(state, best=best, audited=shop.plan.progress()), _goal(shop, state)
    if goal is not None and pool.mean >= goal:
        pool, met = judge.meets(pool, goal, shop.plan.episodes(np.inf, 0.05))
        if met:
            return replace(state, best=pool, stage="shrink")
    graph_leads = state.brood is not None and not isinstance(best.program, Pool)
    if graph_leads and state.audited >= TRIAL_ENDS and best.mean > state.survey.random_score:
        whole = judge.play(shop.tuner.controller(teacher), count)
        if lead_of(best.scores, whole) > 0:
            return replace(state, stage="evolve", graphs_lead=True, finalists=(*state.finalists, pool))
    return state


def shrink(shop: Workshop, state: State) -> tuple[State, Report]:
    """Fit the next larger pool to the teacher's decisions, until one does about as well."""
    teacher, judge, count = state.teacher, shop.judge, shop.validation_episodes(VALIDATION_SHARE)
    assert teacher is not None
    if "shrink" not in shop.options.stages:
        return _to_polish(shop, state, _pools(shop, teacher)[0]), Report("shrink", np.nan, np.nan, 0)
    ladder = state.ladder or _new_ladder(shop, state, teacher, count)
    assert isinstance(ladder.teacher.program, Pool)
    distiller = _distiller(shop, teacher, ladder, counted=state.ladder is None)
    before = ladder.pools[-1].program if ladder.pools else Pool(())
    assert isinstance(before, Pool)
    late = shop.plan.progress() >= SHRINKING_ENDS - 0.05
    size, *sizes = ladder.sizes[-1:] if late else ladder.sizes
    rules = distiller.rules(distiller.resize(distiller.start(before.rules), size, EXCHANGES))
    pool = judge.scored(
        untried(replace(ladder.teacher.program, rules=rules), _values(shop, teacher)), -(-count // 4)
    )
    saving = judge.price(ladder.teacher.scores) * np.log2(ladder.sizes[-1] / size)
    if not sizes or lead_of(ladder.teacher.scores, pool.scores, 2) <= saving:
        pool = judge.scored(pool, count)
    enough = len(pool.scores) >= count and lead_of(ladder.teacher.scores, pool.scores, DOUBT) <= saving
    ladder = replace(ladder, sizes=tuple(sizes), pools=(*ladder.pools, pool))
    goal = _goal(shop, state)
    if goal is not None:
        pool, met = judge.meets(pool, goal, shop.plan.episodes(np.inf, 0.05))
        if met or (not sizes and state.best.mean >= goal):
            best = pool if met else state.best
            return replace(state, best=best, stage="done"), Report(
                "shrink", pool.mean, pool.mean, size, best.mean
            )
        enough = False
    state = replace(state, ladder=ladder, best=judge.best([state.best, pool]))
    if enough or not sizes:
        tried = [pool for pool in ladder.pools if len(pool.scores) >= count] or [pool]
        state = _to_polish(shop, state, pool if enough else judge.best(tried))
    return state, Report("shrink", pool.mean, pool.mean, len(rules), state.best.mean)


def _new_ladder(shop: Workshop, state: State, teacher: Draft, count: int) -> Ladder:
    modes = (False,) if shop.search.settings.deterministic else (False, True)
    scores: list[Floats] = [
        shop.judge.play(shop.tuner.controller(teacher, samples), count) for samples in modes
    ]
    samples = len(scores) > 1 and lead_of(scores[1], scores[0]) > 0
    # More rules than this would mostly fit the noise in what the teacher has learned.
    top = min(shop.options.max_rules, max(SIZES[1], int(RULES * sqrt(teacher.experience))))
    top = (
        max([size for size in SIZES if 0.6 * top < size <= top] or [top])
        if top < shop.options.max_rules
        else top
    )
    sizes = (*(size for size in SIZES if size < 0.8 * top), top)
    episodes = shop.plan.episodes(min(DECISIONS, 0.02 * shop.plan.steps), 0.03)
    best = Candidate(Pool((), samples=samples), _values(shop, teacher), scores[samples])
    return Ladder(best, sizes, int(shop.fresh_seeds(1)[0]), episodes)


def _distiller(shop: Workshop, teacher: Draft, ladder: Ladder, counted: bool) -> Distiller:
    """The teacher's decisions are too many for a checkpoint, so a resumed run plays them again, uncounted."""
    runner, kept = shop.search.runner, shop.tuner.demonstration
    if kept is None or kept[0] is not teacher:
        steps = runner.steps
        seeds = ladder.first_seed + np.arange(ladder.episodes)
        trace = runner.play(shop.tuner.controller(teacher), seeds, record=True).trace
        runner.steps = runner.steps if counted else steps
        samples = Samples(trace, trace.acting[:200_000], shop.tuner.interface, shop.options.order)
        scores = samples.scores(samples.where(teacher.conditions), teacher.strengths)
        sharpness = 1 if ladder.teacher.program.samples else SHARPNESS
        kept = shop.tuner.demonstration = teacher, samples, samples.probabilities(sharpness * scores)
    return Distiller(kept[1], kept[2], teacher.conditions, shop.options.terms, shop.random)


def _to_polish(shop: Workshop, state: State, pool: Candidate) -> State:
    assert state.teacher is not None and isinstance(pool.program, Pool)
    shop.tuner.demonstration = None
    student = state.teacher.with_rules(pool.program.rules, True)
    if student.network is not None:  # the other conditions have no share in the critic
        student = student.only(np.flatnonzero(student.live.any(axis=1) | (np.arange(len(student.live)) == 0)))
    return replace(state, stage="polish", ladder=None, student=student, finalists=(*state.finalists, pool))


def polish(shop: Workshop, state: State) -> tuple[State, Report]:
    """Tune the small pool's strengths on the return."""
    student = state.student
    assert student is not None
    left = min(1.0, 0.1 + (POLISH_ENDS - shop.plan.progress()) * 6)
    rate = RATE * POLISH_RATE / sqrt(1 + student.experience / 1e6) * max(left, 0.1)
    seeds = shop.fresh_seeds(shop.plan.episodes(_batch_steps(shop), 0.01))
    lesson = Lesson(rate, POLISH_ENTROPY, _discount(shop, state))
    student, episodes, _ = shop.tuner.step(student, seeds, lesson, shop.random)
    mean, stage = (
        float(episodes.scores.mean()),
        "choose" if shop.plan.progress() >= POLISH_ENDS else state.stage,
    )
    state = replace(state, student=student, stage=stage, survey=state.survey.after(episodes))
    return state, Report("polish", mean, mean, int(student.live.sum()))


def finalists(shop: Workshop, state: State) -> list[Candidate]:
    """What the last choice is made among."""
    found = [state.best, *state.finalists, *filter(None, [state.before])]
    if state.student is not None:
        found += _pools(shop, state.student)
    elif state.teacher is not None and state.teacher.experience and not state.graphs_lead:
        found += _pools(shop, state.teacher)
    if state.brood is not None and (state.graphs_lead or not state.finalists):
        found += [untried(*parent) for parent in state.brood.parents[:4]]
    return list({(one.program, one.values): one for one in reversed(found)}.values())
