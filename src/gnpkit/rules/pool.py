"""A pool of if-then rules, as plain data."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from gnpkit.judgments import Condition

# "sum" is the tuned pool of `auto`. The others are the thesis's ways to act, in `rules/matching.py`.
Matching = Literal["sum", "average", "partial", "complete", "complete-past", "weighted"]


MAX_STRENGTH = 300.0  # of a rule that is summed; in hundredths it fits 16 bits


class Rule(NamedTuple):
    condition: Condition
    action: int
    strength: float


@dataclass(frozen=True)
class Pool:
    """The rules stand in order of importance. Only a "sum" pool can sample its actions."""

    rules: tuple[Rule, ...]
    matching: Matching = "sum"
    samples: bool = False
    threshold_spread: float = 0.1  # the thesis's lambda

    kind = "rules"
    learns = False

    @property
    def size(self) -> int:
        return len(self.rules)

    @property
    def order(self) -> int:
        """How many steps its rules look at, the present included."""
        return 1 + max((test.lag for rule in self.rules for test in rule.condition), default=0)
