"""Checking a state read from a checkpoint, so that compiled code never sees a wrong index."""

import numpy as np

from gnpkit.auto.draft import Draft
from gnpkit.auto.network import network_size
from gnpkit.auto.state import State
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
    for draft in filter(None, (state.teacher, state.student)):
        _check_draft(draft, interface)
    _require(state.stage == "survey" or state.teacher is not None)
    _require(state.stage not in ("accumulate", "imitate") or brood is not None)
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


def _fit(values: Values, interface: Interface) -> bool:
    return list(map(len, values)) == list(map(len, interface.action_values))


def _is(array: np.ndarray, dtype: type, shape: tuple[int, ...]) -> bool:
    return array.dtype == dtype and array.shape == shape and bool(np.isfinite(array).all())


def _require(holds: bool) -> None:
    if not holds:
        raise InputError("its state does not fit this world")
