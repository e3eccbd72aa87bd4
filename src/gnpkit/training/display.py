"""The progress bar, on standard error."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

from gnpkit.training.loop import Generation

_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_BETWEEN_LINES = 5.0  # where standard error is no terminal


class Display:
    def __init__(self, enabled: bool) -> None:
        self._enabled, self._console = enabled, Console(stderr=True, highlight=False)
        columns = (
            SpinnerColumn(),
            TextColumn("{task.description}"),
            BarColumn(20),
            TextColumn("{task.fields[facts]}"),
        )
        live = enabled and (self._console.is_terminal or self._console.is_jupyter)
        self._bar = Progress(
            *columns, console=self._console, transient=True, refresh_per_second=4, disable=not live
        )
        self._task = self._bar.add_task("", total=None, facts="")
        self._first: tuple[float, float] | None = None
        self._best = -float("inf")
        self._validated: float | None = None
        self._stage, self._facts = "searching", ""
        self._next_look = self._next_line = 0.0

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def announce(self, text: str) -> None:
        self._bar.update(self._task, description=text, facts="")
        if self._enabled and self._bar.disable:
            self._console.print(text)

    def update(self, generation: Generation) -> None:
        row = generation.row
        self._validated = self._validated if row["validation"] is None else row["validation"]
        self._best = max(self._best, row["best"])
        # A training score can be lucky, so a validated one replaces it as soon as there is one.
        best = self._best if self._validated is None else self._validated
        self._stage, self._facts = row["stage"], f"best {best:.5g}  size {row['size']}  "
        self.advance(generation.spent)

    def advance(self, spent: float) -> None:
        """`spent` is the share of the budget."""
        now = time.perf_counter()
        self._first = self._first or (now, spent)
        self._next_look = self._next_look or now + 4 * _SECONDS_BETWEEN_LOOKS  # an estimate needs some time
        if not self._enabled or now < self._next_look or spent <= self._first[1]:
            return
        self._next_look = now + _SECONDS_BETWEEN_LOOKS
        left = max(0.0, 1 - spent) * (now - self._first[0]) / (spent - self._first[1])
        facts = f"{self._facts}{timedelta(seconds=round(left))} left"
        self._bar.update(
            self._task, description=self._stage, total=1.0, completed=min(spent, 0.999), facts=facts
        )
        if self._bar.disable and now >= self._next_line:
            self._console.print(f"{min(spent, 1):4.0%}  {self._stage}  {facts}")
            self._next_line = now + _SECONDS_BETWEEN_LINES
