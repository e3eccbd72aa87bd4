"""Reading conditions and guards in the words that `words.py` prints."""

import json
import re
from collections.abc import Sequence
from functools import cache, partial
from math import inf, isinf

from gnpkit import limits
from gnpkit.engine.controller import Guard
from gnpkit.errors import InputError, unknown
from gnpkit.judgments import ABOVE, EQUALS, MAX_TERMS, Condition, Judgment, Test
from gnpkit.regions import Quantity, everything, tests_of
from gnpkit.worlds.interface import Interface

_NUMBER = r"(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|inf\b)"
_SIGNED = rf"[-+]?{_NUMBER}"
_OPERATOR = r"<=|>=|==|!=|<|>|="
_END_OF_NAME = r"(?![\w\[]|\.\w)"
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_keywords = cache(partial(re.compile, flags=re.IGNORECASE))


class Parser:
    """A name stands in quotes, or bare: then the longest name that fits is meant."""

    def __init__(self, interface: Interface) -> None:
        self.interface, self._text, self._at = interface, "", 0
        self._features = tuple(feature.name for feature in interface.features)
        self._names: dict[int, tuple[re.Pattern[str], dict[str, int]]] = {}

    def condition(self, text: str) -> Condition:
        self._begin(text)
        if self._take(r"always\s*$"):
            return ()
        self._take(r"(if|when)\s+(?!is\b|was\b|[<>=!])")
        return self._condition()

    def action(self, text: str) -> int:
        self._begin(text)
        self._take(r"do\s+(?=\S)")
        action = self._name(self.interface.actions, "action")
        self._expect("$", "nothing after the action")
        return action

    def guard(self, text: str) -> Guard:
        self._begin(text)
        self._take(r"guard:")
        is_never = self._expect(r"(never|always)\b", "'never' or 'always'").lower() == "never"
        self._take(r"do\s+(?!when\b|if\b|or\b|$)")
        actions = self._choices(self.interface.actions, "action")
        if not is_never:
            actions = set(self.interface.role_with(min(actions)).action_numbers) - actions
        if self._take("$") is not None:
            return Guard((), tuple(sorted(actions)))
        self._expect(r",?\s*(when|if|while)\b", "'when'")
        return Guard(self._condition(), tuple(sorted(actions)))

    def _begin(self, text: str) -> None:
        self._text, self._at = text.strip(), 0

    def _take(self, pattern: str | re.Pattern[str]) -> str | None:
        found = (_keywords(pattern) if isinstance(pattern, str) else pattern).match(self._text, self._at)
        if found is None:
            return None
        self._at = len(self._text) - len(self._text[found.end() :].lstrip())
        return found[0]

    def _expect(self, pattern: str, what: str) -> str:
        found = self._take(pattern)
        if found is None:
            rest = self._text[self._at :][:40]
            raise InputError(f"expected {what} " + (f"at {rest!r}" if rest else "at the end"))
        return found

    def _name(self, names: Sequence[str], what: str) -> int:
        if id(names) not in self._names:
            bare = "|".join(re.escape(name) for name in sorted(filter(None, names), key=len, reverse=True))
            numbers = {name: number for number, name in reversed(list(enumerate(names)))}
            self._names[id(names)] = re.compile(f"(?:{bare or '(?!)'}){_END_OF_NAME}"), numbers
        pattern, numbers = self._names[id(names)]
        if quoted := self._take(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"'):
            try:
                name = json.loads(quoted)
            except ValueError:
                name = quoted
        else:
            name = self._take(pattern) or self._expect(r"[^\s(),<>=!*]+", f"the {what}")
        if name not in numbers:
            raise unknown(what, name, names)
        return numbers[name]

    def _choices(self, names: Sequence[str], what: str) -> set[int]:
        bracketed = self._take(r"\(")
        chosen = {self._name(names, what)}
        while self._take(r",?\s*or\b|,(?!\s*(and|when|if|while)\b)"):
            chosen.add(self._name(names, what))
        if bracketed:
            self._expect(r"\)", "')'")
        return chosen

    def _condition(self) -> Condition:
        tests = self._clause(0)
        while self._take("$") is None:
            if self._take(r",?\s*or\b"):
                raise InputError("'or' only joins the values of one feature; write two rules instead")
            self._expect(r",?\s*and\b", "'and'")
            tests += self._clause(tests[-1].lag)
        return tests

    def _clause(self, last_lag: int) -> Condition:
        lag = 0 if self._take(r"now\s+(?!is\b|was\b)") else None
        if ago := self._take(r"[0-9]{1,9}\s+steps?\s+ago\b"):
            lag = int(ago.split()[0])
            if lag >= limits.ORDER:
                raise InputError(f"a test looks {lag} steps back; the limit is {limits.ORDER - 1}")
        if self._take(r"I\s+did\b"):
            return self._membership(len(self._features), self._past(lag, last_lag))
        start = self._at
        if self._take(rf"{_SIGNED}\s*(\*|{_OPERATOR})|-") is None:
            feature = self._name(self._features, "feature")
            if tense := self._take(r"(is|was)\b"):
                when = (lag or 0) if tense.lower() == "is" else self._past(lag, last_lag)
                return self._membership(feature, when)
        self._at = start
        if lag is None and last_lag:
            raise InputError(
                f"say when {self._text[start:][:40]!r} holds: put 'now' or '1 step ago' before it"
            )
        return self._comparison(lag or 0)

    @staticmethod
    def _past(lag: int | None, last_lag: int) -> int:
        if not (lag := last_lag if lag is None else lag):
            raise InputError("say when it happened, as in '1 step ago I did ...'")
        return lag

    def _membership(self, number: int, lag: int) -> Condition:
        feature, quantity = self.interface.remembered[number], Quantity(lag, (number,))
        if not feature.values:
            raise InputError(f"{feature.name!r} is a number; compare it with <, <=, >, >=, = or !=")
        whole = everything(quantity, self.interface)
        negated = self._take(r"not\b(?!\s*$)")
        if self._take(r"anything\b"):
            values = whole
        elif self._take(r"nothing\b"):
            return (Test(lag, Judgment(EQUALS, (number,), threshold=-1.0), (1,)),)
        else:
            values = sum(1 << value for value in self._choices(feature.values, f"value of {feature.name}"))
        if negated and values == whole:
            raise InputError(f"that leaves {feature.name!r} no value")
        return tests_of(quantity, whole & ~values if negated else values, self.interface)

    def _comparison(self, lag: int) -> Condition:
        bounds = []
        if self._take(rf"(?={_SIGNED}\s*[<>])") is not None:
            low = float(self._expect(_SIGNED, "a number"))
            bounds.append((_MIRRORED[self._expect("[<>]=?", "< or >")], low))
        features, weights = self._sum()
        operator = self._take(_OPERATOR) if bounds else self._expect(_OPERATOR, "'is' or a comparison")
        is_category = len(features) == 1 and self.interface.features[features[0]].values
        if is_category and operator in ("=", "==", "!="):
            raise InputError(f"{self._features[features[0]]!r} is a category; write 'is' or 'is not'")
        if operator:
            bounds.append((operator, float(self._expect(_SIGNED, "a number"))))
        return tuple(test for bound in bounds for test in _compared(lag, features, weights, *bound))

    def _sum(self) -> tuple[tuple[int, ...], tuple[float, ...]]:
        features, weights, sign = [], [], self._take("-") or "+"
        while True:
            factor = self._take(rf"{_NUMBER}\s*\*") or "1*"
            weights.append(float(sign + factor[:-1]))
            features.append(self._name(self._features, "feature"))
            if not (sign := self._take("[-+]") or ""):
                break
        if len(features) > MAX_TERMS or any(map(isinf, weights)):
            raise InputError(f"a sum can have up to {MAX_TERMS} terms, with finite weights")
        return tuple(features), tuple(weights)


def _compared(
    lag: int, features: tuple[int, ...], weights: tuple[float, ...], operator: str, bound: float
) -> Condition:
    if isinf(bound):
        if (operator[0], bound) not in (("<", inf), (">", -inf)):
            raise InputError(f"no number is {operator} {bound}")
        return (Test(lag, Judgment(ABOVE, features, weights), (0, 1)),)
    if operator in (">", "<="):
        return (Test(lag, Judgment(ABOVE, features, weights, bound), (int(operator == ">"),)),)
    if operator in ("<", ">="):
        negated = tuple(-weight for weight in weights)
        return (Test(lag, Judgment(ABOVE, features, negated, -bound), (int(operator == "<"),)),)
    if weights == (1.0,):
        return (Test(lag, Judgment(EQUALS, features, threshold=bound), (int(operator != "!="),)),)
    if operator == "!=":
        raise InputError("!= compares one feature, not a sum")
    return (*_compared(lag, features, weights, ">=", bound), *_compared(lag, features, weights, "<=", bound))
