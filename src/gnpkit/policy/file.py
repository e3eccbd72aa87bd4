"""The policy file: JSON that names no code, and is checked in full before anything runs."""

import json
import re
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import ValidationError
from pydantic_core import from_json, to_jsonable_python

from gnpkit import limits
from gnpkit.baselines.table import Table
from gnpkit.engine.controller import Guard
from gnpkit.errors import InputError
from gnpkit.files import PathLike, read_text
from gnpkit.graph.genome import Graph
from gnpkit.judgments import Test
from gnpkit.policy.checks import check_policy
from gnpkit.policy.policy import Policy
from gnpkit.rules.pool import Matching, Pool, Rule
from gnpkit.validation import Options, check_version, first_problem
from gnpkit.worlds.base import WorldReference
from gnpkit.worlds.interface import Interface

FORMAT = "gnpkit-policy"
VERSION = 1
_LONG_LIST = re.compile(r'"(nodes|rules|rows)"\s*:\s*\[([^"]*)')
_NO_BRACKET = bytes(set(range(256)) - set(b"[]"))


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
        tests: dict[Test, int] = {}
        rules = [
            ([tests.setdefault(test, len(tests)) for test in rule.condition], *rule[1:])
            for rule in program.rules
        ]
        acting = {name: getattr(program, name) for name in ("matching", "samples", "threshold_spread")}
        document["pool"] = {**acting, "tests": list(tests), "rules": rules}
    else:
        document["graph" if isinstance(program, Graph) else "table"] = program
    if policy.source_graph is not None:
        document["source_graph"] = policy.source_graph
    # Equal policies give equal text, whether a whole number came as an int or a float.
    checked = _StoredPolicy.model_validate_json(
        json.dumps(to_jsonable_python(document, fallback=_plain_number))
    )
    return _layout(checked.model_dump(mode="json", exclude_unset=True), "") + "\n"


def _plain_number(number: Any) -> Any:
    return number.item()


def _layout(value: Any, indent: str) -> str:
    """JSON with one rule or node on each line."""
    inner = indent + " "
    if isinstance(value, dict) and len(indent) < 2 and value:
        lines = [f"{inner}{json.dumps(name)}: {_layout(part, inner)}" for name, part in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        return "[\n" + ",\n".join(inner + json.dumps(part) for part in value) + f"\n{indent}]"
    return json.dumps(value)


def load(path: PathLike) -> Policy:
    """Read a policy file, the policy of a run's folder, or rules that were exported to CSV."""
    file = Path(path) / "policy.json" if Path(path).is_dir() else Path(path)
    if file.suffix.lower() in (".csv", ".tsv"):
        from gnpkit.policy.export.sheet import parse_sheet

        return parse_sheet(read_text(file, limits.POLICY_FILE_BYTES), str(file))
    return parse_policy(read_text(file, limits.POLICY_FILE_BYTES), str(file))


def parse_policy(text: str, name: str) -> Policy:
    _check_lengths(text, name)
    try:
        stored = _StoredPolicy.model_validate_json(text)
    except ValidationError as error:
        _check_header(text, name)
        raise InputError(f"{name} is damaged: {first_problem(error, 'field')}") from None
    check_version(name, stored.version, VERSION)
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
    tests = dict(enumerate(stored.tests))
    try:
        rules = tuple(
            Rule(tuple([tests[n] for n in places]), action, strength)
            for places, action, strength in stored.rules
        )
    except KeyError as error:
        raise InputError(f"a rule names test {error}, and there are {len(tests)}") from None
    return Pool(rules, stored.matching, stored.samples, stored.threshold_spread)


def _check_header(text: str, name: str) -> None:
    try:
        document = from_json(text)
    except ValueError as error:
        raise InputError(f"{name} is cut short or is not JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{name} is not a gnpkit policy")
    check_version(name, document.get("version"), VERSION)


def _check_lengths(text: str, name: str) -> None:
    """Refuse what is past a limit from its punctuation, since parsing it would take long and much memory."""
    if text.count(",") + text.count("[") + text.count("{") > limits.POLICY_FILE_VALUES:
        raise InputError(f"{name} holds more than the limit of {limits.POLICY_FILE_VALUES:,} values")
    for found in _LONG_LIST.finditer(text):
        limit = limits.GRAPH_NODES if found[1] == "nodes" else limits.RULES
        if found[2].count("[") > limit:
            brackets = np.frombuffer(found[2].encode().translate(None, _NO_BRACKET), np.uint8)
            opens = brackets == ord("[")
            depths = np.cumsum(np.where(opens, np.int8(1), np.int8(-1)), dtype=np.int8)
            if (length := np.count_nonzero(opens & (depths == 1))) > limit:
                raise InputError(f"{name} has {length:,} {found[1]}; the limit is {limit:,}")
