"""The episodes of the generation under way, so that a resumed run need not play them again.

A generation follows from the state before it and from its episodes. So a run that stops in the middle of
one starts it anew, and is handed each episode that it had already played.
"""

import hashlib
import time
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from gnpkit.arrays import Array
from gnpkit.engine.results import Episodes, Trace
from gnpkit.engine.tasks import Task

# By a batch's fingerprint and the first episode of a part of it: that part's results.
Pages = dict[str, dict[int, tuple[Array, ...]]]


class Journal:
    """It ignores the first `patience` seconds of a generation, so that quick ones cost nothing."""

    def __init__(self, saved: Pages, patience: float, on_note: Callable[[], None]) -> None:
        self._saved, self._patience, self._on_note = saved, patience, on_note
        self.unsaved: Pages = {}
        self._began = time.perf_counter()
        self._latest: tuple[Task | None, str] = (None, "")

    def start_generation(self) -> None:
        self._saved, self.unsaved, self._began = {}, {}, time.perf_counter()

    def recall(self, task: Task) -> dict[int, Episodes]:
        """The parts of this batch that were played before, by their first episode."""
        page = self._saved.get(self._fingerprint(task), {}) if self._saved else {}
        parts, end = {}, 0
        for first, (scores, steps, marks, learned, *trace) in sorted(page.items()):
            if first >= end:
                end, knowledge = first + len(scores), task.controller.knowledge
                if learned.size:
                    knowledge = knowledge.copy()
                    knowledge[np.unique(task.individuals[first:end])] = learned
                parts[first] = Episodes(scores, steps, marks, knowledge, Trace(*trace))
        return parts

    def note(self, task: Task, first: int, part: Episodes) -> None:
        if time.perf_counter() - self._began < self._patience:
            return
        players = task.individuals[first : first + len(part.scores)]
        learned = part.knowledge[np.unique(players)] if task.carry and part.knowledge.size else np.zeros(0)
        trace = part.trace.frames, part.trace.notes, part.trace.ends
        page = self.unsaved.setdefault(self._fingerprint(task), {})
        if len(players) == len(task.seeds):
            page.clear()  # the whole batch is quicker to store than its parts
        page[first] = tuple(map(np.array, (part.scores, part.steps, part.marks, learned, *trace)))
        self._on_note()

    def _fingerprint(self, task: Task) -> str:
        if self._latest[0] is not task:
            digest = hashlib.sha256()
            _feed(digest.update, task)
            self._latest = (task, digest.hexdigest())
        return self._latest[1]


def _feed(update: Callable[[bytes], None], value: Any) -> None:
    if isinstance(value, np.ndarray):
        # The padding between a record's fields holds anything.
        for column in [value[name] for name in value.dtype.names or ()] or [value]:
            update(repr(column.shape).encode() + column.tobytes())
    elif is_dataclass(value):
        _feed(update, tuple(getattr(value, field.name) for field in fields(value)))
    elif isinstance(value, tuple):
        for part in value:
            _feed(update, part)
    else:
        update(f"{value},".encode())
