"""Carrying out trials, on any number of workers, and keeping each as it finishes."""

import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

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


def run_together(trials: list[Trial]) -> list[Record]:
    """Train once, for trials that share their evolution, and measure each."""
    settings = trials[0].settings
    worlds = trials[0].stage.worlds(settings.run)
    with ExitStack() as stack:
        method = open_method(worlds[0], settings, Resources(workers=1), stack, None)
        for trial in trials:
            if isinstance(method, Evolution) and isinstance(trial.settings.options, EvolutionOptions):
                method.collect_for(trial.settings.options)
        guards, timeout = method.runner.guards, settings.run.step_timeout
        runners = Runners(
            *(stack.enter_context(Runner(world, 1, guards=guards, step_timeout=timeout)) for world in worlds)
        )
        loop = Loop(method, None, unstarted({}, worlds[0]), [])
        curves: list[dict[str, list[float]]] = [
            {name: [] for name in trial.measures if name in WATCHED} for trial in trials
        ]
        measuring = 0.0

        def extend_curves(state: Any, points: int) -> None:
            for trial, own in zip(trials, curves, strict=True):
                for name, curve in own.items():
                    if len(curve) < points:
                        subject = Subject(trial, method, state, loop.log.rows(), runners)
                        curve += [float(WATCHED[name].take(subject))] * (points - len(curve))

        def watch(generation: Generation) -> None:
            nonlocal measuring
            began = time.process_time()
            extend_curves(generation.state, min(int(generation.spent * POINTS + 1e-9), POINTS - 1))
            measuring += time.process_time() - began

        method.warm_up()
        began = time.process_time()
        loop.run([watch, *filter(None, [settings.callback])])
        seconds, state = time.process_time() - began - measuring, loop.latest.state
        extend_curves(state, POINTS)
        subject = Subject(trials[0], method, state, loop.log.rows(), runners, seconds)
        return [
            _record(replace(subject, trial=trial), own) for trial, own in zip(trials, curves, strict=True)
        ]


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
