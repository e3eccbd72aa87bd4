"""Carrying out trials, on any number of workers, and keeping each as it finishes."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any, cast

import numpy as np
from rich.console import Console

from gnpkit.engine.jobs import run_jobs
from gnpkit.engine.runner import Runner
from gnpkit.experiments.measures import MEASURES, NUMBERS, POINTS, WATCHED
from gnpkit.experiments.records import Record, Shelf
from gnpkit.experiments.subject import Runners, Subject
from gnpkit.experiments.trials import Trial
from gnpkit.published.evolution import Evolution
from gnpkit.published.options import EvolutionOptions
from gnpkit.training.loop import Generation, Loop
from gnpkit.training.train import Resources, open_method, unstarted


class _Observer:
    """Follows one training, extends each trial's curves, and measures a trial when it has its length."""

    def __init__(self, trials: list[Trial], loop: Loop, runners: Runners) -> None:
        self.loop, self.runners = loop, runners
        self.waiting = dict(enumerate(trials))
        self.records: dict[int, Record] = {}
        self.curves: list[dict[str, list[float]]] = [
            {name: [] for name in trial.measures if name in WATCHED} for trial in trials
        ]
        self._collect()
        loop.method.warm_up()
        self._began = time.process_time()

    def watch(self, generation: Generation) -> None:
        def points(trial: Trial) -> int:
            if trial.generations and trial.generations != self.loop.method.search.budget.generations:
                return generation.number * POINTS // trial.generations
            return min(int(generation.spent * POINTS + 1e-9), POINTS - 1)

        self._measure(generation.state, points)

    def finish(self) -> list[Record]:
        self._measure(self.loop.latest.state, lambda trial: POINTS)
        return [record for _, record in sorted(self.records.items())]

    def _collect(self) -> None:
        if isinstance(method := self.loop.method, Evolution):
            method.collect_for(cast(EvolutionOptions, one.settings.options) for one in self.waiting.values())

    def _measure(self, state: Any, points: Callable[[Trial], int]) -> None:
        seconds = time.process_time() - self._began
        for number, trial in list(self.waiting.items()):
            due, curves = points(trial), self.curves[number]
            if due < POINTS and all(len(curve) >= due for curve in curves.values()):
                continue
            subject = Subject(trial, self.loop.method, state, self.loop.log.rows(), self.runners, seconds)
            for name, curve in curves.items():
                curve += [float(WATCHED[name].take(subject))] * (due - len(curve))
            if due == POINTS:
                self.records[number] = _record(subject, curves)
                del self.waiting[number]
                self._collect()
        self._began = time.process_time() - seconds  # measuring is no part of training


def run_together(trials: list[Trial]) -> list[Record]:
    """Train once, for trials that share their evolution, and measure each."""
    longest = max(trials, key=lambda trial: trial.generations or 0)
    settings, worlds = longest.settings, longest.stage.worlds(longest.settings.run)
    with ExitStack() as stack:
        method = open_method(worlds[0], settings, Resources(workers=1), stack, None)
        guards, timeout = method.runner.guards, settings.run.step_timeout
        runners = Runners(
            *(stack.enter_context(Runner(world, 1, guards=guards, step_timeout=timeout)) for world in worlds)
        )
        loop = Loop(method, None, unstarted({}, worlds[0]), [])
        observer = _Observer(trials, loop, runners)
        loop.run([observer.watch, *filter(None, [settings.callback])])
        return observer.finish()


def _record(subject: Subject, curves: dict[str, list[float]]) -> Record:
    trial = subject.trial
    values = {name: MEASURES[name].take(subject) for name in trial.measures if name not in WATCHED}
    traces = values.pop("traces", None)
    lists = {name: np.asarray(value).tolist() for name, value in values.items() if name not in NUMBERS}
    return Record(
        variant=trial.variant,
        run=trial.run,
        generations=trial.generations,
        numbers={name: float(value) for name, value in values.items() if name in NUMBERS},
        lists=lists | curves,
        traces=traces,
    )


def run_missing(trials: Iterable[Trial], shelves: Mapping[str, Shelf], resources: Resources) -> None:
    """Run, in their order, the trials that are not on their experiment's shelf."""
    together: dict[str, list[Trial]] = {}
    for trial in trials:
        if trial not in shelves[trial.experiment]:
            together.setdefault(trial.evolution(), []).append(trial)
    groups, began = list(together.values()), time.perf_counter()
    console = Console(
        stderr=True, highlight=False, markup=False, soft_wrap=True, quiet=not resources.progress
    )
    if groups:
        console.print(f"{len(groups)} trainings to run; the first may have to compile")
    finished = run_jobs(run_together, groups, resources.workers, resources.cluster)
    for done, (index, records) in enumerate(finished, 1):
        for trial, record in zip(groups[index], records, strict=True):
            shelves[trial.experiment].add(record)
        first, left = groups[index][0], (time.perf_counter() - began) * (len(groups) / done - 1)
        others = f" and {len(records) - 1} more" if len(records) > 1 else ""
        console.print(
            f"{done}/{len(groups)}  {first.experiment}, seed {first.run}: {first.variant}{others}"
            f"  about {left // 60:.0f}:{left % 60 // 1:02.0f} left"
        )
