"""Keeping a run's folder up to date, so that little is lost whenever the run stops."""

import math
import time
from typing import Any

from gnpkit.engine.journal import Journal
from gnpkit.training.checkpoint import Checkpoint, write_checkpoint
from gnpkit.training.folder import RunFolder
from gnpkit.training.method import Method
from gnpkit.training.result import Row

_PATIENCE = 0.2  # the share of the time between checkpoints after which a generation's episodes are kept
_POLICY_SHARE = 0.005  # of the time, for writing the best policy so far


class Keeper:
    """`latest` is the last whole generation, and `log` has at least its rows."""

    def __init__(
        self, folder: RunFolder, method: Method[Any], latest: Checkpoint[Any], log: list[Row]
    ) -> None:
        self._folder, self._method, self._log = folder, method, log
        self._latest, self._saved, self._saved_rows = latest, latest, 0
        self._interval = method.search.settings.checkpoint_seconds
        self._due, self._policy_due = time.perf_counter() + self._interval, -math.inf
        self.journal = Journal(folder.read_journal(), _PATIENCE * self._interval, self._save_if_due)

    def reach(self, latest: Checkpoint[Any]) -> None:
        self._latest = latest
        self.journal.start_generation()
        self._save_if_due()

    def save(self) -> None:
        self._policy_due = -math.inf
        self._save()

    def _save_if_due(self) -> None:
        if time.perf_counter() >= self._due:
            self._save()

    def _save(self) -> None:
        latest, folder = self._latest, self._folder
        if latest is not self._saved:
            # The log goes first: rows past the checkpoint are dropped on resuming, missing ones are lost.
            saved, self._saved_rows = self._saved_rows, 0
            folder.write_log(self._log[: latest.progress.generation], saved)
            self._saved_rows = latest.progress.generation
            write_checkpoint(folder.checkpoint, latest)
            self._saved = latest
            folder.clear_journal()
        if self.journal.unsaved:
            folder.add_to_journal(self.journal.unsaved)
            self.journal.unsaved = {}
        began = time.perf_counter()
        if latest.state is not None and began >= self._policy_due:
            self._method.policy(latest.state).save(folder.policy)
            self._policy_due = began + (time.perf_counter() - began) / _POLICY_SHARE
        self._due = time.perf_counter() + self._interval
