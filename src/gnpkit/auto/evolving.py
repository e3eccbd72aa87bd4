"""The evolving stage: how large a generation is, and when graphs have had their share."""

from dataclasses import replace

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.auto.breeding import OFFSPRING, Brood
from gnpkit.auto.choosing import Candidate, untried
from gnpkit.auto.plan import TEAM
from gnpkit.auto.pool_stages import POLISH_ENDS
from gnpkit.auto.state import State, Workshop
from gnpkit.engine.results import Trace
from gnpkit.training.method import Report

# The share of a round that graphs get before the pool has its turn.
DENSE_SHARE, SPARSE_SHARE, CLUELESS_SHARE, MOST_SHARE = 0.03, 0.15, 0.5, 0.85
LEAST_GENERATIONS, FEWEST_EPISODES = 2, 20
PROOF_EPISODES = 160  # a graph that earns all there is in so many episodes ends the search
FIRST_GENERATION, LAST_GENERATION = 0.002, 0.02  # what one costs, as a share of the round
LEAST_WINDOW, COMPILED_WINDOW = 8, 48
EPISODES_EACH = 11  # about what a generation plays for each seed of its window


def first_generation(shop: Workshop, state: State, play: Trace) -> tuple[State, Report]:
    if shop.plan.affordable(0.5) < FEWEST_EPISODES and "tune" in shop.options.stages:
        score = state.survey.random_score
        return replace(state, stage="tune"), Report("survey", score, score, 0)
    window, offspring = generation_size(shop, 0)
    brood = shop.breeder.first(play, shop.fresh_seeds(window), offspring, shop.dice())
    return _after_generation(shop, replace(state, stage="evolve"), brood)


def evolve(shop: Workshop, state: State) -> tuple[State, Report]:
    if state.brood is None:
        played = shop.record(shop.judge.policy(state.best).controller, 2000, 0.01)
        wary = replace(shop.plan, episode_steps=state.survey.longest)
        return first_generation(replace(shop, plan=wary), state, played.trace)
    began, steps, episodes = shop.plan.progress(), shop.search.runner.steps, shop.breeder.episodes
    window, offspring = generation_size(shop, began)
    fresh = shop.fresh_seeds(max(1, window // 4))
    hard = state.hard_seeds[: len(fresh)]
    fresh[: len(hard)] = hard
    brood, watched = shop.breeder.next(state.brood, fresh, window, offspring, shop.dice())
    cost = (shop.search.runner.steps - steps) / (shop.breeder.episodes - episodes)
    survey = replace(state.survey.after(watched), steps=max(1.0, cost))
    if state.teacher is not None and brood.scores.max() == brood.scores.min() == survey.random_score:
        # Random play may yet stumble on a reward that no graph has found.
        scores = shop.record(shop.tuner.controller(state.teacher), 0, 0.01).scores
        survey = replace(survey, random_score=max(survey.random_score, float(scores.mean())))
    state, report = _after_generation(shop, replace(state, survey=survey, hard_seeds=()), brood)
    if state.stage == "evolve" and 2 * shop.plan.progress() - began > POLISH_ENDS:
        state = replace(state, stage="choose", graphs_lead=True)  # another would leave nothing for the choice
    return state, report


def generation_size(shop: Workshop, progress: float) -> tuple[int, int]:
    """The window and the offspring. Later generations tell apart smaller differences, and so cost more."""
    episodes = shop.plan.steps / shop.plan.episode_steps
    if episodes < 1000:
        return 4, max(4, min(OFFSPRING, int(episodes / 15)))
    # A compiled episode takes less time than breeding its player, so on the clock more are almost free.
    roomy = shop.search.runner.world.compiled and episodes > (3000 if shop.search.budget.seconds else 20_000)
    least = COMPILED_WINDOW if roomy else LEAST_WINDOW
    window = int(episodes * (FIRST_GENERATION + LAST_GENERATION * progress) / EPISODES_EACH)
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
