"""A simulator in a worker process. If that dies, another takes over its task."""

import atexit
import pickle
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from gnpkit.arrays import Ints
from gnpkit.engine.controller import Controller
from gnpkit.engine.process import Process, ProcessDied
from gnpkit.engine.remote import ATTEMPTS
from gnpkit.engine.results import Episodes
from gnpkit.engine.simulator import Simulator
from gnpkit.engine.tasks import Counters, Task
from gnpkit.errors import WorldError


class NotPortable(Exception):
    """The world cannot be copied to another process."""


class HostedSimulator:
    def __init__(self, pickled_world: bytes) -> None:
        self.counters = Counters()
        self._world = pickled_world
        self._process: Process | None = Process()  # it starts up while the caller compiles
        self._has_world = False
        self._controller: Controller | None = None  # the one that the process holds

    def play(self, task: Task, cancelled: Callable[[], bool]) -> Episodes:
        for _ in range(ATTEMPTS):
            process = self._process = self._process or Process()
            if cancelled():
                raise KeyboardInterrupt
            try:
                return self._play_in(process, task)
            except ProcessDied as death:
                last = f"({death}) {self.counters.place(task)}"
                self.counters = Counters()
                self._process, self._has_world, self._controller = None, False, None
                if cancelled():
                    raise KeyboardInterrupt from None
        raise WorldError(f"the world ended its process {ATTEMPTS} times in a row, last {last}")

    def _play_in(self, process: Process, task: Task) -> Episodes:
        if not self._has_world:
            # The counters are shared memory, so that they can be read even when the process is stuck in C.
            with TemporaryDirectory(prefix="gnpkit-", ignore_cleanup_errors=True) as folder:
                path = Path(folder, "counters")
                self.counters = Counters(_mapped(path, "w+"))
                process.call(_take_world, self._world, path)
            self._has_world = True
        unchanged: Any = None
        sent = replace(task, controller=unchanged) if task.controller is self._controller else task
        self._controller = task.controller
        episodes: Episodes = process.call(_play, sent)
        return episodes

    def abort(self) -> None:
        process = self._process
        if process is not None:
            process.kill()

    def close(self) -> None:
        if self._process is not None:
            self._process.close()


def _mapped(path: Path, mode: Any) -> Ints:
    return np.asarray(np.memmap(path, np.int64, mode, shape=Counters.SIZE))


_held: dict[str, Any] = {}  # in the worker process: its simulator and the batch's controller


def _take_world(pickled_world: bytes, counters: Path) -> None:
    try:
        world = pickle.loads(pickled_world)
    except Exception as error:
        raise NotPortable(error) from error
    _held["simulator"] = Simulator(world, Counters(_mapped(counters, "r+")))
    atexit.register(_held["simulator"].close)


def _play(task: Task) -> Episodes:
    _held["controller"] = task.controller or _held["controller"]
    episodes: Episodes = _held["simulator"].play(replace(task, controller=_held["controller"]))
    return episodes
