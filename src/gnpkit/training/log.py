"""A run's log while it grows. A row takes 80 bytes here and 600 as a dict, and there may be millions."""

from array import array
from collections.abc import Iterable
from math import isnan, nan

from gnpkit.training.result import Row


class Log:
    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self._cells = array("d")
        self._columns: dict[str, type] = {}
        self._stages: dict[str, int] = {}
        for row in rows:
            self.append(row)

    def __len__(self) -> int:
        return len(self._cells) // max(1, len(self._columns))

    def append(self, row: Row) -> None:
        self._columns = self._columns or {name: type(value) for name, value in row.items()}
        numbers = {**row, "stage": self._stages.setdefault(row["stage"], len(self._stages))}
        self._cells.fromlist([nan if numbers.get(name) is None else numbers[name] for name in self._columns])

    def rows(self, first: int = 0, end: int | None = None) -> list[Row]:
        """As a slice of the rows would be."""
        stages, width, rows = list(self._stages), len(self._columns), []
        for number in range(len(self))[first:end]:
            cells = zip(
                self._columns.items(), self._cells[number * width : (number + 1) * width], strict=True
            )
            row: Row = {
                name: int(cell) if kind is int and cell % 1 == 0 else cell for (name, kind), cell in cells
            }
            validation = None if isnan(row["validation"]) else row["validation"]
            rows.append(row | {"stage": stages[int(row["stage"])], "validation": validation})
        return rows
