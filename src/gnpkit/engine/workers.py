"""Where tasks run. Threads, processes and a cluster all stand behind `Workers`."""

import logging
import os
from collections.abc import Sequence
from typing import Any, Protocol

import cloudpickle

from gnpkit import limits
from gnpkit.engine.hosted import HostedSimulator, NotPortable
from gnpkit.engine.simulator import Simulator
from gnpkit.engine.tasks import Receiver, Task
from gnpkit.engine.threads import Threads
from gnpkit.errors import InputError
from gnpkit.worlds.base import World


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def play(self, tasks: Sequence[Task], receive: Receiver) -> None:
        """Calls `receive` in this thread as each task ends."""

    def close(self) -> None: ...


def worker_count(asked: int | None) -> int:
    """By default, the cores that this process may use."""
    if asked is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= asked <= limits.WORKERS:
        raise InputError(f"workers must be from 1 to {limits.WORKERS}, not {asked}")
    return asked


def open_workers(world: World, count: int, cluster: Any, step_timeout: float) -> Workers:
    if cluster is not None:
        from gnpkit.engine.cluster import Cluster

        return Cluster(world, cluster, count, step_timeout)
    if world.compiled or count == 1:
        return local_threads(world, count, step_timeout)
    return Processes(world, count, step_timeout)


def local_threads(world: World, count: int, step_timeout: float) -> Threads:
    simulators = [Simulator(world) for _ in range(count)]
    needs_watching = step_timeout > 0 and not world.trusted
    own = None if needs_watching else simulators.pop()
    return Threads(simulators, step_timeout, own)


def pickled(world: World) -> bytes:
    try:
        return bytes(cloudpickle.dumps(world))
    except Exception as error:
        raise NotPortable(error) from error


class Processes:
    """For a world that holds the GIL. One that cannot be copied gets a single worker, in this process."""

    def __init__(self, world: World, count: int, step_timeout: float) -> None:
        self._world, self._step_timeout = world, step_timeout
        try:
            copy = pickled(world)
            self._threads = Threads([HostedSimulator(copy) for _ in range(count)], step_timeout)
        except NotPortable as reason:
            self._stay_here(reason)

    @property
    def count(self) -> int:
        return self._threads.count

    def play(self, tasks: Sequence[Task], receive: Receiver) -> None:
        try:
            self._threads.play(tasks, receive)
        except NotPortable as reason:
            self._threads.close()
            self._stay_here(reason)
            self._threads.play(tasks, receive)

    def _stay_here(self, reason: NotPortable) -> None:
        logging.getLogger("gnpkit").warning(
            "Note: using one worker, because the world cannot be copied to another process (%s). "
            "To use more, give a function that makes the world.",
            reason,
        )
        self._threads = local_threads(self._world, 1, self._step_timeout)

    def close(self) -> None:
        self._threads.close()
