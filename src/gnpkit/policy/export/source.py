"""What the Python and the C export share: names, conditions as expressions, and the facts of a policy."""

import hashlib
import math
import re
import unicodedata
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

import gnpkit
from gnpkit.baselines.table import Row, Table
from gnpkit.engine import streams
from gnpkit.graph import simplify
from gnpkit.graph.genome import Choice, Graph
from gnpkit.judgments import SWITCH, Condition, Judgment, Test
from gnpkit.policy import text
from gnpkit.policy.file import policy_text
from gnpkit.policy.policy import Policy
from gnpkit.policy.typed import starts
from gnpkit.policy.words import Words
from gnpkit.regions import Quantity, Span, everything, members, region_of
from gnpkit.rules import matching, voting
from gnpkit.rules.pool import Pool
from gnpkit.templating import render

DRAWS = 2**32


def policy_hash(policy: Policy) -> str:
    """The SHA-256 of the policy's file."""
    return hashlib.sha256(policy_text(policy).encode()).hexdigest()


class Identifiers:
    """Turns any names into distinct identifiers of ASCII letters, digits and underscores."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)

    def new(self, name: str, fallback: str) -> str:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = re.sub(r"[\W_]+", "_", plain).strip("_")[:40]
        stem = stem if stem[:1].isalpha() else f"{fallback}_{stem}".rstrip("_")
        identifier, count = stem, 1
        while identifier in self._taken:
            count += 1
            identifier = f"{stem}_{count}"
        self._taken.add(identifier)
        return identifier


class Case(NamedTuple):
    """One choice of one node. A judgment has `tests`, each with the node that it leads to."""

    node: int
    choice: int
    action: int | None
    tests: list[tuple[str, int]]
    otherwise: int
    skips: bool


class Source(ABC):
    """A policy as one language's templates see it."""

    AND: str
    TRUE: str
    FALSE: str

    def __init__(self, policy: Policy) -> None:
        self.original, self.policy = policy, policy.frozen()
        self.interface, self.program = policy.interface, self.policy.program
        self.words = Words(policy.interface)
        if isinstance(self.program, Graph) and self.program.q_values and not self.program.samples:
            self.program = simplify.frozen(self.program)
        conditions = [guard.condition for guard in policy.guards]
        if isinstance(self.program, Pool):
            conditions += [rule.condition for rule in self.program.rules]
        self.depth = 1 + max((test.lag for condition in conditions for test in condition), default=0)
        self.starts = [0] * len(self.interface.remembered)
        for role in self.interface.roles:
            own = starts(role.observation)
            self.starts[role.first_feature : role.first_feature + len(own)] = own

    @abstractmethod
    def variable(self, lag: int, feature: int) -> str:
        """A feature as a number; a category counts from 0."""

    @abstractmethod
    def among(self, lag: int, feature: int, values: Sequence[int], negated: bool) -> str: ...

    @abstractmethod
    def has_happened(self, lag: int) -> str: ...

    def render(self, template: str) -> str:
        constants = {
            "voting": voting,
            "matching": matching,
            "streams": streams,
            "version": gnpkit.__version__,
        }
        return render(template, source=self, program=self.program, interface=self.interface, **constants)

    @property
    def form(self) -> str:
        """Which part of the templates decides."""
        if isinstance(self.program, Pool):
            return "vote" if self.program.matching == "sum" else "match"
        return "table" if isinstance(self.program, Table) else "walk"

    @cached_property
    def hash(self) -> str:
        return policy_hash(self.original)

    def summary(self) -> list[str]:
        lines = text.caption(self.policy)
        if self.original.program.learns:
            lines.append("The policy learns as it acts. This export is frozen: it keeps the values as saved.")
        return lines

    def condition(self, condition: Condition) -> str:
        region = region_of(condition, self.interface)
        if not all(region.values()):
            return self.FALSE
        oldest = max((test.lag for test in condition), default=0)
        parts = [self.has_happened(oldest)] if oldest else []
        for quantity, values in sorted(region.items(), key=lambda clause: clause[0][:2]):
            others = 0 if quantity.weights else everything(quantity, self.interface) & ~values
            if quantity.weights:
                parts += _comparisons(self.total(quantity), values)
            elif others:
                negated = values.bit_count() > others.bit_count()
                listed = members(others if negated else values)
                parts.append(self.among(quantity.lag, quantity.features[0], listed, negated))
        return self.AND.join(parts) or self.TRUE

    def total(self, quantity: Quantity) -> str:
        """The weighted sum, added from left to right as the engine does."""
        total = ""
        for feature, weight in zip(quantity.features, quantity.weights, strict=True):
            sign = (" - " if weight < 0 else " + ") if total else "-" * (weight < 0)
            factor = "" if abs(weight) == 1 else f"{float(abs(weight))!r} * "
            total += sign + factor + self.variable(quantity.lag, feature)
        return total

    def result(self, judgment: Judgment) -> str:
        if judgment.form == SWITCH:
            return self.variable(0, judgment.features[0])
        return self.condition((Test(0, judgment, (1,)),))

    def cases(self) -> list[Case]:
        graph = self.program
        assert isinstance(graph, Graph)
        return [
            self._case(node, place, choice)
            for node in sorted(graph.reachable())
            for place, choice in enumerate(graph.nodes[node])
        ]

    def _case(self, node: int, place: int, choice: Choice) -> Case:
        if choice.judgment is None:
            return Case(node, place, choice.action, [], choice.links[0], choice.action is None)
        *branches, (otherwise, _) = text.branches(choice)
        tests = [
            (self.condition((Test(0, choice.judgment, tuple(results)),)), to) for to, results in branches
        ]
        return Case(node, place, None, tests, otherwise, False)

    def best_choices(self) -> list[int]:
        assert isinstance(self.program, Graph)
        return [values.index(max(values)) for values in self.program.q_values]

    @property
    def exploring_draws(self) -> int:
        assert isinstance(self.program, Graph)
        return math.ceil(self.program.learning.epsilon * DRAWS)

    def choice_cuts(self) -> list[list[int]]:
        """Boltzmann selection in whole numbers: a node takes its first choice whose cut is above the draw."""
        assert isinstance(self.program, Graph)
        return [list(_cuts(values, self.program.learning.temperature)) for values in self.program.q_values]

    def hundredths(self, strength: float) -> int:
        return round(strength * voting.UNIT)

    @cached_property
    def tests(self) -> dict[Test, int]:
        assert isinstance(self.program, Pool)
        return {test: number for number, test in enumerate(matching.pool_tests(self.program))}

    def matched_rules(self) -> Iterator[dict[str, Any]]:
        """Each rule of a pool that matches, by action: the tests that it requires and those that count."""
        pool = self.program
        assert isinstance(pool, Pool)
        strengths = matching.whole_strengths([rule.strength for rule in pool.rules]).tolist()
        for place in matching.by_action(pool).tolist():
            rule = pool.rules[place]
            parts = list(dict.fromkeys(rule.condition))
            past = [test for test in parts if test.lag] if pool.matching == "complete-past" else []
            required = parts if pool.matching in ("average", "complete") else past
            yield {
                "action": rule.action,
                "strength": strengths[place],
                "required": [self.tests[test] for test in required],
                "counted": [self.tests[test] for test in parts if test not in past],
                "text": self.words.condition(rule.condition, False),
            }

    def ranked_rows(self) -> list[tuple[tuple[int, ...], list[int]]]:
        """A table's rows in order, each with the actions from best to worst."""
        assert isinstance(self.program, Table)
        return sorted({row.results: _ranking(row) for row in self.program.rows}.items())


def _ranking(row: Row) -> list[int]:
    return sorted(range(len(row.q_values)), key=lambda action: -row.q_values[action])


def _comparisons(total: str, span: Span) -> list[str]:
    (low, above), (high, below), holes = span
    parts = [f"{total} != {float(hole)!r}" for hole in sorted(holes)]
    if low == high:
        return [*parts, f"{total} == {float(low)!r}"]
    if low > -inf:
        parts.append(f"{total} {'>' if above else '>='} {low + 0.0!r}")
    if high < inf:
        parts.append(f"{total} {'<' if below else '<='} {high + 0.0!r}")
    return parts


def _cuts(values: Sequence[float], temperature: float) -> Iterator[int]:
    weights = [math.exp((value - max(values)) / temperature) for value in values]

    def falls_within(draw: int, choices: int) -> bool:
        total = 0.0
        for weight in weights:  # in the walk's own order, since rounding decides the last draw
            total += weight
        left = draw / DRAWS * total
        for weight in weights[:choices]:
            left -= weight
        return left < 0

    for choices in range(1, len(values)):
        yield bisect_left(range(DRAWS), True, key=lambda draw, n=choices: not falls_within(draw, n))  # type: ignore[misc]
