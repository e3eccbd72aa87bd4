"""Tests, conditions and guards in the world's own words. `parsing.py` reads them back."""

import json
import re
from collections.abc import Iterable, Sequence
from math import inf

from gnpkit.engine.controller import Guard
from gnpkit.judgments import Condition, Judgment, Test
from gnpkit.regions import Quantity, Span, Values, everything, members, region_of, values_of
from gnpkit.worlds.interface import Interface

KEYWORDS = frozenset({"and", "or", "not", "is", "was", "i", "now", "when", "always", "anything", "nothing"})
_PLAIN_FEATURE = re.compile(r"[^\W\d][\w.]*(\[[\d,]+\][\w.]*)*")
_PLAIN_VALUE = re.compile(r"[-+]?\w([-+=\w.]|\[[-+\w.,]+\])*")


def number(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Control characters become escapes, so that a name cannot break a line or drive a terminal."""
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in text)


def word(name: str, plain: re.Pattern[str] = _PLAIN_VALUE) -> str:
    """A name, in quotes if it could be taken for anything else."""
    if plain.fullmatch(name) and name.lower() not in KEYWORDS:
        return name
    return printable(json.dumps(name, ensure_ascii=False))


class Words:
    def __init__(self, interface: Interface) -> None:
        self.interface = interface
        self.actions = [word(name) for name in interface.actions]
        self._clauses: dict[tuple[Quantity, Values, bool], str] = {}

    def feature(self, feature: int) -> str:
        return word(self.interface.remembered[feature].name, _PLAIN_FEATURE)

    def value(self, feature: int, value: float) -> str:
        names = self.interface.remembered[feature].values
        return word(names[int(value)]) if names else f"{value:.5g}"

    def action_values(self, action: int) -> str:
        """What the world gets for an action that is not Discrete, such as "[0.4, -1]"."""
        space = self.interface.role_with(action).action
        if space.kind == "discrete":
            return ""
        return f"[{', '.join(map(number, self.interface.action_values[action][: space.size]))}]"

    def quantity(self, quantity: Quantity | Judgment) -> str:
        """A feature, or a weighted sum such as "angle + 0.3*spin"."""
        text = ""
        for feature, weight in zip(quantity.features, quantity.weights or (1.0,), strict=True):
            factor = "" if abs(weight) == 1 else f"{number(abs(weight))}*"
            sign = (" - " if weight < 0 else " + ") if text else "-" * (weight < 0)
            text += sign + factor + self.feature(feature)
        return text

    def outcome(self, judgment: Judgment, results: Iterable[int]) -> str:
        """That a judgment gives one of these results now."""
        return self.clause(*values_of(Test(0, judgment, tuple(results)), self.interface), alone=True)

    def clause(self, quantity: Quantity, values: Values, alone: bool = False) -> str:
        """Without its lag. `alone` says that no "and" stands beside it."""
        key = (quantity, values, alone)
        if key not in self._clauses:
            self._clauses[key] = (
                _comparison(self.quantity(quantity), values)
                if quantity.weights
                else self._membership(quantity, values, alone)
            )
        return self._clauses[key]

    def _membership(self, quantity: Quantity, values: int, alone: bool) -> str:
        feature, others = quantity.features[0], everything(quantity, self.interface) & ~values
        negated = values.bit_count() > others.bit_count() > 0
        names = [self.value(feature, value) for value in members(others if negated else values)]
        listed = " or ".join(names) if others and values else "anything" if values else "nothing"
        if others and len(names) > 1 and (negated or not alone):
            listed = f"({listed})"
        if feature == len(self.interface.features):
            return f"I did {'not ' * negated}{listed}"
        return f"{self.feature(feature)} {'was' if quantity.lag else 'is'} {'not ' * negated}{listed}"

    def condition(self, condition: Condition, merged: bool = True) -> str:
        """With `merged`, the tests on one quantity become one clause. Partial matching counts them apart."""
        region = region_of(condition, self.interface)
        clauses = list(region.items())
        if not merged or not all(region.values()):
            clauses = [values_of(test, self.interface) for test in condition]
        text, last_lag = "", 0
        for quantity, values in sorted(clauses, key=lambda clause: clause[0][:2]):
            lag, is_new = quantity.lag, quantity.lag != last_lag
            # A comparison has no tense, so it always says when it held.
            when = f"{counted(lag, 'step')} ago " if lag and (is_new or quantity.weights) else ""
            clause = self.clause(quantity, values, len(clauses) == 1)
            clause = clause.replace("\n", f" and {when}")
            text += ((", and " if is_new else " and ") if text else "") + when + clause
            last_lag = lag
        return text or "always"

    def guard(self, guard: Guard) -> str:
        role = self.interface.role_with(guard.forbidden[0]) if guard.forbidden else None
        left = [a for a in role.action_numbers if a not in guard.forbidden] if role else []
        if role and len(left) == 1 and len(guard.forbidden) == role.actions - 1 > 1:
            head = f"always {self.actions[left[0]]}"
        else:
            head = f"never {self.either(guard.forbidden)}"
        return f"{head} when {self.condition(guard.condition)}" if guard.condition else head

    def either(self, actions: Sequence[int]) -> str:
        return " or ".join(self.actions[action] for action in actions) or "nothing"


def _comparison(name: str, span: Span) -> str:
    """A line for each comparison: only the holes of a span need more than one."""
    (low, above), (high, below), holes = span
    less = "<" if below else "<="
    lines = [f"{name} != {number(hole)}" for hole in sorted(holes)]
    if low == high:
        lines.append(f"{name} = {number(low)}")
    elif low > -inf and high < inf:
        lines.append(f"{number(low)} {'<' if above else '<='} {name} {less} {number(high)}")
    elif low > -inf:
        lines.append(f"{name} {'>' if above else '>='} {number(low)}")
    elif high < inf:
        lines.append(f"{name} {less} {number(high)}")
    return "\n".join(lines) or f"{name} < inf"
