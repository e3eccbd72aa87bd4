"""The charting stage, for a world with few possible observations: count where each action leads, and plan.

A gradient learns to shun whatever is mostly punished, and then never meets the rare reward behind it.
A chart tries everything everywhere. Its plan is a teacher for a pool, like the tuned one.
"""

from dataclasses import dataclass, replace
from math import prod

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.auto.draft import Draft, empty_draft
from gnpkit.engine.frame import ACTION, OBSERVATION, REWARD, STATUS, TERMINATED
from gnpkit.engine.results import Trace
from gnpkit.judgments import SWITCH, Judgment, Test
from gnpkit.rules.growing import MOST_TESTS
from gnpkit.training.checkpoint import StoredArray
from gnpkit.worlds.base import World
from gnpkit.worlds.interface import Interface

MOST_PAIRS = 20_000  # of an observation and an action
DISCOUNT = 0.99
SWEEPS = 60  # of value iteration, after each batch
CURIOSITY = 0.1  # of the rewards' range, for a pair that was tried once
SURE = 6.0  # the strength of the best action


@dataclass(frozen=True)
class Chart:
    """A pair is `observation * actions + action`; a move is `pair * (observations + 1) + next`, where the
    last `next` is the end of the episode."""

    moves: StoredArray
    counts: StoredArray  # of each move
    rewards: StoredArray  # the total of each pair
    values: StoredArray  # [2, observation]: with curiosity, and without


def chart_for(world: World) -> Chart | None:
    interface = world.interface
    observations = prod(map(int, interface.categories))
    pairs = observations * len(interface.actions)
    if not 0 < pairs <= MOST_PAIRS or len(interface.features) > MOST_TESTS or interface.learns_values:
        return None
    return Chart(np.zeros(0, np.int64), np.zeros(0), np.zeros(pairs), np.zeros((2, observations)))


def charted(chart: Chart, trace: Trace, interface: Interface) -> Chart:
    """With the moves of these episodes."""
    frames, end = trace.frames, chart.values.shape[1]
    seen = frames[:, OBSERVATION : interface.layout.allowed].astype(np.int64)
    places = np.ravel_multi_index(tuple(seen.T), interface.categories.astype(int).tolist(), mode="clip")
    places = np.where(frames[:, STATUS] == TERMINATED, end, places)
    later = np.flatnonzero(trace.previous >= 0)
    earlier = trace.previous[later]
    pairs = places[earlier] * len(interface.actions) + frames[earlier, ACTION].astype(np.int64)
    moves, which = np.unique(np.append(chart.moves, pairs * (end + 1) + places[later]), return_inverse=True)
    counts = np.bincount(which, np.append(chart.counts, np.ones(len(pairs))), len(moves))
    rewards = chart.rewards + np.bincount(pairs, frames[later, REWARD], len(chart.rewards))
    return Chart(moves, counts, rewards, chart.values)


def planned(chart: Chart, interface: Interface, curious: bool) -> tuple[Chart, Draft]:
    """A draft with a condition for each observation met so far. A curious one seeks what is little tried."""
    pairs, following = np.divmod(chart.moves, chart.values.shape[1] + 1)
    tries = np.bincount(pairs, chart.counts, len(chart.rewards))
    rewards, chances = chart.rewards / np.maximum(tries, 1), chart.counts / tries[pairs]
    met = np.flatnonzero(tries.reshape(-1, len(interface.actions)).any(axis=1))
    span = float(np.ptp(rewards)) or 1.0
    if curious:
        rewards = rewards + CURIOSITY * span / np.sqrt(np.maximum(tries, 1))
    values = chart.values.copy()
    own, worth = values[int(not curious)], np.zeros((values.shape[1], len(interface.actions)))
    for _ in range(SWEEPS if curious else 10 * SWEEPS):
        expected = rewards + DISCOUNT * np.bincount(pairs, chances * np.append(own, 0)[following], len(tries))
        untried = (
            max(own[met].max(initial=0), 0) * DISCOUNT + CURIOSITY * span if curious else own.min() - span
        )
        worth = np.where(tries > 0, expected, untried).reshape(worth.shape)
        own[:] = np.maximum(worth.max(axis=1), min(rewards.min(), 0) / (1 - DISCOUNT))
    if curious:  # about half the time one of the best actions, and otherwise any
        strengths = (worth >= worth.max(axis=1, keepdims=True) - 1e-9 * span) * np.log(2 * worth.shape[1])
    else:
        strengths = SURE * np.eye(worth.shape[1])[worth.argmax(axis=1)]
    return replace(chart, values=values), _draft(met, strengths[met], interface)


def _draft(observations: Ints, strengths: Floats, interface: Interface) -> Draft:
    results: Array = np.array(np.unravel_index(observations, interface.categories.astype(int).tolist())).T
    draft = empty_draft(interface, np.array(interface.action_values, np.float64)).with_conditions(
        tuple(Test(0, Judgment(SWITCH, (feature,)), (result,)) for feature, result in enumerate(row))
        for row in results.tolist()
    )
    draft.strengths[1:, : strengths.shape[1]] = strengths
    return draft
