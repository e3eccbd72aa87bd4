"""The generation loop: budgets, the log, checkpoints, and stopping without losing work."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.policy.policy import Policy
from gnpkit.training.checkpoint import Progress, write_checkpoint
from gnpkit.training.folder import RunFolder
from gnpkit.training.method import Method, Report
from gnpkit.training.result import Row

TARGET_EPISODES = 100


@dataclass(frozen=True)
class Generation:
    """What a callback sees after each generation. If it returns True, the run ends there."""

    number: int  # counted from 1
    row: Row
    spent: float  # the share of the budget
    state: Any  # the method's own
    policy: Callable[[], Policy]  # gives the best policy so far


Callback = Callable[[Generation], bool | None]


class Loop:
    def __init__(
        self, method: Method[Any], folder: RunFolder | None, state: Any, progress: Progress, log: list[Row]
    ) -> None:
        self.method, self.folder, self.log = method, folder, log
        self.reached = (state, progress)  # one value, so that an interrupt cannot come between the two
        self._saved_rows = 0

    def run(self, callbacks: list[Callback]) -> None:
        """Search to the end. On any error, what was learned is saved first."""
        search = self.method.search
        state, progress = self.reached
        origin = time.perf_counter() - progress.seconds
        search.generation, search.runner.steps = progress.generation, progress.steps
        search.clock = lambda: time.perf_counter() - origin
        last_saved = search.clock()
        try:
            with _terminate_as_interrupt():
                if state is None:
                    state = self.method.start()
                while not progress.finished:
                    state, progress = self._generation(state, progress, callbacks)
                    self.reached = (state, progress)
                    if search.clock() - last_saved >= search.settings.checkpoint_seconds:
                        self._save_checkpoint()
                        last_saved = search.clock()
        finally:
            self._save_all()

    def _generation(self, state: Any, before: Progress, callbacks: list[Callback]) -> tuple[Any, Progress]:
        method, search = self.method, self.method.search
        state, report = method.advance(state)
        search.generation += 1
        finished = method.finished(state)
        if not method.plans_ahead:
            report = self._validated(state, report)
            target, steps = search.settings.target, search.runner.steps
            on_target = target is not None and report.validation is not None and report.validation >= target
            next_overruns = search.budget.steps is not None and 2 * steps - before.steps > search.budget.steps
            finished = finished or on_target or next_overruns or search.spent() >= 1
        row = {
            "generation": search.generation,
            "stage": report.stage,
            "seconds": round(search.clock(), 4),
            "steps": search.runner.steps,
            "best": report.best,
            "mean": report.mean,
            "validation": report.validation,
            "size": report.size,
            **report.details,
        }
        self.log.append(row)
        seen = Generation(search.generation, row, search.spent(), state, lambda: method.policy(state))
        for callback in callbacks:
            finished = callback(seen) is True or finished
        return state, Progress(search.generation, search.runner.steps, search.clock(), finished)

    def _validated(self, state: Any, report: Report) -> Report:
        """With a target, a training score that newly reaches it is checked on validation episodes."""
        settings = self.method.search.settings
        if settings.target is None or report.validation is not None or report.best < settings.target:
            return report
        if any(row["validation"] is not None for row in self.log[-5:]):
            return report
        seeds = episode_seeds(
            Purpose.VALIDATION, settings.seed, TARGET_EPISODES, len(self.log) * TARGET_EPISODES
        )
        scores = self.method.runner.play(self.method.policy(state).controller, seeds).scores
        return report._replace(validation=float(scores.mean()))

    def _save_checkpoint(self) -> None:
        state, progress = self.reached
        if self.folder is not None and progress.generation:
            # The log goes first: rows past the checkpoint are dropped on resuming, missing ones are lost.
            saved, self._saved_rows = self._saved_rows, 0
            self.folder.write_log(self.log[: progress.generation], saved)
            self._saved_rows = progress.generation
            write_checkpoint(self.folder.checkpoint, progress, state)

    def _save_all(self) -> None:
        self._save_checkpoint()
        state, progress = self.reached
        if self.folder is not None and progress.generation:
            self.method.policy(state).save(self.folder.policy)

    def extend(self) -> None:
        state, progress = self.reached
        if progress.generation:
            self.reached = (self.method.extended(state), replace(progress, finished=False))


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
