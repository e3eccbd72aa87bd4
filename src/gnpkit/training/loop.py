"""The generation loop: budgets, the log, checkpoints, and stopping without losing work."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.policy.policy import Policy
from gnpkit.training.checkpoint import Checkpoint, Progress
from gnpkit.training.folder import RunFolder
from gnpkit.training.keeper import Keeper
from gnpkit.training.log import Log
from gnpkit.training.method import Method, Report
from gnpkit.training.result import Row

TARGET_EPISODES = 100
_MOST_SPENT = 1.1


class _Overrun(Exception):
    pass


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
    """`latest` is the last whole generation. Its state is None until the method has started."""

    def __init__(
        self, method: Method[Any], folder: RunFolder | None, latest: Checkpoint[Any], log: list[Row]
    ) -> None:
        self.method, self.folder, self.latest, self.log = method, folder, latest, Log(log)
        self._keeper: Keeper | None = None

    def run(self, callbacks: list[Callback], show: Callable[[float], None] | None = None) -> Policy:
        """Search to the end. On any error, what was learned is saved first.

        With `show`, the budget is watched within generations too, and `show` is told the share that is spent.
        """
        search, runner, progress = self.method.search, self.method.runner, self.latest.progress
        if self.folder is not None:
            self._keeper = Keeper(self.folder, self.method, self.latest, self.log)
            runner.journal = self._keeper.journal
        origin = time.perf_counter() - progress.seconds
        search.generation, runner.steps = progress.generation, progress.steps
        search.clock = lambda: time.perf_counter() - origin
        try:
            if self.latest.state is None:
                self._reach(self.method.start(), Progress(0, runner.steps, search.clock()))
            runner.watcher = None if show is None else partial(self._watch, show)
            while not self.latest.progress.finished:
                self._reach(*self._generation(self.latest.state, self.latest.progress, callbacks))
        except _Overrun:
            generation = self.latest.progress.generation
            self._reach(self.latest.state, Progress(generation, runner.steps, search.clock(), finished=True))
        finally:
            runner.journal = runner.watcher = None
            saved = None if self._keeper is None else self._keeper.save()
        return saved or self.method.policy(self.latest.state)

    def _watch(self, show: Callable[[float], None]) -> None:
        """In a Python world, which may be costly, a generation that takes far too much is given up."""
        spent = self.method.search.spent()
        show(spent)
        if spent > _MOST_SPENT and not (self.method.plans_ahead or self.method.world.compiled):
            raise _Overrun

    def _reach(self, state: Any, progress: Progress) -> None:
        self.latest = replace(self.latest, state=state, progress=progress)
        if self._keeper is not None:
            self._keeper.reach(self.latest)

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
        if any(row["validation"] is not None for row in self.log.rows(-5)):
            return report
        seeds = episode_seeds(
            Purpose.VALIDATION, settings.seed, TARGET_EPISODES, len(self.log) * TARGET_EPISODES
        )
        scores = self.method.runner.play(self.method.policy(state).controller, seeds).scores
        return report._replace(validation=float(scores.mean()))


@contextmanager
def terminate_as_interrupt() -> Iterator[None]:
    """SIGTERM and a closed terminal stop a run as Ctrl-C does, unless the program handles them."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    may_listen = threading.current_thread() is threading.main_thread()
    unclaimed = [number for number in numbers if may_listen and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in unclaimed:
            signal.signal(number, signal.default_int_handler)
        yield
    finally:
        for number in unclaimed:
            signal.signal(number, signal.SIG_DFL)
