"""Checking a state read from a checkpoint, so that compiled code never sees a wrong index."""

from math import prod

import numpy as np

from gnpkit.arrays import Array
from gnpkit.auto.charting import Chart
from gnpkit.auto.draft import Draft
from gnpkit.auto.network import network_size
from gnpkit.auto.state import State
from gnpkit.auto.strategy import Strategy
from gnpkit.auto.variation import Values
from gnpkit.errors import InputError
from gnpkit.policy.checks import check_conditions, check_program
from gnpkit.rules.voting import padded
from gnpkit.worlds.interface import Interface


def check_state(state: State, interface: Interface) -> None:
    ladder, brood = state.ladder, state.brood
    candidates = [state.best, *state.finalists, *filter(None, [state.before])]
    for candidate in candidates + list(ladder.pools if ladder else ()):
        check_program(candidate.program, interface)
        _require(
            _fit(candidate.values, interface) and _is(candidate.scores, np.float64, (candidate.scores.size,))
        )
    if brood is not None:
        for graph, values in brood.parents:
            check_program(graph, interface)
            _require(_fit(values, interface) and len(graph.nodes[0]) == 1)
        _require(bool(brood.parents) and _is(brood.seeds, np.int64, (max(1, brood.seeds.size),)))
        _require(_is(brood.scores, np.float64, (len(brood.parents), brood.seeds.size)))
    if brood is not None and brood.strategy is not None:
        _check_strategy(brood.strategy, interface)
    if state.chart is not None:
        _check_chart(state.chart, interface)
    for draft in filter(None, (state.teacher, state.student, state.peak.teacher if state.peak else None)):
        _check_draft(draft, interface)
    _require(state.stage == "survey" or state.teacher is not None)
    _require(state.stage not in ("accumulate", "imitate") or brood is not None)
    _require(state.stage != "chart" or state.chart is not None)
    _require(state.stage != "polish" or state.student is not None)
    _require(ladder is None or _is(ladder.aim, np.float64, (max(1, ladder.aim.size),)))
    _require(ladder is None or state.stage != "shrink" or min(ladder.sizes, default=0) > 0)
    _require(state.survey.steps >= 1 and state.round.most_steps >= 1)


def _check_draft(draft: Draft, interface: Interface) -> None:
    check_conditions(draft.conditions, interface)
    table, features = (len(draft.conditions), padded(len(interface.actions))), len(interface.features)
    _require(_is(draft.strengths, np.float32, table) and _is(draft.live, np.float32, table) and table[0] > 0)
    _require(_is(draft.critic, np.float32, table[:1]) and _is(draft.usage, np.float64, table[:1]))
    _require(_is(draft.action_values, np.float64, np.shape(interface.action_values)))
    if draft.network is not None:
        _require(_is(draft.network.numbers, np.float32, (3, network_size(features))))
        _require(_is(draft.network.moments, np.float64, (2, features)))


def _check_strategy(strategy: Strategy, interface: Interface) -> None:
    (graph, values), features = strategy.template, len(strategy.features)
    check_program(graph, interface)
    _require(_fit(values, interface) and set(strategy.actions) <= set(range(len(values))))
    _require(
        all(0 <= node < len(graph.nodes) and len(graph.nodes[node][0].links) == 2 for node in strategy.nodes)
    )
    _require(set(strategy.features) <= set(range(len(interface.features))))
    size = len(strategy.nodes) * (features + 1) + len(strategy.actions) * len(values[0])
    _require(_is(strategy.mean, np.float64, (size,)) and _is(strategy.covariance, np.float64, (size, size)))
    _require(_is(strategy.moments, np.float64, (2, features)))


def _check_chart(chart: Chart, interface: Interface) -> None:
    observations, moves = prod(map(int, interface.categories)), (chart.moves.size,)
    pairs = observations * len(interface.actions)
    _require(_is(chart.moves, np.int64, moves) and _is(chart.counts, np.float64, moves))
    _require(_is(chart.rewards, np.float64, (pairs,)) and _is(chart.values, np.float64, (2, observations)))
    _require(bool(((chart.moves >= 0) & (chart.moves < pairs * (observations + 1))).all()))


def _fit(values: Values, interface: Interface) -> bool:
    return list(map(len, values)) == list(map(len, interface.action_values))


def _is(array: Array, dtype: type, shape: tuple[int, ...]) -> bool:
    return array.dtype == dtype and array.shape == shape and bool(np.isfinite(array).all())


def _require(holds: bool) -> None:
    if not holds:
        raise InputError("its state does not fit this world")
