"""Tuning a pool's strengths on the return: a clipped policy gradient, with a linear critic."""

import math
from typing import NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.frame import ACTING, ACTION, CHANCE, REWARD, STATUS
from gnpkit.engine.jit import fast_kernel, inline
from gnpkit.engine.results import Trace
from gnpkit.engine.vectors import add_four
from gnpkit.rules.voting import add_up
from gnpkit.worlds.interface import Interface


class Appraisal(NamedTuple):
    """A batch of turns in the critic's eyes."""

    returns: Floats  # for each turn: what followed it, in part as the critic expects it
    advantages: Floats  # and how far that was above the critic's expectation
    usage: Floats  # for each condition: the share of turns in which it held


class Rates(NamedTuple):
    """A step moves a turn's own scores, or its value, by about the rate times the gradient."""

    strengths: float
    critic: float
    entropy: float
    clip: float


def appraise(trace: Trace, critic: Array, base: Floats, discount: float, smoothing: float) -> Appraisal:
    """Generalised advantage estimation. A truncated episode is valued on from where it was cut.

    A turn's value is its `base` plus the `critic`'s share for each condition that held.
    """
    turns = len(trace.frames)
    result = Appraisal(np.zeros(turns), np.zeros(turns), np.zeros(len(critic)))
    _appraise(
        trace.frames,
        trace.note_bounds,
        trace.notes,
        trace.previous,
        critic,
        base,
        discount,
        smoothing,
        result,
    )
    return result._replace(usage=result.usage / max(turns, 1))


@inline
def _value(critic: Array, notes: Array, first: int, end: int) -> float:
    total = np.float32(0)
    for note in range(first, end):
        total += critic[np.uint32(notes[np.uint64(note)])]
    return float(total)


@fast_kernel
def _appraise(
    frames: Floats,
    bounds: Ints,
    notes: Array,
    previous: Ints,
    critic: Array,
    base: Floats,
    discount: float,
    smoothing: float,
    result: Appraisal,
) -> None:
    for turn in range(len(frames) - 1, -1, -1):
        value = base[turn]  # a terminated turn has no notes, and so no value
        for note in range(bounds[turn], bounds[turn + 1]):
            condition = np.uint32(notes[np.uint64(note)])
            value += critic[condition]
            result.usage[condition] += 1
        if frames[turn, STATUS] == ACTING:
            result.advantages[turn] = result.returns[turn] - value
        if previous[turn] >= 0:
            expected = value + smoothing * result.advantages[turn]
            result.returns[previous[turn]] = frames[turn, REWARD] + discount * expected


def improve(
    trace: Trace,
    interface: Interface,
    turns: Ints,
    appraisal: Appraisal,
    strengths: Array,
    live: Array,
    critic: Array,
    pace: Array,
    rates: Rates,
) -> None:
    """One gradient step for each of `turns`, in place. Each condition moves at its `pace`.

    If `live` has rows, it gives each strength's pace instead.
    """
    work = np.zeros((2, strengths.shape[1]), np.float32)
    actions = (interface.layout.allowed, len(interface.actions))
    rows = (strengths, live, critic, pace)
    _improve(trace.frames, trace.note_bounds, trace.notes, turns, appraisal, rows, actions, rates, work)


@fast_kernel
def _improve(
    frames: Floats,
    bounds: Ints,
    notes: Array,
    turns: Ints,
    appraisal: Appraisal,
    rows: tuple[Array, Array, Array, Array],
    actions: tuple[int, int],
    rates: Rates,
    work: Array,
) -> None:
    (strengths, live, critic, pace), (allowed, count) = rows, actions
    scores, gradient, width = work[0], work[1], strengths.shape[1]
    sparse = len(live) > 0
    for turn in turns:
        first, end, taken = bounds[turn], bounds[turn + 1], int(frames[turn, ACTION])
        add_up(strengths, notes, first, end, scores)
        top = np.float32(-1e30)
        for action in range(count):
            scores[action] = scores[action] if frames[turn, allowed + action] else -1e30
            top = max(top, scores[action])
        total = mean_score = np.float32(0)
        for action in range(count):
            scores[action] = max(scores[action] - top, np.float32(-30))
            gradient[action] = math.exp(scores[action])
            total += gradient[action]
            mean_score += gradient[action] * scores[action]
        ratio, advantage = gradient[taken] / total / frames[turn, CHANCE], appraisal.advantages[turn]
        clipped = ratio > 1 + rates.clip if advantage > 0 else ratio < 1 - rates.clip
        push = 0.0 if clipped else advantage * min(ratio, 2.0)
        for action in range(count):
            spread = rates.entropy * (scores[action] - mean_score / total)
            gradient[action] = rates.strengths * (
                push * (action == taken) - gradient[action] / total * (push + spread)
            )
        error = np.float32(rates.critic * (appraisal.returns[turn] - _value(critic, notes, first, end)))
        for note in range(first, end):
            condition = np.uint32(notes[np.uint64(note)])
            critic[condition] += pace[condition] * error
        for block in range(0, width, 4):
            for note in range(first, end):
                condition = np.uint32(notes[np.uint64(note)])
                if not sparse:
                    add_four(strengths, condition * width + block, gradient, block, pace[condition])
                    continue
                for action in range(block, block + 4):
                    cell = np.uint64(action)
                    strengths[condition, cell] += live[condition, cell] * gradient[cell]
