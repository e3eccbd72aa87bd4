"""Why a policy took an action, as plain data and as text."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from gnpkit.policy.words import counted


@dataclass(frozen=True)
class Visit:
    """A node on the walk through a graph."""

    node: int
    next: int
    text: str


@dataclass(frozen=True)
class Firing:
    """A rule that counted. `number` is its place in the policy, from 1."""

    number: int
    condition: str
    action: str
    gives: float
    match: float = 1.0  # below 1 only in a pool that lets rules match in part


@dataclass(frozen=True, repr=False)
class Explanation:
    """Names are written as `gnpkit show` writes them."""

    action: str
    reason: str
    observation: dict[str, str]
    forbidden: dict[str, str]  # each action that could not be taken, and why
    path: tuple[Visit, ...] = ()
    rules: tuple[Firing, ...] = ()  # the strongest first
    scores: dict[str, float] | None = None
    probabilities: dict[str, float] | None = None
    summed: bool = False  # an action's score is the sum of what its rules give, and not their mean

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def text(self, most: int | None = None) -> str:
        """`most` limits the rules listed for each action."""
        lines = [f"Action: {self.action}", self.reason, "", *self.observation_lines()]
        if self.forbidden:
            lines += ["", "It could not take:", *_columns(list(self.forbidden.items()), "<<")]
        if self.path:
            lines += ["", "The path that it took:"]
            lines += _columns([(f"node {visit.node}", visit.text) for visit in self.path], "<<")
        if self.scores:
            lines += ["", "How the actions compare:", *self._comparison(self.scores)]
            for action in sorted(self.scores, key=lambda action: action != self.action):
                lines += self._rule_lines(action, most)
        return "\n".join(lines)

    def observation_lines(self) -> list[str]:
        return ["It saw:", *_columns(list(self.observation.items()), "<<")]

    def amount(self, value: float) -> str:
        return f"{value:+.2f}" if self.summed else f"{value:.4g}"

    def _comparison(self, scores: dict[str, float]) -> list[str]:
        rows = [("", "score", "chance", "")]
        for action, score in scores.items():
            chance = (self.probabilities or {}).get(action, 0.0)
            remark = "<- taken" if action == self.action else "not allowed" * (action in self.forbidden)
            rows.append((action, self.amount(score), percent(chance), remark))
        return _columns(rows, "<>><")

    def _rule_lines(self, action: str, most: int | None) -> Iterator[str]:
        rules = [rule for rule in self.rules if rule.action == action]
        if not rules:
            return
        shown, rest = rules[:most], rules[most:] if most else []
        rows = [(self.amount(rule.gives), f"rule {rule.number}", _premise(rule)) for rule in shown]
        if rest:
            together = self.amount(sum(rule.gives for rule in rest)) if self.summed else ""
            rows.append((together, "", f"from {counted(len(rest), 'weaker rule')}"))
        yield ""
        yield f"What {counted(len(rules), 'rule')} gave to {action}:"
        yield from _columns(rows, "><<")

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__


def percent(share: float) -> str:
    """Never 0% or 100% for what is not quite that."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{round(100 * share, 1):g}%"


def _premise(rule: Firing) -> str:
    text = rule.condition if rule.condition == "always" else f"if {rule.condition}"
    return text if rule.match == 1 else f"{text}  (matches {rule.match:.0%})"


def _columns(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["".join(map("  {:{}{}}".format, row, sides, widths)).rstrip() for row in rows]
