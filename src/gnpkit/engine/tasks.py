"""A batch of episodes as a task: cutting it up for workers, watching its progress, joining the results."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gnpkit.arrays import Ints
from gnpkit.engine.controller import Controller, Guard
from gnpkit.engine.episode import JOB
from gnpkit.engine.results import Episodes, Trace

MOST_EPISODES = 2**16  # in a task that is cut for workers
Receiver = Callable[[int, Episodes], None]  # takes a task's index and its results


@dataclass(frozen=True)
class Task:
    """Episode `i` is played by `individuals[i]` on `seeds[i]`."""

    controller: Controller
    individuals: Ints
    seeds: Ints
    guards: tuple[Guard, ...] = ()
    record: bool = False
    carry: bool = False  # an individual keeps what it learns from each of its episodes to the next
    salt: int = 0

    def split(self, cuts: Sequence[int]) -> list["Task"]:
        """Cut before each of these episodes or, with `carry`, before the next individual's first."""
        count = len(self.seeds)
        if self.carry:
            starts = np.append(np.flatnonzero(np.diff(self.individuals, prepend=-1)), count)
            cuts = starts[np.searchsorted(starts, np.minimum(cuts, count))].tolist()
        inner = sorted({cut for cut in cuts if 0 < cut < count})
        if not inner:
            return [self]
        return [
            replace(self, individuals=self.individuals[first:last], seeds=self.seeds[first:last])
            for first, last in pairwise([0, *inner, count])
        ]


def join(tasks: Sequence[Task], parts: Sequence[Episodes]) -> Episodes:
    """The episodes of the task that was split into `tasks`."""
    if len(parts) == 1:
        return parts[0]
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


class Counters:
    """The cells in which the episode loop counts. Another thread or process reads them to see where it is."""

    _RUNS, _CURSOR, _STEPS = 0, 1, 4
    SIZE = _STEPS + MOST_EPISODES

    def __init__(self, cells: Ints | None = None) -> None:
        self._cells = np.zeros(self.SIZE, np.int64) if cells is None else cells

    def cleared(self, episodes: int) -> tuple[Ints, Ints]:
        """A new task's `Jobs.cursor` and `Jobs.steps`."""
        self._cells[self._CURSOR : self._STEPS + episodes] = 0
        steps = self._cells[self._STEPS :][:episodes]
        if episodes > MOST_EPISODES:  # one learner's episodes, which cannot be cut
            steps = np.zeros(episodes, np.int64)
        return self._cells[self._CURSOR : self._STEPS], steps

    @contextmanager
    def running(self) -> Iterator[None]:
        """The count of runs is odd during one."""
        self._cells[self._RUNS] += 1
        try:
            yield
        finally:
            self._cells[self._RUNS] += 1

    def position(self) -> tuple[int, int, int] | None:
        """The run, episode and step, which together change with every step. None between runs."""
        run, episode = int(self._cells[self._RUNS]), int(self._cells[self._CURSOR + JOB])
        step = int(self._cells[min(self._STEPS + episode, self.SIZE - 1)])
        return (run, episode, step) if run % 2 else None

    def place(self, task: Task) -> str:
        """The position in words."""
        position = self.position()
        if position is None or position[1] >= len(task.seeds):
            return "while it was starting"
        return f"at step {position[2]} of the episode with seed {task.seeds[position[1]]}"
