"""Where tasks run. Threads, processes and a cluster all stand behind `Workers`."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from gnpkit.engine.results import Episodes
from gnpkit.engine.simulator import Simulator, Task
from gnpkit.worlds.base import World


class Workers(Protocol):
    count: int
    tasks_each: int  # how many tasks for each worker a batch of episodes is best cut into

    def play(self, tasks: Sequence[Task]) -> list[Episodes]: ...

    def close(self) -> None: ...


class Threads:
    """For a compiled world. The calling thread is one of the workers."""

    def __init__(self, world: World, count: int) -> None:
        self.count, self.tasks_each = count, 1
        self._simulators = [Simulator(world) for _ in range(count)]
        self._pool = ThreadPoolExecutor(max(1, count - 1))

    def play(self, tasks: Sequence[Task]) -> list[Episodes]:
        results: dict[int, Episodes] = {}
        waiting, cancelled = iter(list(enumerate(tasks))), threading.Event()

        def work(simulator: Simulator) -> None:
            for index, task in waiting:
                results[index] = simulator.play(task, cancelled.is_set)

        others = [self._pool.submit(work, simulator) for simulator in self._simulators[1 : len(tasks)]]
        try:
            work(self._simulators[0])
            for other in others:
                other.result()
        except BaseException:
            cancelled.set()
            for _ in waiting:
                pass
            for other in others:
                other.exception()
            raise
        return [results[index] for index in range(len(tasks))]

    def close(self) -> None:
        self._pool.shutdown()
        for simulator in self._simulators:
            simulator.close()
