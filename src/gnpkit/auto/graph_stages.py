"""The stages that work on graphs: survey, evolve and accumulate."""

from collections import Counter
from dataclasses import replace

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.auto.accumulation import accumulate, shuffled
from gnpkit.auto.breeding import OFFSPRING, Brood, is_noisy
from gnpkit.auto.charting import chart_for
from gnpkit.auto.choosing import Candidate, untried
from gnpkit.auto.draft import Draft, empty_draft
from gnpkit.auto.network import new_network
from gnpkit.auto.plan import TEAM
from gnpkit.auto.pool_stages import POLISH_ENDS, values_of
from gnpkit.auto.state import State, Workshop
from gnpkit.auto.strategy import MOST_FEATURES
from gnpkit.auto.survey import survey_of
from gnpkit.auto.trees import TreeFitter
from gnpkit.auto.variation import Individual, Variation
from gnpkit.engine.frame import ACTION
from gnpkit.engine.results import Trace
from gnpkit.judgments import Condition
from gnpkit.rules.distil import Distiller
from gnpkit.rules.pool import Pool, Rule
from gnpkit.rules.questions import simple_conditions
from gnpkit.rules.samples import Samples
from gnpkit.training.method import Report

# The share of a round that graphs get before the pool has its turn.
DENSE_SHARE, SPARSE_SHARE, CLUELESS_SHARE, MOST_SHARE = 0.03, 0.15, 0.5, 0.85
LEAST_GENERATIONS, FEWEST_EPISODES = 2, 20
PROOF_EPISODES = 160  # a graph that earns all there is in so many episodes ends the search
FIRST_GENERATION, LAST_GENERATION = 0.002, 0.02  # what one costs, as a share of the round
LEAST_WINDOW, COMPILED_WINDOW = 8, 48
CLOSE = 0.05  # of the lead over random play
NOISY_EPISODES = 10_000
CLONE_RULES = 24
DENSE_TRUST, SPARSE_TRUST = 0.4, 0.85  # how often the first pool does as the champion did
LEAST_KEPT, MOST_KEPT = 0.15, 0.6  # of an adapted pool's strengths, by how well it still does


def survey(shop: Workshop, state: State) -> tuple[State, Report]:
    """Play at random, to learn the world's scales."""
    search, interface = shop.search, shop.search.runner.world.interface
    blank = empty_draft(interface, np.array(state.best.values, np.float64), None)
    began, controller = search.clock(), shop.tuner.controller(blank)
    # Two episodes tell how many more the budget can bear.
    trial = search.runner.play(controller, shop.fresh_seeds(2))
    pace = float(trial.steps.sum()) / max(search.clock() - began, 1e-6)
    plan = replace(shop.plan, pace=pace, episode_steps=max(1.0, float(trial.steps.mean())))
    played = search.runner.play(
        controller, shop.fresh_seeds(plan.episodes(max(2000, TEAM * plan.episode_steps), 0.03)), record=True
    )
    state = replace(state, survey=survey_of(played))
    seen = shop.breeder.observations(played.trace)
    first: list[Condition] = []
    if "grow" in shop.options.stages:
        samples = Samples(played.trace, played.trace.acting[:20_000], interface, 1)
        first = simple_conditions(samples, int(0.3 * plan.steps**0.5), shop.random)
    network = new_network(seen.shape[1], shop.random) if (interface.categories == 0).any() else None
    teacher = replace(blank, network=network).with_conditions(first)
    state = replace(state, teacher=teacher, stage="tune")
    report = Report("survey", float(played.scores.max()), float(played.scores.mean()), 0)
    if "chart" in shop.options.stages:
        state = replace(state, chart=chart_for(search.runner.world))
    if search.origin is not None or state.chart is not None:
        return replace(state, stage="chart" if search.origin is None else "inherit"), report
    if "evolve" in shop.options.stages:
        return _first_generation(replace(shop, plan=plan), state, played.trace)
    return state, report


def inherit(shop: Workshop, state: State) -> tuple[State, Report]:
    """Start from a saved policy, made less sure of itself so that it can try other ways."""
    origin, teacher = shop.search.origin, state.teacher
    assert origin is not None and teacher is not None
    best = shop.judge.scored(state.best, shop.validation_episodes(0.005))
    if isinstance(origin.program, Pool) and origin.program.matching == "sum":
        skill = (best.mean - state.survey.random_score) / (float(best.scores.std()) or 1e-9)
        kept = min(max(skill / 2, LEAST_KEPT), MOST_KEPT)
        rules = [rule._replace(strength=rule.strength * kept) for rule in origin.program.rules]
        teacher = teacher.with_rules(rules, False)
    else:
        seeds = shop.fresh_seeds(shop.plan.episodes(10_000, 0.02))
        played = shop.search.runner.play(origin.controller, seeds, record=True)
        if state.survey.is_beaten_by(float(played.scores.mean())):
            teacher = _cloned(shop, state, teacher, played.trace, [])
    state = replace(
        state, best=best, finalists=(best,), teacher=teacher, stage="tune" if state.chart is None else "chart"
    )
    return state, Report("inherit", best.mean, best.mean, origin.size, best.mean)


