"""How the thesis's pools act: by average strength, or by average matching degree.

All arithmetic is on integers that fit 64 bits, and `//` rounds down, so that the order of the rules
does not matter and exports act exactly the same. A rule's parts are its distinct tests.

1. A rule's strength is its entry in `whole_strengths`, from 1 to UNIT.
2. Its degree is `UNIT * parts that hold // parts`, or 0 if it has no parts. But
   - "complete" gives 0 unless every part holds;
   - "complete-past" gives 0 unless every part with a lag holds, and counts only the others;
   - "average" gives UNIT if every part holds, as in a rule with none, and else 0.
3. Its merit is its degree or, for "weighted", `degree * strength // UNIT`.
4. Over the n rules of an action, `mean = sum(merit) // n` and
   `deviation = isqrt(sum((merit - mean) ** 2) // n)`. The threshold is
   `mean + deviation * spread_in_thousandths(pool) // 1000`, or 0 for "average". If no merit is above
   it, it is lowered to `max(merit) - 1`.
5. The action scores `sum(degree * strength) // count` over its rules whose merit is above the
   threshold, or 0 if it has no rules.
6. The allowed action with the highest score acts, the lowest on a tie. If that score is 0, nothing
   matched, and the agent idles.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.engine.controller import Controller, shared_values
from gnpkit.engine.episode import Jobs, run_episodes
from gnpkit.engine.jit import call_world, count_ones, helper, inline, kernel
from gnpkit.engine.streams import MASK, draw_below, scramble
from gnpkit.engine.turn import (
    MEMORY,
    NO_CHOICE,
    STREAM,
    TURNS,
    Scene,
    act_alone,
    decide,
    implements,
    is_allowed,
    step_start,
)
from gnpkit.judgments import Judgment, Test
from gnpkit.rules.index import Index, build_index, match
from gnpkit.rules.pool import Pool
from gnpkit.worlds.interface import Interface

UNIT = 65536
_MEMO_ROWS = 1024
_PRECISION = 44  # bits enough for a product with a reciprocal to equal the quotient


class MatchingTables(NamedTuple):
    """The notes are the tests that held, numbered as in `pool_tests`. After a decision the scratch space
    holds each action's score, then each action's threshold, then each rule's degree, the rules being
    in the order of `by_action`. `verdict` reads them out.

    Agents often come back to a situation, so while episodes play, the scratch space ends with a memo from
    the tests that hold to the scores. Then only the scores are sure to be up to date."""

    tests: Index
    places: Ints  # of each test's bit; see `_places`
    parts: Ints  # [word, rule]: a bit for each of the rule's tests
    required: Ints  # for each word, the tests that rule a rule out by failing
    counted: Ints  # for each word, the tests that count toward a degree
    reciprocals: Ints  # of each rule's number of counted parts
    strengths: Ints
    class_bounds: Ints  # where each action's rules begin, and where the last end
    spread: int
    averaging: bool
    weighted: bool
    scorer: int = 0  # if not 0, the address of a function that may replace the actions' scores
    # Two other readings of the thesis, which only experiments try:
    random_ties: bool = False
    random_idling: bool = False

    def play(self) -> Callable[..., None]:
        return _play

    def act(self) -> Callable[..., int]:
        return _act


class Verdict(NamedTuple):
    scores: Ints
    counted: Ints  # the places of the rules whose merit was above their action's threshold
    degrees: Ints  # of those rules


def whole_strengths(strengths: Sequence[float] | Floats) -> Ints:
    """Strengths as shares of the highest. If any is negative, all are first shifted to start at 0."""
    shifted = np.asarray(strengths, np.float64)
    shifted = shifted - shifted.min(initial=0.0)
    highest = shifted.max(initial=0.0)
    shares = shifted / highest if highest else np.ones(len(shifted))
    return np.maximum(np.rint(shares * UNIT), 1).astype(np.int64)


def spread_in_thousandths(pool: Pool) -> int:
    return round(pool.threshold_spread * 1000)


def pool_tests(pool: Pool) -> list[Test]:
    return list(dict.fromkeys(test for rule in pool.rules for test in rule.condition))


def by_action(pool: Pool) -> Ints:
    return np.argsort([rule.action for rule in pool.rules], kind="stable")


def verdict(tables: MatchingTables, order: Ints, scratch: Ints) -> Verdict:
    """Read the scratch space that a decision left. `order` is `by_action` of its pool."""
    sizes, rules = np.diff(tables.class_bounds), len(order)
    scores, thresholds = scratch[: 2 * len(sizes)].reshape(2, -1).copy()
    degrees = scratch[2 * len(sizes) :][:rules]
    merits = degrees * tables.strengths // UNIT if tables.weighted else degrees
    counted = np.flatnonzero(merits > np.repeat(np.maximum(thresholds, 0), sizes))
    return Verdict(scores, order[counted], degrees[counted])


class RuleArrays(NamedTuple):
    """Rules in bulk: rule `owners[i]` has the part `tests[parts[i]]`."""

    tests: Sequence[Test]
    owners: Ints
    parts: Ints
    actions: Ints
    strengths: Floats


def matching_controller(pool: Pool, interface: Interface) -> Controller:
    numbers: dict[Test, int] = {}
    parts = [numbers.setdefault(test, len(numbers)) for rule in pool.rules for test in rule.condition]
    arrays = RuleArrays(
        list(numbers),
        np.repeat(np.arange(pool.size), [len(rule.condition) for rule in pool.rules]),
        np.array(parts, np.int64),
        np.array([rule.action for rule in pool.rules], np.int64),
        np.array([rule.strength for rule in pool.rules], np.float64),
    )
    return bulk_controller(arrays, pool, interface)


def _places(tests: Sequence[Test]) -> Ints:
    """Words come in pairs. Tests at the same place in the two of a pair never hold together, so that one
    count of bits serves both."""
    places: list[int] = []
    single: dict[tuple[int, Judgment], int] = {}
    taken = 0
    for number, (lag, judgment, results) in enumerate(tests):
        other = single.pop((lag, judgment), None)
        if other is not None and set(results).isdisjoint(tests[other].results):
            places.append(places[other] + 64)
        else:
            places.append(taken // 64 * 128 + taken % 64)
            single[lag, judgment], taken = number, taken + 1
    return np.array(places, np.int64)


def bulk_controller(rules: RuleArrays, manner: Pool, interface: Interface) -> Controller:
    """These rules, acting as the pool `manner` would if they were its own."""
    places, count, actions = _places(rules.tests), len(rules.actions), len(interface.actions)
    words = 2 * (int(places.max(initial=0)) // 128 + 1)
    parts = np.zeros((words, count), np.int64)
    _set_bits(parts, rules.owners, rules.parts, places)
    past = np.zeros(words * 64, bool)
    past[places] = [test.lag > 0 for test in rules.tests]
    required = np.full(words, -(manner.matching in ("average", "complete")), np.int64)
    counted = np.full(words, -1, np.int64)
    if manner.matching == "complete-past":
        required = np.packbits(past, bitorder="little").view(np.int64)
        counted = ~required
    sizes = np.bitwise_count((parts & counted[:, None]).view(np.uint64)).sum(axis=0, dtype=np.int64)
    order = np.argsort(rules.actions.astype(np.int16), kind="stable")
    index = build_index([(test,) for test in rules.tests], interface)
    tables = MatchingTables(
        index,
        places,
        parts.take(order, axis=1),
        required,
        counted,
        ((UNIT << _PRECISION) // np.maximum(sizes, 1) + 1)[order],
        whole_strengths(rules.strengths)[order],
        np.searchsorted(rules.actions[order], np.arange(actions + 1)),
        spread_in_thousandths(manner),
        manner.matching == "average",
        manner.matching == "weighted",
    )
    return Controller(
        tables,
        shared_values(interface),
        most_notes=len(rules.tests),
        depth=1 + max((test.lag for test in rules.tests), default=0),
        scratch=2 * actions + count + words + len(index.columns) + _MEMO_ROWS * (1 + words + actions) + 1,
    )


@kernel
def _set_bits(words: Ints, owners: Ints, parts: Ints, places: Ints) -> None:
    for part in range(len(parts)):
        place = places[parts[part]]
        words[place >> 6, owners[part]] |= 1 << (place & 63)


@inline
def _times(first: int, second: int) -> int:
    """The product of two numbers of 32 bits, for which vector units have an instruction."""
    return int(np.int64(np.uint64(np.uint32(first)) * np.uint64(np.uint32(second))))


@inline
def _divided(tally: int, reciprocal: int) -> int:
    """Without a sign, for which vector units have a shift."""
    return int(np.int64(np.uint64(tally & MASK) * np.uint64(reciprocal) >> np.uint64(_PRECISION)))


@helper
def _find_degrees(tables: MatchingTables, holding: Ints, degrees: Ints) -> None:
    reciprocals = tables.reciprocals
    for word in range(0, len(holding), 2):
        first, second = tables.parts[word], tables.parts[word + 1]
        in_first, in_second = (
            holding[word] & tables.counted[word],
            holding[word + 1] & tables.counted[word + 1],
        )
        last = word + 2 == len(holding)
        for rule in range(len(degrees)):
            tally = count_ones(first[rule] & in_first | second[rule] & in_second)
            tally += degrees[rule] if word else 0
            degrees[rule] = _divided(tally, reciprocals[rule]) if last else tally
    for rule in range(len(degrees) if tables.averaging else 0):
        degrees[rule] = UNIT
    for word in range(len(holding)):
        parts, failing = tables.parts[word], ~holding[word] & tables.required[word]
        for rule in range(len(degrees) if failing else 0):
            degrees[rule] = 0 if parts[rule] & failing else degrees[rule]


@inline
def _merit(degree: int, strength: int, weighted: bool) -> int:
    return _times(degree, strength) >> 16 if weighted else degree


@inline
def _sum_above(threshold: int, degrees: Ints, strengths: Ints, weighted: bool) -> tuple[int, int]:
    total = count = 0
    for rule in range(len(degrees)):
        above = (threshold - _merit(degrees[rule], strengths[rule], weighted)) >> 63  # all bits, or none
        total, count = total + (_times(degrees[rule], strengths[rule]) & above), count - above
    return total, count


@helper
def _score_class(tables: MatchingTables, degrees: Ints, strengths: Ints) -> tuple[int, int]:
    """An action's score and threshold."""
    rules, weighted, total, squares = len(degrees), tables.weighted, 0, 0
    if not rules:
        return 0, 0
    for rule in range(rules):
        merit = _merit(degrees[rule], strengths[rule], weighted)
        total, squares = total + merit, squares + _times(merit, merit)
    mean = total // rules
    deviation = int(math.sqrt((squares - 2 * mean * total + rules * mean * mean) // rules))
    threshold = 0 if tables.averaging else mean + deviation * tables.spread // 1000
    total, count = _sum_above(threshold, degrees, strengths, weighted)
    if not count:
        threshold = -1
        for rule in range(rules):
            threshold = max(threshold, _merit(degrees[rule], strengths[rule], weighted) - 1)
        total, count = _sum_above(threshold, degrees, strengths, weighted)
    return total // count, threshold


@implements(decide, MatchingTables)
def _classify(
    tables: MatchingTables, scene: Scene, individual: int, agent: int, noted: int
) -> tuple[int, int]:
    scratch, actions = scene.scratch, scene.actions
    degrees_end = 2 * actions + len(tables.strengths)
    degrees, holding = scratch[2 * actions : degrees_end], scratch[degrees_end:][: len(tables.required)]
    first, age = step_start(scene, agent, 0), scene.memory[agent * MEMORY + TURNS]
    rows = scratch[degrees_end + len(holding) :]
    end = match(tables.tests, scene.history, first, scene.features + 1, age, rows, scene.notes, noted)
    for word in range(len(holding)):
        holding[word] = 0
    for note in range(noted, end):
        place = tables.places[scene.notes[note]]
        holding[place >> 6] |= 1 << (place & 63)
    memo = rows[len(tables.tests.columns) :]
    memo = memo[_memo_row(memo, holding, actions) :]
    if not (scratch[-1] and memo[0]):
        _find_degrees(tables, holding, degrees)
        for action in range(actions):
            begin, stop = tables.class_bounds[action], tables.class_bounds[action + 1]
            score, threshold = _score_class(tables, degrees[begin:stop], tables.strengths[begin:stop])
            scratch[action], scratch[actions + action] = score, threshold
        if tables.scorer:
            call_world(tables.scorer, 0, 0)
        for action in range(actions):
            memo[0], memo[1 + action] = 1, scratch[action]
    for action in range(actions):
        scratch[action] = memo[1 + action]
    return _best_action(tables, scene, agent), end


@inline
def _memo_row(memo: Ints, holding: Ints, actions: int) -> int:
    """Where the row for these tests begins: whether it is filled in, the actions' scores, and the tests."""
    width, code = 1 + actions + len(holding), 0
    for word in holding:
        code = scramble(scramble(code + word) + (word >> 32))
    row = code % _MEMO_ROWS * width
    for place in range(len(holding)):
        if memo[row + 1 + actions + place] != holding[place]:
            memo[row], memo[row + 1 + actions + place] = 0, holding[place]
    return row


@inline
def _best_action(tables: MatchingTables, scene: Scene, agent: int) -> int:
    best, highest, equals = NO_CHOICE, 0, 0
    for action in range(scene.actions):
        score = scene.scratch[action] if is_allowed(scene, action) else -1
        if score > highest:
            best, highest, equals = action, score, 1
        elif score == highest and (tables.random_ties if score else tables.random_idling):
            equals += 1
            best = action if draw_below(scene.memory, agent * MEMORY + STREAM, equals) == 0 else best
    return best


@kernel
def _play(tables: MatchingTables, scene: Scene, jobs: Jobs, turns: int) -> None:
    scene.scratch[-1] = 1  # use the memo
    run_episodes(tables, scene, jobs, turns)


@kernel
def _act(tables: MatchingTables, scene: Scene, seed: int) -> int:
    return act_alone(tables, scene, seed)
