"""Rules as CSV, to edit in a spreadsheet and load back.

All that is not a rule, such as the world's names and the guards, is packed into the header row,
since that is the one row that survives sorting, filtering and deleting.
"""

import base64
import csv
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from math import isfinite

from gnpkit import limits
from gnpkit.baselines.table import Row, Table
from gnpkit.errors import InputError
from gnpkit.judgments import Condition, Test
from gnpkit.policy.checks import check_policy
from gnpkit.policy.file import parse_policy, policy_text
from gnpkit.policy.parsing import Parser
from gnpkit.policy.policy import Policy
from gnpkit.policy.words import Words, number
from gnpkit.regions import region_of
from gnpkit.rules.pool import MAX_STRENGTH, Pool, Rule
from gnpkit.worlds.interface import Interface

COLUMNS = ("condition", "action", "strength")
_LABEL = "gnpkit needs this cell "
_AUTOCORRECTED = {"\u2013": "-", "\u2212": "-", "\u201c": '"', "\u201d": '"', "\u2264": "<=", "\u2265": ">="}
_CELL_LENGTH = 30_000  # a spreadsheet's cell holds 32,767 characters


def sheet_text(policy: Policy) -> str:
    program, words = policy.program, Words(policy.interface)
    if isinstance(program, Table):
        empty: Pool | Table = replace(program, rows=())
        rules = [Rule(program.condition(row), *value) for row in program.rows for value in enumerate(row[1])]
    else:
        assert isinstance(program, Pool)
        empty, rules = replace(program, rules=()), list(program.rules)
    packed = base64.b32encode(zlib.compress(policy_text(replace(policy, program=empty)).encode(), 9)).decode()
    cells = [_LABEL + packed[first : first + _CELL_LENGTH] for first in range(0, len(packed), _CELL_LENGTH)]
    merged, file = isinstance(program, Pool) and program.matching == "sum", io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*COLUMNS, *cells])
    for condition, action, strength in rules:
        # "if" and "do" keep a spreadsheet from taking a name for a formula, a number or a date.
        premise = f"if {words.condition(condition, merged)}" if condition else "always"
        writer.writerow([premise, f"do {words.actions[action]}", number(strength), *[""] * len(cells)])
    text = file.getvalue()
    return text if text.isascii() else "\ufeff" + text  # without the mark, Excel does not assume UTF-8


def parse_sheet(text: str, name: str) -> Policy:
    rows = _rows(text, name)
    line, header = next(rows)
    header = [cell.lower() for cell in header]
    policy = _unpacked([cell.removeprefix(_LABEL) for cell in header if cell.startswith(_LABEL)], name)
    for column in COLUMNS:
        if header.count(column) != 1:
            raise InputError(f"{name}, line {line}: the header needs exactly one column named {column!r}")
    places, parser, rules = [header.index(column) for column in COLUMNS], Parser(policy.interface), {}
    condition_of, action_of, program = cache(parser.condition), cache(parser.action), policy.program
    limit = MAX_STRENGTH if isinstance(program, Pool) and program.matching == "sum" else 1e300
    names = str((policy.interface.features, policy.interface.actions))
    plain = str.maketrans({mark: typed for mark, typed in _AUTOCORRECTED.items() if mark not in names})
    for line, row in rows:
        cells = [row[place].translate(plain) if place < len(row) else "" for place in places]
        try:
            if any(
                cell and not heading for cell, heading in zip(row, header + [""] * len(row), strict=False)
            ):
                raise InputError("a cell has no heading; if a comma split a value, put it in quotes")
            if any(cell and heading.startswith(_LABEL) for cell, heading in zip(row, header, strict=False)):
                raise InputError("there is a value in gnpkit's own column; give notes a column of their own")
            if any(cells) and not all(cells):
                raise InputError(f"the {COLUMNS[cells.index('')]} is missing")
            if any(cells) and [cell.lower() for cell in cells] != list(COLUMNS):
                rules[line] = Rule(condition_of(cells[0]), action_of(cells[1]), _strength(cells[2], limit))
        except InputError as error:
            raise InputError(f"{name}, line {line}: {error}") from None
    if isinstance(program, Table):
        policy = replace(policy, program=_table(program, rules, policy.interface, name))
    elif isinstance(program, Pool):
        policy = replace(policy, program=replace(program, rules=tuple(rules.values())))
    check_policy(policy)
    return policy


def _rows(text: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line, from the header on."""
    header = re.search(rf"(?mi)^[^\n]*?([,;\t|])[ \"]*{_LABEL}|^[^\n]*{_LABEL}[\w=]+[ \"]*([,;\t|])", text)
    if header is None:
        raise InputError(
            f"{name} lacks the header cell that starts {_LABEL.strip()!r}, which holds the world's names; "
            "export the policy to CSV again, and paste these rules under that header"
        )
    above = text.count("\n", 0, header.start())
    if max(text.rstrip().count(end, header.start()) for end in "\r\n") > limits.RULES:
        raise InputError(f"{name} has more rules than the limit of {limits.RULES:,}")
    file = io.StringIO(text[header.start() :], newline="")
    reader = csv.reader(file, delimiter=header[1] or header[2], skipinitialspace=True)
    try:
        for row in reader:
            yield above + reader.line_num, [cell.replace("\xa0", " ").strip() for cell in row]
    except csv.Error as error:
        raise InputError(f"{name}, line {above + reader.line_num}: {error}") from None


def _unpacked(parts: list[str], name: str) -> Policy:
    try:
        packed = base64.b32decode("".join(parts), casefold=True)
        text = zlib.decompressobj().decompress(packed, limits.POLICY_FILE_BYTES).decode()
        return parse_policy(text, "its header")
    except (ValueError, zlib.error) as error:
        raise InputError(f"{name}: the header cell that gnpkit needs was changed or cut ({error})") from None


def _strength(cell: str, limit: float) -> float:
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) and limit > MAX_STRENGTH:
        raise InputError(
            f"the strength {cell!r} is ambiguous; write it with a decimal point or without a comma"
        )
    try:
        strength = float(cell.replace(",", "."))
    except ValueError:
        raise InputError(f"the strength {cell!r} is not a number") from None
    if not (isfinite(strength) and abs(strength) <= limit):
        raise InputError(f"the strength {cell} is beyond ±{limit:g}")
    return strength


def _table(table: Table, rules: dict[int, Rule], interface: Interface, name: str) -> Table:
    rows: dict[tuple[int, ...], dict[int, float]] = {}
    situation = cache(lambda condition: _situation(table, condition, interface))
    for line, (condition, action, value) in rules.items():
        if (results := situation(condition)) is None:
            raise InputError(f"{name}, line {line}: a table's row needs one answer to each of its judgments")
        rows.setdefault(results, {})[action] = value
    actions = range(len(interface.actions))
    for line, rule in rules.items():
        if len(rows[situation(rule.condition) or ()]) < len(actions):
            raise InputError(
                f"{name}, line {line}: a table needs a line for each action under this condition"
            )
    return replace(table, rows=tuple(Row(key, tuple(row[a] for a in actions)) for key, row in rows.items()))


def _situation(table: Table, condition: Condition, interface: Interface) -> tuple[int, ...] | None:
    results = []
    for judgment in table.judgments:
        related = [test for test in condition if test.judgment.features == judgment.features]
        possible = [
            result
            for result in range(interface.result_count(judgment))
            if all(region_of([*related, Test(0, judgment, (result,))], interface).values())
        ]
        if len(possible) != 1:
            return None
        results += possible
    whole = table.condition(Row(tuple(results), ()))
    return tuple(results) if region_of(whole, interface) == region_of(condition, interface) else None
