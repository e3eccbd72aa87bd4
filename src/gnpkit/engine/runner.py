"""Spreading episodes over workers. The results never depend on how many there are."""

import os
from dataclasses import replace
from typing import Any, Self

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.engine.controller import Controller, Guard
from gnpkit.engine.results import Episodes, Trace
from gnpkit.engine.simulator import Task
from gnpkit.engine.workers import Threads, Workers
from gnpkit.worlds.base import World

STEP_TIMEOUT = 600.0
_LEAST_COMPILED_STEPS = 2000  # fewer are not worth waking a thread for


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_workers(world: World, count: int, cluster: Any, step_timeout: float) -> Workers:
    return Threads(world, count if world.compiled else 1)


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
        self._episode_length = float("inf")
        self._workers = open_workers(world, workers or available_cores(), cluster, step_timeout)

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
        whole = Task(controller, players, seeds, self.guards, record, carry, salt)
        cuts = self._cuts(players, carry)
        tasks = [replace(whole, individuals=players[part], seeds=seeds[part]) for part in cuts]
        parts = self._workers.play(tasks)
        episodes = parts[0] if len(parts) == 1 else _join(tasks, parts)
        steps = int(episodes.steps.sum())
        self.steps += steps
        self._episode_length = steps / len(seeds) if len(seeds) else self._episode_length
        return episodes

    def scores(self, controller: Controller, seeds: Ints, individuals: Ints | None = None) -> Floats:
        """The score of each individual, by default all, on each seed."""
        players = np.arange(len(controller.action_values)) if individuals is None else individuals
        episodes = self.play(controller, np.tile(seeds, len(players)), np.repeat(players, len(seeds)))
        return episodes.scores.reshape(len(players), len(seeds))

    def warm_up(self, controller: Controller) -> None:
        """Compile this kind of controller and start the workers, so that neither is timed as search."""
        nothing = np.zeros(0, np.int64)
        task = Task(controller, nothing, nothing, self.guards)
        self._workers.play([task] * self._workers.count)

    def _cuts(self, players: Ints, carry: bool) -> list[slice]:
        parts = self._workers.count * self._workers.tasks_each if self._workers.count > 1 else 1
        if self.world.compiled and len(players):
            parts = int(min(parts, 1 + len(players) * self._episode_length / _LEAST_COMPILED_STEPS))
        if parts == 1 or len(players) < 2:
            return [slice(None)]
        starts = np.flatnonzero(np.diff(players, prepend=-1)) if carry else np.arange(len(players))
        parts = min(parts, len(starts))
        bounds = [*starts[np.arange(parts) * len(starts) // parts].tolist(), len(players)]
        return [slice(bounds[part], bounds[part + 1]) for part in range(parts)]

    def close(self) -> None:
        self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _join(tasks: list[Task], parts: list[Episodes]) -> Episodes:
    knowledge = parts[0].knowledge
    if tasks[0].carry and knowledge.size:
        knowledge = knowledge.copy()
        for task, part in zip(tasks, parts, strict=True):
            players = np.unique(task.individuals)
            knowledge[players] = part.knowledge[players]
    return Episodes(
        np.concatenate([part.scores for part in parts]),
        np.concatenate([part.steps for part in parts]),
        np.concatenate([part.marks for part in parts]),
        knowledge,
        Trace.join([part.trace for part in parts]),
    )
