"""Spreading episodes over workers. The results never depend on how many there are."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from typing import Any, Self

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.engine.controller import Controller, Guard
from gnpkit.engine.journal import Journal
from gnpkit.engine.results import Episodes
from gnpkit.engine.simulator import Simulator
from gnpkit.engine.tasks import MOST_EPISODES, Task, join
from gnpkit.engine.workers import open_workers, worker_count
from gnpkit.worlds.base import World

STEP_TIMEOUT = 600.0
_SECONDS_WORTH_PROCESSES = 3.0  # less work is done before they have started
# The least work that is worth sending away:
_THREAD_SECONDS, _PROCESS_SECONDS, _CLUSTER_SECONDS = 0.0002, 0.005, 0.05
_MOST_SECONDS = 0.5  # in a task, since one that is cut off is lost
# For each worker, however long the episodes seem to take:
_MOST_COMPILED_TASKS, _MOST_TASKS = 64, 4096


class Runner:
    """Plays episodes in one world, under the same guards, and counts their steps."""

    def __init__(
        self,
        world: World,
        workers: int | None = None,
        *,
        guards: tuple[Guard, ...] = (),
        cluster: Any = None,
        step_timeout: float = STEP_TIMEOUT,
    ) -> None:
        self.world, self.guards = world, guards
        self.steps = 0
        self.journal: Journal | None = None
        self.watcher: Callable[[], None] | None = None  # called whenever `steps` has grown
        count, self._step_timeout = worker_count(workers), step_timeout
        needs_processes = cluster is None and count > 1 and not world.compiled
        self._processes_to_start = count if needs_processes else 0  # until there is enough work for them
        self._workers = open_workers(world, 1 if needs_processes else count, cluster, step_timeout)
        local_seconds = _THREAD_SECONDS if world.compiled else _PROCESS_SECONDS
        self._least_seconds = local_seconds if cluster is None else _CLUSTER_SECONDS
        self._seconds, self._episode_seconds = 0.0, math.inf

    @property
    def workers(self) -> int:
        """How many episodes can be under way at once. On a cluster it changes as workers come and go."""
        return self._processes_to_start or self._workers.count

    def play(
        self,
        controller: Controller,
        seeds: Ints,
        individuals: Ints | None = None,
        *,
        record: bool = False,
        carry: bool = False,
        salt: int = 0,
    ) -> Episodes:
        """Play `individuals[i]`, by default the first, on `seeds[i]`. See `Task` for the options.

        With `carry`, each individual's episodes must stand together.
        """
        players = np.zeros(len(seeds), np.int64) if individuals is None else individuals
        # A process is sent each controller once. The copy tells it that the arrays may have changed since.
        task = Task(replace(controller), players, seeds, self.guards, record, carry, salt)
        return self._try_out(task) if self._processes_to_start else self._spread(task)

    def scores(self, controller: Controller, seeds: Ints, individuals: Ints | None = None) -> Floats:
        """The score of each individual, by default all, on each seed."""
        players = np.arange(len(controller.action_values)) if individuals is None else individuals
        episodes = self.play(controller, np.tile(seeds, len(players)), np.repeat(players, len(seeds)))
        return episodes.scores.reshape(len(players), len(seeds))

    def warm_up(self, controller: Controller) -> None:
        """Compile this kind of controller and start the workers, so that neither is timed as search."""
        nothing = np.zeros(0, np.int64)
        task = Task(controller, nothing, nothing, self.guards)
        self._start_processes()
        Simulator(self.world).compile(task)  # once, here; the workers find it in the cache
        self._workers.play([task] * self._workers.count, _ignore)

    def _start_processes(self) -> None:
        count, self._processes_to_start = self._processes_to_start, 0
        if count:
            self._workers.close()
            self._workers = open_workers(self.world, count, None, self._step_timeout)

    def _try_out(self, task: Task) -> Episodes:
        """Time the first episodes here, and start the processes if the rest would take long."""
        if self._episode_seconds == math.inf:
            Simulator(self.world).compile(task.split([1])[0])
            self._workers.play([replace(task, seeds=task.seeds[:0])], _ignore)
        tasks, left = task.split([1, 4, 16]), len(task.seeds)
        parts: list[Episodes] = []
        for part in tasks:
            if parts and self._seconds + left * self._episode_seconds > _SECONDS_WORTH_PROCESSES:
                self._start_processes()
            parts.append(self._spread(part))
            left -= len(part.seeds)
        return join(tasks, parts)

    def _spread(self, task: Task) -> Episodes:
        # A compiled world makes its traces about as fast as a disk takes them.
        journal = None if task.record and self.world.compiled else self.journal
        parts, workers = {} if journal is None else journal.recall(task), self._workers.count
        cuts = self._cuts(len(task.seeds), workers)
        for first, part in parts.items():
            self.steps += int(part.steps.sum())
            end = first + len(part.scores)
            cuts = [first, end, *(cut for cut in cuts if not first < cut < end)]
        tasks = task.split(cuts)
        firsts = list(accumulate((len(one.seeds) for one in tasks[:-1]), initial=0))
        missing = {first: one for first, one in zip(firsts, tasks, strict=True) if first not in parts}
        places = list(missing)

        def receive(index: int, part: Episodes) -> None:
            if places[index] not in parts:  # a world that proves not to be portable starts the batch again
                self.steps += int(part.steps.sum())
            parts[places[index]] = part
            if journal is not None and len(parts) < len(tasks):
                journal.note(task, places[index], part)
            if self.watcher is not None:
                self.watcher()

        began = time.perf_counter()
        self._workers.play(list(missing.values()), receive)
        taken = time.perf_counter() - began
        self._seconds += taken
        episodes = join(tasks, [parts[first] for first in firsts])
        if played := sum(len(one.seeds) for one in missing.values()):
            self._episode_seconds = max(taken, 1e-6) * min(workers, len(missing)) / played
            if journal is not None:
                journal.note(task, 0, episodes)
        return episodes

    def _cuts(self, episodes: int, workers: int) -> list[int]:
        """Tasks shrink towards the end of a batch, so that the workers finish together."""
        least = max(1, int(self._least_seconds / self._episode_seconds))
        # A compiled world's episodes are so many and so short that equal shares even out.
        if workers == 1 or self.world.compiled:
            least = max(least, math.ceil(episodes / workers))
        most_tasks = workers * (_MOST_COMPILED_TASKS if self.world.compiled else _MOST_TASKS)
        most = min(
            max(int(_MOST_SECONDS / self._episode_seconds), math.ceil(episodes / most_tasks)), MOST_EPISODES
        )
        cuts = [0]
        while (left := episodes - cuts[-1]) > 0:
            cuts.append(cuts[-1] + min(max(least, left // (2 * workers)), most))
        return cuts

    def close(self) -> None:
        self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _ignore(index: int, episodes: Episodes) -> None:
    pass
