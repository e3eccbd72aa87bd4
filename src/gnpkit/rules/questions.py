"""The questions that a new test may ask of some samples, with every sample's answer coded as a number."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gnpkit.arrays import Array
from gnpkit.judgments import ABOVE, EQUALS, SWITCH, Condition, Judgment, Test
from gnpkit.rounding import rounded, weighted_sum
from gnpkit.rules.samples import Samples

MOST_QUESTIONS = 96
MOST_CODES = 8192
FEW_VALUES = 12  # a number with no more distinct whole values may be a category's code
CUTS = 15
SUMS = 16


class Question(NamedTuple):
    """For SWITCH a code is the category, for EQUALS the place in `cuts`, for ABOVE the cuts below."""

    lag: int
    judgment: Judgment
    cuts: tuple[float, ...]
    codes: int

    def test(self, first: int, last: int, inside: bool) -> Test:
        """That the code is, or is not, `first` or `last`; for ABOVE, that it is at most `last`."""
        if self.judgment.form == SWITCH:
            results = tuple(code for code in range(self.codes) if (code in (first, last)) == inside)
            return Test(self.lag, self.judgment, results)
        if self.judgment.form == EQUALS and self.codes == 2 and not inside:
            last, inside = 1 - last, True
        judgment = self.judgment._replace(threshold=self.cuts[last])
        return Test(self.lag, judgment, (int(inside == (judgment.form == EQUALS)),))


class Questions(NamedTuple):
    questions: list[Question]
    answers: Array  # uint16 [sample, question]: the code, after those of earlier questions
    bounds: Array  # where each question's codes begin; the one before the next's means "no such step"


def ask(samples: Samples, sums: Iterable[Judgment], random: np.random.Generator) -> Questions:
    """About every feature at every lag, or as many as there is room for, and about the weighted `sums`."""
    features = samples.interface.remembered
    wanted = [(0, judgment) for judgment in dict.fromkeys(sums)]
    for lag in range(samples.order):
        varying = np.flatnonzero(np.ptp(samples.steps[lag][: len(features) - (lag == 0)], axis=1))
        room = (MOST_QUESTIONS - len(wanted)) // (1 if lag == samples.order - 1 else 2 if lag else 1.3)
        for feature in sorted(random.permutation(varying)[: int(room)].tolist()):
            wanted.append((lag, Judgment(SWITCH if features[feature].values else ABOVE, (feature,))))
    questions, columns, bounds = [], [], [0]
    for lag, judgment in wanted:
        question, codes = _coded(samples, lag, judgment, random)
        if question.codes > 1 and bounds[-1] + question.codes < MOST_CODES:
            questions.append(question)
            columns.append(
                (np.where(samples.exists[lag], codes, question.codes) + bounds[-1]).astype(np.uint16)
            )
            bounds.append(bounds[-1] + question.codes + 1)
    answers = np.array(columns, np.uint16).reshape(len(columns), samples.count).T.copy()
    return Questions(questions, answers, np.array(bounds, np.int64))


def _coded(
    samples: Samples, lag: int, judgment: Judgment, random: np.random.Generator
) -> tuple[Question, Array]:
    values = samples.quantity(lag, judgment)
    if judgment.form == SWITCH:
        return Question(lag, judgment, (), samples.interface.result_count(judgment)), values.astype(np.int64)
    some = np.sort(values[:: len(values) // 1000 + 1])
    whole = len(judgment.features) == 1 and (some == np.rint(some)).all()
    if whole:
        distinct = np.unique(values)
        if len(distinct) <= FEW_VALUES and (len(distinct) == 2 or random.random() < 0.7):
            question = Question(lag, judgment._replace(form=EQUALS), tuple(distinct.tolist()), len(distinct))
            return question, np.searchsorted(distinct, values)
    places = (np.arange(CUTS) + random.random()) / CUTS
    resolution = 0.1 * float(some[len(some) * 3 // 4] - some[len(some) // 4] or some.std())
    found = {rounded(cut, max(resolution, whole)) for cut in some[(places * len(some)).astype(int)].tolist()}
    cuts = sorted(cut for cut in found | {0.0} if some[0] <= cut < some[-1])
    codes = np.zeros(len(values), np.uint8)
    for cut in cuts:
        codes += values > cut
    return Question(lag, judgment, tuple(cuts), len(cuts) + 1), codes.astype(np.int64)


def promising_sums(
    samples: Samples,
    wishes: Sequence[Array],
    known: Iterable[Condition],
    terms: int,
    random: np.random.Generator,
) -> list[Judgment]:
    """Weighted sums worth asking about: some in use, and some that predict a column of `wishes`."""
    stride = samples.count // 8000 + 1
    present = samples.steps[0][:-1, ::stride]
    spreads = present.std(axis=1)
    real = np.flatnonzero((samples.interface.categories == 0) & (spreads > 0))
    real = random.permutation([feature for feature in real if (present[feature] % 1).any()])[:32]
    if len(real) < 2 or terms < 2:
        return []
    used = [test.judgment._replace(threshold=0.0) for condition in known for test in condition]
    used = list(dict.fromkeys(judgment for judgment in used if len(judgment.features) > 1))
    sums = [used[place] for place in random.permutation(len(used))[: SUMS // 2]]
    standard = (present[real] - present[real].mean(axis=1, keepdims=True)) / spreads[real, None]
    targets = np.hstack([wish[::stride] for wish in wishes]).astype(np.float64)
    targets = targets[:, targets.std(axis=0) > 0]
    correlations = standard @ standard.T + 1e-3 * standard.shape[1] * np.eye(len(real))
    pulls = standard @ targets
    for _ in range(SUMS - len(sums)):
        chosen = random.permutation(len(real))[: random.integers(2, terms + 1)]
        weights = random.standard_normal(len(chosen))
        if pulls.shape[1] and random.random() < 0.75:
            pull = pulls[:, random.integers(pulls.shape[1])]
            relevance = np.abs(np.linalg.solve(correlations, pull)) * random.lognormal(0, 0.5, len(real))
            chosen = np.argsort(-relevance)[: len(chosen)]
            weights = np.linalg.solve(correlations[np.ix_(chosen, chosen)], pull[chosen])
        if weights.all():
            by_feature = dict(
                zip(real[chosen].tolist(), (weights / spreads[real[chosen]]).tolist(), strict=True)
            )
            sums.append(weighted_sum(by_feature, spreads.tolist())[0])
    return [judgment for judgment in sums if len(judgment.features) > 1]


def simple_conditions(samples: Samples, most: int, random: np.random.Generator) -> list[Condition]:
    """Conditions of one test about the present: each value of a category, and a few cuts of a number."""
    found: list[Condition] = []
    for question in ask(samples, (), random).questions:
        if question.judgment.form == ABOVE:
            cuts = len(question.cuts)
            middle = question.cuts.index(0.0) if 0.0 in question.cuts else cuts // 2
            # The rarer side, since the condition that always holds covers the rest.
            codes = dict.fromkeys((cuts // 5, middle, cuts * 4 // 5))
            found += [(question.test(code, code, 2 * code < cuts),) for code in codes]
        else:
            found += [(question.test(code, code, True),) for code in range(question.codes)]
    return [found[place] for place in sorted(random.permutation(len(found))[:most].tolist())]
