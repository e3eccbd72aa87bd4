"""Keeping a run's folder up to date, so that little is lost whenever the run stops."""

import time
from typing import Any

from gnpkit.engine.journal import Journal
from gnpkit.policy.policy import Policy
from gnpkit.training.checkpoint import Checkpoint, write_checkpoint
from gnpkit.training.folder import RunFolder
from gnpkit.training.log import Log
from gnpkit.training.method import Method

_PATIENCE = 0.2  # the share of the time between checkpoints after which a generation's episodes are kept
_POLICY_SECONDS = 0.005  # between two writings of the best policy so far, for each of its rules or nodes


class Keeper:
    """`latest` is the last whole generation, and `log` has at least its rows."""

    def __init__(self, folder: RunFolder, method: Method[Any], latest: Checkpoint[Any], log: Log) -> None:
        self._folder, self._method, self._log = folder, method, log
        self._latest, self._saved, self._saved_rows = latest, latest, 0
        self._interval = method.search.settings.checkpoint_seconds
        self._policy_time = time.perf_counter()
        self._due = self._policy_time + self._interval
        self.journal = Journal(folder.read_journal(), _PATIENCE * self._interval, self._save_if_due)

    def reach(self, latest: Checkpoint[Any]) -> None:
        self._latest = latest
        self.journal.start_generation()
        self._save_if_due()

    def save(self) -> Policy | None:
        """Write everything. Gives the best policy so far, if the method has started."""
        self._save_work()
        return self._save_policy()

    def _save_if_due(self) -> None:
        if (now := time.perf_counter()) >= self._due:
            self._save_work()
            size = sum(row["size"] for row in self._log.rows(-1))
            if now - self._policy_time >= size * _POLICY_SECONDS:
                self._save_policy()
            self._due = time.perf_counter() + self._interval

    def _save_work(self) -> None:
        latest, folder = self._latest, self._folder
        if latest is not self._saved:
            # The log goes first: rows past the checkpoint are dropped on resuming, missing ones are lost.
            saved, self._saved_rows = self._saved_rows, 0
            folder.write_log(self._log.rows(saved, latest.progress.generation), append=saved > 0)
            self._saved_rows = latest.progress.generation
            write_checkpoint(folder.checkpoint, latest)
            self._saved = latest
            folder.clear_journal()
        if self.journal.unsaved:
            folder.add_to_journal(self.journal.unsaved)
            self.journal.unsaved = {}

    def _save_policy(self) -> Policy | None:
        if self._latest.state is None:
            return None
        policy = self._method.policy(self._latest.state)
        policy.save(self._folder.policy)
        self._policy_time = time.perf_counter()
        return policy