def _first_generation(shop: Workshop, state: State, random_play: Trace) -> tuple[State, Report]:
    if shop.plan.affordable(0.5) < FEWEST_EPISODES and "tune" in shop.options.stages:
        return replace(state, stage="tune"), Report(
            "survey", state.survey.random_score, state.survey.random_score, 0
        )
    window, offspring = _generation_size(shop, 0)
    brood = shop.breeder.first(random_play, shop.fresh_seeds(window), offspring, shop.dice())
    return _after_generation(shop, replace(state, stage="evolve"), brood)


def evolve(shop: Workshop, state: State) -> tuple[State, Report]:
    runner = shop.search.runner
    if state.brood is None:
        controller, seeds = (
            shop.judge.policy(state.best).controller,
            shop.fresh_seeds(shop.plan.episodes(2000, 0.01)),
        )
        played = runner.play(controller, seeds, record=True)
        shop = replace(shop, plan=replace(shop.plan, episode_steps=state.survey.longest))
        return _first_generation(shop, state, played.trace)
    window, offspring = _generation_size(shop, began := shop.plan.progress())
    fresh, steps, played_before = shop.fresh_seeds(max(1, window // 4)), runner.steps, shop.breeder.episodes
    hard = state.hard_seeds[: len(fresh)]
    fresh[: len(hard)] = hard
    brood, watched = shop.breeder.next(state.brood, fresh, window, offspring, shop.dice())
    cost = max(1.0, (runner.steps - steps) / (shop.breeder.episodes - played_before))
    survey = replace(state.survey.after(watched), steps=cost)
    if (
        brood.scores.max() == brood.scores.min() == survey.random_score
    ):  # random play may yet stumble on a reward that no graph has found
        assert state.teacher is not None
        scores = runner.play(
            shop.tuner.controller(state.teacher), shop.fresh_seeds(shop.plan.episodes(0, 0.01))
        ).scores
        survey = replace(survey, random_score=max(survey.random_score, float(scores.mean())))
    state, report = _after_generation(shop, replace(state, survey=survey, hard_seeds=()), brood)
    if state.stage == "evolve" and 2 * shop.plan.progress() - began > POLISH_ENDS:
        state = replace(state, stage="choose", graphs_lead=True)  # another would leave nothing for the choice
    return state, report


def _generation_size(shop: Workshop, progress: float) -> tuple[int, int]:
    """The window and the offspring. Later generations tell apart smaller differences, and so cost more."""
    episodes = shop.plan.steps / shop.plan.episode_steps
    if episodes < 1000:
        return 4, max(4, min(OFFSPRING, int(episodes / 15)))
    # A compiled episode takes less time than breeding its player, so on the clock more are almost free.
    roomy = shop.search.runner.world.compiled and episodes > (3000 if shop.search.budget.seconds else 20_000)
    least = COMPILED_WINDOW if roomy else LEAST_WINDOW
    window = int(episodes * (FIRST_GENERATION + LAST_GENERATION * progress) / 11)
    return max(least, min(window // TEAM * TEAM, 512)), OFFSPRING


def _after_generation(shop: Workshop, state: State, brood: Brood) -> tuple[State, Report]:
    scores, target, ceiling = brood.scores[0], shop.search.settings.target, state.survey.ceiling
    champion = untried(*brood.parents[0])
    report = Report("evolve", float(scores.mean()), float(brood.scores.mean()), champion.length)
    state = replace(state, brood=brood, best=state.best if len(state.best.scores) else champion)
    if target is not None and scores.mean() >= target:
        champion, met = shop.judge.meets(champion, target, shop.plan.affordable(0.3))
        if met:
            return replace(state, best=champion, stage="done"), report._replace(validation=champion.mean)
    elif scores.min() >= ceiling > state.survey.random_score:
        hard = _failures(shop, state, champion)
        if not hard:
            return replace(state, best=champion, stage="done"), report
        state = replace(state, hard_seeds=hard)
    if state.graphs_lead or not {"tune", "accumulate"} & set(shop.options.stages):
        return state, report
    ends = shop.plan.progress() >= _share_of_graphs(shop, state, brood.scores)
    return (replace(state, stage="accumulate") if ends else state), report


def _share_of_graphs(shop: Workshop, state: State, scores: Floats) -> float:
    """Graphs go on for longer where scores tie, since a gradient sees nothing there."""
    if "tune" not in shop.options.stages or np.median(scores[0]) >= state.survey.ceiling:
        return MOST_SHARE
    untested = shop.search.generation < LEAST_GENERATIONS and not state.survey.sparse
    if scores.max() >= state.survey.ceiling or untested:
        return CLUELESS_SHARE
    if not state.survey.sparse or scores.mean(axis=1).max() < state.survey.random_score:
        return DENSE_SHARE
    return SPARSE_SHARE if scores.max() > state.survey.random_score else CLUELESS_SHARE


def _failures(shop: Workshop, state: State, champion: Candidate) -> tuple[int, ...]:
    """The first new seeds on which the champion earns less than all there is."""
    controller = shop.judge.policy(champion).controller
    for _ in range(0, min(PROOF_EPISODES, int(0.35 * shop.plan.steps / state.survey.longest)) or 1, TEAM):
        seeds = shop.fresh_seeds(min(TEAM, max(1, int(0.2 * shop.plan.steps / state.survey.longest))))
        failed = seeds[shop.search.runner.play(controller, seeds).scores < state.survey.ceiling]
        if len(failed):
            return tuple(failed.tolist())
        if shop.plan.progress() >= POLISH_ENDS:
            break
    return ()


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
            conditions = shuffled(
                conditions, Variation(shop.tuner.interface, options, seen, dice), seen, dice
            )
        teacher = teacher.with_conditions(conditions)
        if best is champion and state.survey.is_beaten_by(champion.mean):
            own = Trace(trace.frames[: trace.ends[each - 1]], trace.notes, trace.ends[:each])
            teacher = _cloned(shop, state, teacher, own, conditions)
            teacher = replace(teacher, action_values=np.array(champion.values, np.float64))
    state = replace(state, teacher=teacher, stage="tune" if "tune" in options.stages else "choose")
    if "tune" not in options.stages:
        pool = Pool(teacher.rules(options.max_rules))
        state = replace(state, finalists=(*state.finalists, untried(pool, champion.values)))
    return state, Report("accumulate", champion.mean, champion.mean, len(teacher.conditions), best.mean)


def imitate(shop: Workshop, state: State) -> tuple[State, Report]:
    """Fit trees to the pool. If the best graph is then about as good, the rest of the round is for graphs."""
    brood, teacher, judge = state.brood, state.teacher, shop.judge
    assert brood is not None and teacher is not None
    controller, count = shop.tuner.controller(teacher), shop.validation_episodes(0.005)
    played = shop.search.runner.play(
        controller, shop.fresh_seeds(shop.plan.episodes(6000, 0.01)), record=True
    )
    turns = played.trace.acting[:: len(played.trace.acting) // 6000 + 1]
    samples = Samples(played.trace, turns, shop.tuner.interface, shop.options.order)
    seen = samples.steps[0][:-1].T
    variation = Variation(shop.tuner.interface, shop.options, seen, shop.dice())
    if variation.real:
        gains = samples.probabilities(
            2 * samples.scores(samples.where(teacher.conditions), teacher.strengths)
        )
        used = Counter(
            feature for rule in teacher.rules(100) for test in rule[0] for feature in test.judgment.features
        )
        features = sorted(sorted(variation.real, key=lambda feature: -used[feature])[:MOST_FEATURES])
        if trees := TreeFitter(seen, gains, features, shop.options, shop.random).graphs():
            newcomers = [Individual(tree, values_of(shop, teacher)) for tree in trees]
            brood = shop.breeder.joined(brood, newcomers, variation, _generation_size(shop, 0)[1])
    champion = judge.scored(untried(*brood.parents[0]), count)
    pool = max(judge.play(shop.tuner.controller(teacher, False), count), played.scores, key=np.mean)
    best = judge.best([judge.scored(state.best, count), champion])
    margin = CLOSE * (max(best.mean, float(pool.mean())) - state.survey.random_score)
    state = replace(state, brood=brood, best=best, finalists=(*state.finalists, champion), stage="tune")
    behind = max(best.mean, float(pool.mean())) - champion.mean
    # Where luck decides episodes, evolution needs very many of them to do better than tuning.
    slow = is_noisy(brood.scores) and shop.plan.affordable(0.5) < NOISY_EPISODES
    if margin > 0 and behind < (-margin if slow else margin):
        state = replace(state, stage="shrink", graphs_lead=True)
    return state, Report("imitate", champion.mean, champion.mean, champion.length, best.mean)


def _cloned(shop: Workshop, state: State, teacher: Draft, trace: Trace, hints: list[Condition]) -> Draft:
    """The draft with rules that mostly do what was done in the trace, and leave room to explore."""
    turns = trace.acting[:20_000]
    samples = Samples(trace, turns, shop.tuner.interface, shop.options.order)
    trust = SPARSE_TRUST if state.survey.sparse else DENSE_TRUST
    wanted = (1 - trust) * samples.probabilities(np.zeros(samples.allowed.shape, np.float32))
    wanted[np.arange(len(turns)), trace.frames[turns, ACTION].astype(np.intp)] += trust
    distiller = Distiller(samples, wanted, hints, shop.options.terms, shop.random)
    rules: tuple[Rule, ...] = (
        distiller.rules(distiller.resize(distiller.start(), CLONE_RULES, 0)) if len(turns) else ()
    )
    return teacher.with_rules(rules, False)
