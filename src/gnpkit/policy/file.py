"""The policy file: JSON that names no code, and is checked in full before anything runs."""

import gc
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from pydantic import ValidationError
from pydantic_core import from_json, to_jsonable_python

from gnpkit import limits
from gnpkit.baselines.table import Table
from gnpkit.engine.controller import Guard
from gnpkit.errors import InputError
from gnpkit.files import PathLike, read_text
from gnpkit.graph.genome import Graph
from gnpkit.judgments import Test
from gnpkit.policy.checks import check_policy, distinct_tests
from gnpkit.policy.policy import Policy
from gnpkit.rules.pool import Matching, Pool, Rule
from gnpkit.validation import Options, check_version, first_problem
from gnpkit.worlds.base import WorldReference
from gnpkit.worlds.interface import Interface

if TYPE_CHECKING:
    from gnpkit.training.result import Result

PolicySource: TypeAlias = "Policy | Result | PathLike"

FORMAT = "gnpkit-policy"
VERSION = 1
_LONG_LISTS = {
    ("interface", "features"): "FEATURES",
    ("graph", "nodes"): "GRAPH_NODES",
    ("source_graph", "nodes"): "GRAPH_NODES",
    ("pool", "rules"): "RULES",
    ("table", "rows"): "RULES",
}


class _StoredPool(Options):
    """A rule is its tests' places in `tests`, its action and its strength."""

    matching: Matching
    samples: bool
    threshold_spread: float
    tests: tuple[Test, ...]
    rules: tuple[tuple[tuple[int, ...], int, float], ...]


class _StoredPolicy(Options):
    format: Literal["gnpkit-policy"]
    version: int
    method: str
    settings: dict[str, Any]
    world: WorldReference
    interface: Interface
    guards: tuple[Guard, ...]
    graph: Graph | None = None
    pool: _StoredPool | None = None
    table: Table | None = None
    source_graph: Graph | None = None


class _Line(str):
    """JSON that is already written."""


@contextmanager
def _no_collection() -> Iterator[None]:
    """Looking for garbage among a large pool's tuples would take longer than making them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_no_collection()
def policy_text(policy: Policy) -> str:
    program = policy.program
    document = {
        "format": FORMAT,
        "version": VERSION,
        "method": policy.method,
        "settings": policy.settings,
        "world": policy.world,
        "interface": policy.interface,
        "guards": policy.guards,
    }
    if isinstance(program, Pool):
        tests, rules = _numbered(program.rules)
        acting = {name: getattr(program, name) for name in ("matching", "samples", "threshold_spread")}
        document["pool"] = {**acting, "tests": tests, "rules": []}
    else:
        document["graph" if isinstance(program, Graph) else "table"] = program
    if policy.source_graph is not None:
        document["source_graph"] = policy.source_graph
    # Equal policies give equal text, whether a whole number came as an int or a float.
    checked = _StoredPolicy.model_validate_json(
        json.dumps(to_jsonable_python(document, fallback=_plain_number))
    )
    plain = checked.model_dump(mode="json", exclude_unset=True)
    if isinstance(program, Pool):
        plain["pool"]["rules"] = rules
    return _layout(plain, "") + "\n"


def _numbered(rules: tuple[Rule, ...]) -> tuple[list[Test], list[_Line]]:
    numbers: dict[Test, str] = {}
    objects = distinct_tests(rule.condition for rule in rules)
    number_of = {id(test): numbers.setdefault(test, str(len(numbers))) for test in objects}.__getitem__
    lines = [
        _Line(f"[[{', '.join(map(number_of, map(id, condition)))}], {int(action)}, {float(strength)}]")
        for condition, action, strength in rules
    ]
    return list(numbers), lines


def _plain_number(number: Any) -> Any:
    return number.item()


def _layout(value: Any, indent: str) -> str:
    """JSON with one rule or node on each line."""
    inner = indent + " "
    if isinstance(value, dict) and len(indent) < 2 and value:
        lines = [f"{inner}{json.dumps(name)}: {_layout(part, inner)}" for name, part in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list | dict | _Line):
        parts = value if isinstance(value[0], _Line) else map(json.dumps, value)
        return f"[\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}]"
    return json.dumps(value)


def load(path: PathLike) -> Policy:
    """Read a policy file, the policy of a run's folder, or rules that were exported to CSV."""
    file = Path(path) / "policy.json" if Path(path).is_dir() else Path(path)
    if file.suffix.lower() in (".csv", ".tsv"):
        from gnpkit.policy.export.sheet import parse_sheet

        return parse_sheet(read_text(file, limits.POLICY_FILE_BYTES), str(file))
    return parse_policy(read_text(file, limits.POLICY_FILE_BYTES), str(file))


def as_policy(source: PolicySource) -> Policy:
    if isinstance(source, str | os.PathLike):
        return load(source)
    policy = getattr(source, "policy", source)  # a Result's
    if not isinstance(policy, Policy):
        raise InputError(f"give a policy, a result or a path, not an object of type {type(source).__name__}")
    return policy


@_no_collection()
def parse_policy(text: str, name: str) -> Policy:
    try:
        stored = _StoredPolicy.model_validate(_document(text, name))
    except ValidationError as error:
        raise InputError(f"{name} is damaged: {first_problem(error, 'field')}") from None
    try:
        programs = [
            program for program in (stored.graph, stored.pool and _pool(stored.pool), stored.table) if program
        ]
        if len(programs) != 1:
            raise InputError("it must hold exactly one graph, pool or table")
        policy = Policy(
            programs[0],
            stored.interface,
            stored.world,
            stored.guards,
            stored.method,
            stored.settings,
            stored.source_graph,
        )
        check_policy(policy)
    except InputError as error:
        raise InputError(f"{name} is damaged: {error}") from None
    return policy


def _pool(stored: _StoredPool) -> Pool:
    test_at = dict(enumerate(stored.tests)).__getitem__
    try:
        rules = tuple(
            [Rule(tuple(map(test_at, at)), action, strength) for at, action, strength in stored.rules]
        )
    except KeyError as error:
        raise InputError(f"a rule names test {error}, and there are {len(stored.tests)}") from None
    return Pool(rules, stored.matching, stored.samples, stored.threshold_spread)


def _document(text: str, name: str) -> dict[str, Any]:
    """The JSON of a policy of this version, within the limits."""
    if text.count("[") + text.count("{") > limits.POLICY_FILE_LISTS:
        raise InputError(f"{name} holds more than the limit of {limits.POLICY_FILE_LISTS:,} lists")
    try:
        document = from_json(text)
    except ValueError as error:
        raise InputError(f"{name} is cut short or is not JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{name} is not a gnpkit policy")
    check_version(name, document.get("version"), VERSION)
    for (section, what), limit_name in _LONG_LISTS.items():
        items, limit = document.get(section), getattr(limits, limit_name)
        if isinstance(items, dict) and isinstance(items.get(what), list) and len(items[what]) > limit:
            raise InputError(f"{name} has {len(items[what]):,} {what}; the limit is {limit:,}")
    return document
