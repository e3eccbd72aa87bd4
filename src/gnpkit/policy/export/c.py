"""A policy as C99: a header and a source file, with no allocation and no library calls."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gnpkit.baselines.table import Table
from gnpkit.errors import InputError
from gnpkit.graph.genome import Graph
from gnpkit.judgments import SWITCH, Condition, Judgment
from gnpkit.policy.export.source import Identifiers, Source
from gnpkit.policy.policy import Policy
from gnpkit.policy.typed import nested
from gnpkit.policy.words import counted
from gnpkit.rules.index import build_index
from gnpkit.rules.pool import Pool

_MARK = b"exported by gnpkit"
_RESERVED = "H SHA256 FEATURES ACTIONS ACTION DEPTH VALUES BAD_OBSERVATION NO_ACTION MAIN NO_SELF_CHECK"
# The templates mark as unused all that may be so. This finds the marks of what the function then uses.
_NEEDLESS_CAST = re.compile(r"    \(void\)(\w+);\n(?=(?: .*\n|\n)*? +(?! |/\*).*\b\1(\[|->))")
_WIDTH = 100
_MOST_NAMED_VALUES = 32
_MOST_PLAIN_RULES = 100  # more rules on small categories are smaller and faster as a sieve
_MOST_SIEVE_ROWS = 400
_VECTORS = 48


class Sieve(NamedTuple):
    rows: list[tuple[str, list[str]]]  # what each says, and its words
    words: int
    picks: list[str]  # an expression for the row of each feature at each lag


def c_files(policy: Policy, path: Path) -> dict[Path, str]:
    header = path.with_suffix(".h")
    body = path.with_suffix(".c") if path == header else path
    other = body if path == header else header
    if other.exists() and _MARK not in other.read_bytes()[:200]:
        raise InputError(f"the export would replace {other}, which gnpkit did not write; choose another name")
    if not re.fullmatch(r"[^\"'\\?\x00-\x1f]+", header.name):
        raise InputError(f"C cannot include a file named {header.name!r}; choose another name")
    source = CSource(policy, header)
    text = _NEEDLESS_CAST.sub("", source.render("c/body.c.jinja"))
    return {body: re.sub(r"(?m)^\{\n\n", "{\n", text), header: source.render("c/header.h.jinja")}


class CSource(Source):
    AND, TRUE, FALSE = " && ", "1", "0"

    def __init__(self, policy: Policy, header: Path) -> None:
        super().__init__(policy)
        self.header, self.name = header.name, Identifiers([]).new(header.stem.lower(), "policy")
        self.prefix, self._pending = self.name.upper(), 0
        self._names = Identifiers(_RESERVED.split())
        features = self.interface.features
        self.features = [*(self._constant(one.name, "FEATURE") for one in features), f"{self.prefix}_ACTION"]
        self.actions = [self._constant(f"DO_{name}", "DO") for name in self.interface.actions]
        self.values = [*map(self._value_names, range(len(features))), self.actions]
        self.whole_numbers = all(feature.values for feature in features)

    def _constant(self, name: str, fallback: str) -> str:
        return f"{self.prefix}_{self._names.new(name.upper(), fallback)}"

    def _value_names(self, feature: int) -> list[str]:
        """Constants for a category's values, unless they are many or mere numbers."""
        values, stem = self.interface.features[feature].values, self.features[feature][len(self.prefix) + 1 :]
        if len(values) > _MOST_NAMED_VALUES or all(value.lstrip("-").isdecimal() for value in values):
            return []
        return [self._constant(f"{stem}_IS_{value}", stem) for value in values]

    @staticmethod
    def comment(text: str) -> str:
        """Text that cannot end a comment, start one or form a trigraph."""
        if text.isascii() and text.isprintable() and "/" not in text and "?" not in text:
            return text
        plain = re.sub(r"[^ -~]", lambda letter: ascii(letter[0])[1:-1], text)
        return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", plain)

    def paragraphs(self, lines: Iterable[str]) -> str:
        wrapped = (textwrap.fill(self.comment(line), _WIDTH - 3) for line in lines)
        return textwrap.indent("\n".join(wrapped), " * ")

    @staticmethod
    def numbers(values: Iterable[object], indent: int = 4) -> str:
        lines = re.findall(rf"(\S.{{0,{_WIDTH - indent - 1}}})(?: |$)", ", ".join(map(str, values)) or "0")
        return "\n".join(" " * indent + line for line in lines)

    @staticmethod
    def integer_type(values: Iterable[int]) -> str:
        """The smallest that holds them all."""
        listed = [0, *values]
        if min(listed) >= 0:
            return f"{np.min_scalar_type(max(listed))}_t"
        return f"{np.min_scalar_type(min(min(listed), -max(listed) - 1))}_t"

    def ranges(self) -> tuple[list[int], list[int]]:
        """Each feature's first and last value."""
        firsts = self.starts[:-1]
        return firsts, (firsts + self.interface.categories.astype(int) - 1).tolist()

    def rule_rows(self) -> str:
        """For the sieve. A template takes twice as long over a large pool."""
        assert isinstance(self.program, Pool)
        return "\n".join(
            f"    {{{self.actions[action]}, {self.hundredths(strength)}}}, "
            f"/* {number}: {self.comment(self.words.condition(condition))} */"
            for number, (condition, action, strength) in enumerate(self.program.rules, 1)
        )

    def rule_bounds(self) -> list[int]:
        assert isinstance(self.program, Pool)
        counts = np.bincount([rule.action for rule in self.program.rules], minlength=len(self.actions))
        return [0, *counts.cumsum().tolist()]

    def before_the_step(self, condition: Condition) -> str:
        """For guards, checked before the present joins the history so that an error changes nothing."""
        self._pending = 1
        expression = self.condition(condition)
        self._pending = 0
        return expression

    def _cell(self, lag: int, feature: int) -> str:
        return f"{f'agent->ago[{lag - self._pending}]' if lag else 'now'}[{self.features[feature]}]"

    def variable(self, lag: int, feature: int) -> str:
        cell, start = self._cell(lag, feature), self.starts[feature]
        return f"({cell} {'-' if start > 0 else '+'} {abs(start)})" if start else cell

    def among(self, lag: int, feature: int, values: Sequence[int], negated: bool) -> str:
        names, start = self.values[feature], self.starts[feature]
        operator, joiner = ("!=", " && ") if negated else ("==", " || ")
        parts = [f"{self._cell(lag, feature)} {operator} {names[v] if names else v + start}" for v in values]
        return parts[0] if len(parts) == 1 else f"({joiner.join(parts)})"

    def has_happened(self, lag: int) -> str:
        return f"agent->steps > {lag - self._pending}"

    @cached_property
    def action_values(self) -> list[list[float]] | None:
        """What the world gets for each action, unless that is its number."""
        rows = []
        for action, values in enumerate(self.interface.action_values):
            role = self.interface.role_with(action)
            if role.action.kind == "discrete":
                values = (role.action.low[0] + action - role.first_action, *values[1:])
            rows.append(np.array(values).astype(role.action.dtype).tolist())
        return None if rows == [[action] for action in range(len(rows))] else rows

    @cached_property
    def sieve(self) -> Sieve | None:
        """For many rules on small categories: the engine's own bitsets, with a bit for each rule."""
        pool = self.program
        if not isinstance(pool, Pool) or pool.matching != "sum" or pool.size <= _MOST_PLAIN_RULES:
            return None
        columns, _, bits = build_index([rule.condition for rule in pool.rules], self.interface)
        if not len(columns) or (columns["form"] != SWITCH).any() or len(bits) > _MOST_SIEVE_ROWS:
            return None
        words = bits.view(np.uint32)[:, : -(-pool.size // 128) * 4]
        labels, picks = ["every rule"], []
        for column in columns:
            lag, feature, count = int(column["lag"]), int(column["features"][0]), int(column["values"])
            when = f"{counted(lag, 'step')} ago, " if lag else ""
            name = self.words.feature(feature)
            labels += [f"{when}{name} = {self.words.value(feature, value)}" for value in range(count)]
            labels.append(f"{when}{name}: before the episode began")
            value = ("" if self.whole_numbers else "(int)") + self.variable(lag, feature)
            value = f"({self.has_happened(lag)} ? {value} : {count})" if lag else value
            picks.append(f"{column['first_row']} + {value}")
        rows = [(label, [f"0x{word:08X}u" for word in row]) for label, row in zip(labels, words, strict=True)]
        return Sieve(rows, words.shape[1], picks)

    def work(self) -> str:
        """The most that one decision can do."""
        program, guards = self.program, self.policy.guards
        if isinstance(program, Graph):
            judgment, step, connection = program.delays
            quickest = 1 if any(case.skips for case in self.cases()) else judgment
            own = f"visits at most {counted(-(-step // (quickest + connection)), 'node')}"
        elif isinstance(program, Table):
            searched = counted(program.size.bit_length(), "row")
            own = f"makes {counted(len(program.judgments), 'judgment')} and compares at most {searched}"
        elif program.matching != "sum":
            own = f"makes {counted(len(self.tests), 'test')} and goes twice through {program.size:,} rules"
        elif self.sieve:
            ands = len(self.sieve.picks) * self.sieve.words
            own = f"makes {ands:,} 32-bit ANDs and adds at most {program.size:,} strengths"
        else:
            tests = counted(sum(len(rule.condition) for rule in program.rules), "test")
            own = f"makes at most {tests} and adds at most {counted(program.size, 'strength')}"
        checks = f"{counted(len(self.interface.features), 'input')} and {counted(len(guards), 'guard')}"
        bounded = "Every loop has a fixed bound; nothing recurses."
        return f"Worst case: one decision checks {checks}, and {own}. {bounded}"

    @property
    def adds_products(self) -> bool:
        return any(len(judgment.features) > 1 for judgment in self._judgments())

    def _judgments(self) -> Iterator[Judgment]:
        program = self.program
        yield from (test.judgment for guard in self.policy.guards for test in guard.condition)
        if isinstance(program, Graph):
            yield from (choice.judgment for node in program.nodes for choice in node if choice.judgment)
        elif isinstance(program, Pool):
            yield from (test.judgment for rule in program.rules for test in rule.condition)
        else:
            yield from program.judgments

    @cached_property
    def vectors(self) -> list[tuple[list[float], int]]:
        """Observations around the policy's thresholds, and the actions that gnpkit's own agent takes."""
        interface, random = self.interface, np.random.default_rng(0)
        levels: list[set[float]] = [{0.0} for _ in interface.remembered]
        for _, features, weights, threshold in set(self._judgments()):
            for feature, weight in zip(features, weights, strict=True):
                levels[feature].add(float(np.clip(threshold / (weight or 1), -1e30, 1e30)))
        role, vectors = interface.roles[0], []
        agent = self.policy.agent(0, role.agents[0])
        own = range(role.first_feature, role.first_feature + role.observation.size)
        for _ in range(max(4, min(_VECTORS, 2048 // len(interface.features)))):
            numbers: list[float] = list(self.starts[:-1])
            for feature in own:
                count, near = len(interface.features[feature].values), sorted(levels[feature])
                spread = (near[-1] - near[0] or 1.0) * random.choice([0, 0.1, 1])
                real = float(f"{random.choice(near) + spread * random.normal():.6g}")
                numbers[feature] += int(random.integers(count)) if count else real
            agent.act(nested(role, numbers[own.start : own.stop]))
            vectors.append((numbers, agent.action_number))
        return vectors
