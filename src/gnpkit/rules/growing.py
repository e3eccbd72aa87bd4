"""Proposing conditions: a known one, narrowed by the test that explains most of what is still unexplained."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gnpkit.arrays import Array, Ints
from gnpkit.engine.jit import fast_kernel, inline, lowest_one
from gnpkit.engine.vectors import add_four
from gnpkit.judgments import ABOVE, SWITCH, Condition, Test
from gnpkit.rules.questions import Question, Questions
from gnpkit.rules.samples import Samples

MOST_TESTS = 6
MOST_TO_COMBINE = 8  # of a category with more values, a test names just one
FIRST, LAST, INSIDE = range(3)


class Proposal(NamedTuple):
    gain: float
    condition: Condition
    action: int


class Slopes(NamedTuple):
    """[sample, action], float32: how an objective changes with a sample's score for an action."""

    gradient: Array
    curvature: Array
    damping: float  # added to any sum of curvatures, so that a few samples cannot make a case


def narrowed(condition: Condition, test: Test) -> Condition | None:
    """The condition with one more test, merged with any that this makes redundant; None if it cannot hold."""
    kept = []
    for old in condition:
        if old.lag != test.lag or old.judgment[:3] != test.judgment[:3]:
            kept.append(old)
        elif old.judgment == test.judgment:
            test = test._replace(results=tuple(result for result in test.results if result in old.results))
        elif test.judgment.form == ABOVE and old.results == test.results:
            test = max(old, test) if test.results == (1,) else min(old, test)
        else:
            kept.append(old)
    return tuple(sorted([*kept, test])) if test.results else None


def propose(
    samples: Samples,
    questions: Questions,
    parents: Sequence[Condition],
    adjustable: Array,
    slopes: Slopes,
    count: int,
    each: int,
) -> list[Proposal]:
    """The `count` best narrowings, at most `each` of one parent and action.

    Where `adjustable[parent, action]`, the parent has a strength of its own to make up for the change.
    """
    width, forms = (
        slopes.gradient.shape[1],
        np.array([q.judgment.form for q in questions.questions], np.int64),
    )
    gains = np.zeros((len(parents), width, len(forms)), np.float32)
    splits = np.zeros((*gains.shape, 3), np.int16)
    both = np.hstack([slopes.gradient, slopes.curvature]).astype(np.float32)
    sums = np.zeros((questions.bounds[-1], 2 * width), np.float32)
    coded = (questions.answers, questions.bounds, forms)
    _best_splits(samples.where(parents), coded, both, adjustable, slopes.damping, sums, gains, splits)
    # Of two that explain about as much, the shorter rule and the one about the present read better.
    gains *= np.array([_appeal(question) for question in questions.questions])
    gains *= np.array([0.95 ** len(parent) for parent in parents])[:, None, None]
    if each < len(forms):
        gains[gains < np.partition(gains, -each, axis=2)[:, :, -each, None]] = 0
    proposals = []
    places = np.flatnonzero(gains)
    for place in places[np.argsort(-gains.flat[places], kind="stable")[:count]].tolist():
        parent, action, question = np.unravel_index(place, gains.shape)
        test = questions.questions[question].test(*splits[parent, action, question].tolist())
        condition = narrowed(parents[parent], test)
        if condition is not None and len(condition) <= MOST_TESTS:
            proposals.append(Proposal(float(gains.flat[place]), condition, int(action)))
    return proposals


def _appeal(question: Question) -> float:
    # A real number's past mostly repeats its present.
    fading = 0.5 if question.judgment.form == ABOVE else 0.9
    return fading**question.lag * 0.9 ** len(question.judgment.features)


@inline
def _gain(
    gradient: float, curvature: float, whole: tuple[float, float], damping: float, adjustable: bool
) -> float:
    gain = gradient * gradient / (curvature + damping)
    if adjustable:
        rest, unsplit = whole[0] - gradient, whole[0] * whole[0] / (whole[1] + damping)
        gain += rest * rest / (max(whole[1] - curvature, 0.0) + damping) - unsplit
        return gain * (1.0 if 2 * curvature <= whole[1] else 0.999)  # either side would do: take the smaller
    return gain


@fast_kernel
def _best_splits(
    sets: Array,
    coded: tuple[Array, Ints, Ints],
    slopes: Array,
    adjustable: Array,
    damping: float,
    sums: Array,
    gains: Array,
    splits: Array,
) -> None:
    answers, bounds, forms = coded
    width, one = gains.shape[1], np.float32(1)
    for parent in range(len(sets)):
        for code in range(len(sums)):
            for column in range(2 * width):
                sums[code, column] = 0
        for word in range(sets.shape[1]):
            bits = sets[parent, word]
            while bits:
                sample = 64 * word + np.int64(lowest_one(bits))
                bits &= bits - np.uint64(1)
                for block in range(0, 2 * width, 8):
                    source = 2 * width * sample + block
                    for question in range(len(forms)):
                        target = 2 * width * np.int64(answers[np.uint64(sample), question]) + block
                        add_four(sums, target, slopes, source, one)
                        add_four(sums, target + 4, slopes, source + 4, one)
        for action in range(width):
            for question in range(len(forms)):
                start, missing = bounds[question], bounds[question + 1] - 1
                known_gradient = known_curvature = 0.0
                for code in range(start, missing):
                    known_gradient += sums[code, action]
                    known_curvature += sums[code, width + action]
                whole = (
                    known_gradient + sums[missing, action],
                    known_curvature + sums[missing, width + action],
                )
                few = missing - start <= MOST_TO_COMBINE
                gradient = curvature = 0.0
                for last in range(start, missing - (forms[question] == ABOVE)):
                    for first in range(start if few and forms[question] == SWITCH else last, last + 1):
                        if forms[question] != ABOVE:
                            gradient = sums[first, action] if first < last else 0.0
                            curvature = sums[first, width + action] if first < last else 0.0
                        gradient += sums[last, action]
                        curvature += sums[last, width + action]
                        if not 0 < curvature < known_curvature * 0.9999:
                            continue
                        for inside in range(0 if few or forms[question] != SWITCH else 1, 2):
                            side_gradient = gradient if inside else known_gradient - gradient
                            side_curvature = curvature if inside else known_curvature - curvature
                            gain = _gain(
                                side_gradient, side_curvature, whole, damping, adjustable[parent, action]
                            )
                            gain *= 1.0 if first == last else 0.9
                            if gain > gains[parent, action, question]:
                                gains[parent, action, question] = gain
                                splits[parent, action, question, FIRST] = first - start
                                splits[parent, action, question, LAST] = last - start
                                splits[parent, action, question, INSIDE] = inside
