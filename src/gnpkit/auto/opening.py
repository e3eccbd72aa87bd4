"""The stages that a run opens with: survey, and in `adapt` inherit."""

from dataclasses import replace

import numpy as np

from gnpkit.auto.charting import chart_for
from gnpkit.auto.draft import empty_draft
from gnpkit.auto.evolving import first_generation
from gnpkit.auto.handover import cloned
from gnpkit.auto.network import new_network
from gnpkit.auto.plan import TEAM
from gnpkit.auto.state import Stage, State, Workshop
from gnpkit.auto.survey import survey_of
from gnpkit.rules.pool import Pool
from gnpkit.rules.questions import simple_conditions
from gnpkit.rules.samples import Samples
from gnpkit.training.method import Report

FIRST_CONDITIONS = 0.3  # at most, for each square root of the round's steps
LEAST_KEPT, MOST_KEPT = 0.15, 0.6  # of an adapted pool's strengths, by how well it still does


def survey(shop: Workshop, state: State) -> tuple[State, Report]:
    """Play at random, to learn the world's scales."""
    search, interface = shop.search, shop.tuner.interface
    teacher = empty_draft(interface, np.array(state.best.values, np.float64))
    began, controller = search.clock(), shop.tuner.controller(teacher)
    # Two episodes tell how many more the budget can bear.
    trial = search.runner.play(controller, shop.fresh_seeds(2)).steps
    pace, length = float(trial.sum()) / max(search.clock() - began, 1e-6), max(1.0, float(trial.mean()))
    shop = replace(shop, plan=replace(shop.plan, pace=pace, episode_steps=length))
    played = shop.record(controller, max(2000, TEAM * length), 0.03)
    if "grow" in shop.options.stages:
        samples = Samples(played.trace, played.trace.acting[:20_000], interface, 1)
        most = int(FIRST_CONDITIONS * shop.plan.steps**0.5)
        teacher = teacher.with_conditions(simple_conditions(samples, most, shop.random))
    if not interface.categories.all():
        teacher = replace(teacher, network=new_network(len(interface.features), shop.random))
    chart = chart_for(search.runner.world) if "chart" in shop.options.stages else None
    state = replace(state, survey=survey_of(played), teacher=teacher, chart=chart, stage="tune")
    report = Report("survey", float(played.scores.max()), float(played.scores.mean()), 0)
    if search.origin is not None or chart is not None:
        return replace(state, stage="chart" if search.origin is None else "inherit"), report
    return first_generation(shop, state, played.trace) if "evolve" in shop.options.stages else (state, report)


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
        played = shop.record(origin.controller, 10_000, 0.02)
        if state.survey.is_beaten_by(float(played.scores.mean())):
            teacher = cloned(shop, state, teacher, played.trace, [])
    stage: Stage = "tune" if state.chart is None else "chart"
    state = replace(state, best=best, finalists=(best,), teacher=teacher, stage=stage)
    return state, Report("inherit", best.mean, best.mean, origin.size, best.mean)
