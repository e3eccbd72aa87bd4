"""The policy of tabular Sarsa, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

from gnpkit.judgments import Condition, Judgment, Test


class Row(NamedTuple):
    results: tuple[int, ...]  # one for each of the table's judgments
    q_values: tuple[float, ...]  # one for each action


@dataclass(frozen=True)
class Table:
    """The allowed action with the highest value acts, the lowest on a tie. Without a row, the agent idles."""

    judgments: tuple[Judgment, ...]
    rows: tuple[Row, ...]

    kind = "table"
    samples = False
    learns = False

    @property
    def size(self) -> int:
        return len(self.rows)

    def condition(self, row: Row) -> Condition:
        return tuple(Test(0, one, (result,)) for one, result in zip(self.judgments, row.results, strict=True))
