"""A run's folder: its settings, log, checkpoint, policy and result."""

import csv
import io
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from filelock import FileLock, Timeout
from pydantic import Field, TypeAdapter, ValidationError

from gnpkit import limits
from gnpkit.engine.journal import Pages
from gnpkit.errors import InputError
from gnpkit.evaluation import Evaluation
from gnpkit.files import PathLike, read_text, write_atomically
from gnpkit.policy.file import load
from gnpkit.training.checkpoint import read_pages, write_pages
from gnpkit.training.result import Result, Row
from gnpkit.training.settings import read_toml
from gnpkit.validation import Options, first_problem
from gnpkit.worlds.base import WorldReference

_LOCK = ".lock"
_COLUMNS = ("generation", "stage", "seconds", "steps", "best", "mean", "validation", "size")


class _StoredResult(Options):
    scores: list[float] = Field(min_length=1)
    steps: int
    search_seconds: float
    versions: dict[str, str]
    remarks: tuple[str, ...]
    before: float | None = None


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.settings, self.world = self.path / "settings.toml", self.path / "world.json"
        self.log, self.checkpoint = self.path / "log.csv", self.path / "checkpoint.zip"
        self.policy, self.result = self.path / "policy.json", self.path / "result.json"
        self.origin = self.path / "origin.json"  # the policy that `adapt` began with
        self.journal = self.path / "journal"  # the episodes played since the checkpoint

    @classmethod
    def numbered(cls, parent: Path, stem: str) -> "RunFolder":
        """Make a folder whose name is not yet taken."""
        for number in count(1):
            try:
                (parent / f"{stem}-{number}").mkdir(parents=True)
            except FileExistsError:
                continue
            break
        return cls(parent / f"{stem}-{number}")

    def check_unused(self) -> None:
        if self.path.exists() and (
            not self.path.is_dir() or any(not _is_leftover(entry) for entry in self.path.iterdir())
        ):
            raise InputError(
                f"{self.path} already exists, and a run never overwrites another; "
                f"name another folder, or go on with `gnpkit resume {self.path}`"
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        with locked(self.path):
            for draft in self.path.glob(".*.part"):
                draft.unlink()
            yield

    def write_settings(self, settings: dict[str, Any], world: WorldReference) -> None:
        write_atomically(self.world, TypeAdapter(WorldReference).dump_json(world))
        write_atomically(self.settings, tomli_w.dumps(settings))

    def forget_settings(self) -> None:
        """Free the folder of a run that was refused before it had done anything."""
        if not self.checkpoint.exists():
            self.settings.unlink()
            self.clear_journal()

    def read_settings(self) -> dict[str, Any]:
        if not self.settings.is_file():
            raise InputError(f"{self.path} is not a run: it has no {self.settings.name}")
        return read_toml(self.settings)

    def read_world(self) -> WorldReference:
        world: WorldReference = self._read_json(self.world, WorldReference)
        return world

    def write_log(self, rows: list[Row], append: bool) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]) if rows else _COLUMNS, lineterminator="\n")
        if not append:
            writer.writeheader()
        writer.writerows(rows)
        if not append:
            write_atomically(self.log, text.getvalue())
            return
        with self.log.open("a", encoding="utf-8") as file:
            file.write(text.getvalue())
            file.flush()
            os.fsync(file.fileno())

    def read_log(self, generations: int | None = None) -> list[Row]:
        """Rows past `generations` are dropped: a crash may have left them, whole or not."""
        lines = filter(None, map(str.strip, read_text(self.log, limits.CHECKPOINT_BYTES).splitlines()))
        rows = []
        try:
            for row in islice(csv.DictReader(lines, restval="?"), generations):
                if not row.keys() >= set(_COLUMNS) or None in row:
                    raise ValueError(f"its columns are not {', '.join(_COLUMNS)} and the method's own")
                rows.append({name: _cell(name, text) for name, text in row.items()})
                if rows[-1]["generation"] != len(rows):
                    raise ValueError(f"generation {len(rows)} is missing")
            if len(rows) < (generations or 0):
                raise ValueError(f"it has {len(rows)} of {generations} generations")
        except (ValueError, csv.Error) as error:
            raise InputError(f"{self.log} is damaged: {error}") from None
        return rows

    def add_to_journal(self, pages: Pages) -> None:
        write_pages(self.journal / f"{len(self._journal_files()):08}.zip", pages)

    def read_journal(self) -> Pages:
        pages: Pages = {}
        for path in self._journal_files():
            with suppress(InputError):  # those episodes are played again
                for batch, parts in read_pages(path).items():
                    pages.setdefault(batch, {}).update(parts)
        return pages

    def clear_journal(self) -> None:
        shutil.rmtree(self.journal, ignore_errors=True)

    def _journal_files(self) -> list[Path]:
        return sorted(self.journal.glob("*.zip"))

    def write_result(self, result: Result) -> None:
        stored = {name: getattr(result, name) for name in _StoredResult.model_fields if name != "scores"}
        write_atomically(self.result, json.dumps({**stored, "scores": result.evaluation.scores.tolist()}))

    def read_result(self) -> Result:
        settings = self.read_settings()
        if not self.result.is_file():
            raise InputError(
                f"the run in {self.path} is not finished; go on with `gnpkit resume {self.path}`"
            )
        stored = self._read_json(self.result, _StoredResult)
        evaluation = Evaluation(np.array(stored.scores))
        facts = stored.model_dump(exclude={"scores"})
        return Result(
            load(self.policy), evaluation, log=self.read_log(), settings=settings, out=self.path, **facts
        )

    @staticmethod
    def _read_json(path: Path, model: Any) -> Any:
        try:
            return TypeAdapter(model).validate_json(read_text(path, limits.POLICY_FILE_BYTES))
        except ValidationError as error:
            raise InputError(f"{path} is damaged: {first_problem(error, 'field')}") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder and be its only writer. The system frees the lock however the process ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / _LOCK, timeout=0).acquire()
    except Timeout:
        raise InputError(f"another process is writing in {folder}") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    with lock:
        yield


def _is_leftover(entry: Path) -> bool:
    """What a run that was killed before it had written its settings leaves behind."""
    return entry.name in (_LOCK, "world.json", "origin.json") or entry.match(".*.part")


def _cell(name: str, text: str) -> Any:
    if name == "stage":
        return text
    return None if text == "" else int(text) if text.isdecimal() else float(text)
