"""Finding the conditions that hold, by an AND of bitsets.

A column is one quantity at one lag: a category, or a weighted sum cut into intervals by every
threshold that is asked of it. Each of its values has a row of bits, one for each condition that
the value does not rule out. One more row serves while the lag reaches back before the episode.
"""

from collections.abc import Sequence
from math import inf, nextafter
from typing import Any, NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats
from gnpkit.engine.jit import inline, lowest_one
from gnpkit.judgments import (
    ABOVE,
    EQUALS,
    JUDGMENT_FIELDS,
    SWITCH,
    Condition,
    Judgment,
    Test,
    judgment_record,
    measure,
)
from gnpkit.worlds.interface import Interface

COLUMN = np.dtype(
    [*JUDGMENT_FIELDS, ("lag", "i4"), ("first_row", "i4"), ("values", "i4"), ("first_cut", "i4")]
)


class Index(NamedTuple):
    columns: Array
    cuts: Floats
    bits: Array  # uint64 [row, word]; row 0 has a bit for every condition


def build_index(conditions: Sequence[Condition], interface: Interface) -> Index:
    users: dict[Test, list[int]] = {}
    for number, condition in enumerate(conditions):
        for test in condition:
            users.setdefault(test, []).append(number)
    columns: dict[tuple[int, Judgment], list[Test]] = {}
    for test in users:
        form, features, weights, _ = test.judgment
        is_category = form != ABOVE and bool(interface.remembered[features[0]].values)
        quantity = Judgment(SWITCH if is_category else ABOVE, features, weights)
        columns.setdefault((test.lag, quantity), []).append(test)

    words = 4 * (len(conditions) // 256 + 1)  # whole vector registers
    blocks = [_bitset(range(len(conditions)), words)[None]]
    records: list[tuple[Any, ...]] = []
    all_cuts: list[float] = []
    rows = 1
    for (lag, quantity), tests in columns.items():
        cuts = _cuts(tests) if quantity.form == ABOVE else []
        # A value from each interval decides for all of it, since an interval includes its upper end.
        samples = np.array([*cuts, inf]) if cuts else np.arange(interface.result_count(quantity))
        block = np.repeat(blocks[0], len(samples) + 1, axis=0)
        for test in tests:
            fails = np.append(~passes(test, samples), True)
            block[fails] &= ~_bitset(users[test], words)
        records.append((*judgment_record(quantity), lag, rows, len(samples), len(all_cuts)))
        blocks.append(block)
        all_cuts += cuts
        rows += len(block)
    return Index(np.array(records, COLUMN), np.array(all_cuts, np.float64), np.concatenate(blocks))


def passes(test: Test, quantities: Array) -> Array:
    """Whether the test holds for each value of the category or weighted sum that it asks about."""
    form, _, _, threshold = test.judgment
    if form == SWITCH:
        accepted = np.zeros(max(*test.results, int(quantities.max(initial=0))) + 1, bool)
        accepted[list(test.results)] = True
        return accepted[quantities.astype(np.intp)]
    results = quantities > threshold if form == ABOVE else quantities == threshold
    return np.where(results, 1 in test.results, 0 in test.results)


def _cuts(tests: list[Test]) -> list[float]:
    cuts = {test.judgment.threshold for test in tests}
    below = {nextafter(test.judgment.threshold, -inf) for test in tests if test.judgment.form == EQUALS}
    return sorted(cuts | below)


def _bitset(numbers: Sequence[int], words: int) -> Array:
    flags = np.zeros(words * 64, bool)
    flags[numbers] = True
    return np.packbits(flags, bitorder="little").view(np.uint64)


@inline
def column_value(column: Any, cuts: Floats, history: Floats, first: int) -> int:
    """The category, or how many of the column's cuts lie below its sum."""
    if column.form == SWITCH:
        return int(history[first + column.features[0]])
    quantity, low, count = measure(column, history, first), 0, column.values
    while count > 1:
        half = count >> 1
        low += half if quantity > cuts[np.uint64(column.first_cut + low + half - 1)] else 0
        count -= half
    return low


@inline
def match(
    index: Index, history: Floats, first: int, width: int, age: int, rows: Array, found: Array, end: int
) -> int:
    """Append the conditions that hold to `found[:end]`, and return its new end.

    The present begins at `history[first]`, each earlier step `width` further on, and `age` earlier
    steps exist. `rows` is scratch space with room for each column.
    """
    bits, columns = index.bits, len(index.columns)
    for number in range(columns):
        column = index.columns[number]
        value = column.values
        if column.lag <= age:
            value = column_value(column, index.cuts, history, first + column.lag * width)
        rows[number] = column.first_row + value
    for block in range(bits.shape[1] >> 2):
        word = 4 * block
        a, b, c, d = bits[0, word], bits[0, word + 1], bits[0, word + 2], bits[0, word + 3]
        for number in range(columns):
            row = np.uint64(rows[number])
            a &= bits[row, word]
            b &= bits[row, word + 1]
            c &= bits[row, word + 2]
            d &= bits[row, word + 3]
        end = _list_ones(a, word * 64, found, end)
        end = _list_ones(b, word * 64 + 64, found, end)
        end = _list_ones(c, word * 64 + 128, found, end)
        end = _list_ones(d, word * 64 + 192, found, end)
    return end


@inline
def _list_ones(word: Any, offset: int, found: Array, end: int) -> int:
    while word:
        found[np.uint64(end)] = offset + np.int64(lowest_one(word))
        word &= word - np.uint64(1)
        end += 1
    return end
