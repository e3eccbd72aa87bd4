"""Finished runs, one line of JSON each, so that an interrupted experiment goes on from them."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from gnpkit import limits
from gnpkit.arrays import Floats
from gnpkit.experiments.definition import Term
from gnpkit.experiments.measures import CURVES, NUMBERS, POINTS
from gnpkit.experiments.trials import Trial
from gnpkit.files import read_bytes, write_atomically
from gnpkit.validation import Options

ENOUGH_RUNS = 3  # for a verdict, and for a longer length to take the place of a shorter one


class Record(Options):
    variant: str
    key: str = ""  # the shelf adds `Trial.key`, since a worker may not see the source of a function
    run: int
    generations: int | None
    numbers: dict[str, float]
    lists: dict[str, list[float]]
    traces: list[tuple[list[str], list[list[int]], float]] | None = None

    def has(self, measure: str) -> bool:
        if measure in CURVES:
            return len(self.lists.get(measure, ())) == POINTS
        return measure in (self.numbers if measure in NUMBERS else self.lists) or (
            measure == "traces" and self.traces is not None
        )

    def value(self, term: Term) -> Any:
        """A number, or for a list its values. A curve gives the point at `term.at`, or else all."""
        if term.measure in NUMBERS:
            return self.numbers[term.measure]
        values = self.lists[term.measure]
        return values if term.at is None else values[max(0, round(term.at * POINTS) - 1)]


class Sample(NamedTuple):
    """The runs that some variants have in common, all at the same limit on their length."""

    records: dict[str, list[Record]]  # in the order of the runs
    cap: int | None  # the generations to which runs were cut

    @property
    def runs(self) -> int:
        return len(next(iter(self.records.values())))

    def values(self, term: Term) -> Floats:
        return np.array([record.value(term) for record in self.records[term.variant]], np.float64)


class Shelf:
    """One experiment's runs. A line that is damaged, or was made with other settings, is passed over."""

    def __init__(self, path: Path, trials: Mapping[str, Trial]) -> None:
        self.path, self.trials = path, trials
        self._keys = {name: trial.key() for name, trial in trials.items()}
        self._records: dict[tuple[str, int | None, int], Record] = {}
        content = read_bytes(path, limits.POLICY_FILE_BYTES) if path.exists() else b""
        self._ends_cleanly = content.endswith(b"\n") or not content
        for line in content.removeprefix(b"\xef\xbb\xbf").splitlines():
            try:
                self._take(Record.model_validate_json(line))
            except ValidationError:
                continue

    def _take(self, record: Record) -> None:
        same_settings = self._keys.get(record.variant) == record.key
        if same_settings and all(map(record.has, self.trials[record.variant].measures)):
            self._records[record.variant, record.generations, record.run] = record

    def __contains__(self, trial: Trial) -> bool:
        return (trial.variant, trial.generations, trial.run) in self._records

    def add(self, record: Record) -> None:
        values = record.model_dump(exclude_defaults=True) | {"key": self._keys[record.variant]}
        line = json.dumps(_short(values), separators=(",", ":"))
        with self.path.open("a", encoding="utf-8") as file:
            file.write(("" if self._ends_cleanly else "\n") + line + "\n")
        self._ends_cleanly = True
        self._take(Record.model_validate_json(line))

    def keep_only(self, trials: Iterable[Trial]) -> None:
        """Leave the other runs out of samples and tables. They stay in the file."""
        places = [(trial.variant, trial.generations, trial.run) for trial in trials]
        self._records = {place: self._records[place] for place in places}

    def sample(self, variants: Iterable[str]) -> Sample:
        """At the greatest length that has enough runs, or else at the one with the most."""
        trials = [self.trials[name] for name in dict.fromkeys(variants)]
        longest = max(trial.generations or 0 for trial in trials)
        lengths = {length for _, length, _ in self._records if length is not None and length < longest}
        samples = [self._sample(trials, cap) for cap in (None, *sorted(lengths, reverse=True))]
        enough = min(ENOUGH_RUNS, *(trial.runs for trial in trials))
        return max(samples, key=lambda sample: min(sample.runs, enough))

    def _sample(self, trials: Sequence[Trial], cap: int | None) -> Sample:
        places = [(trial.variant, trial.capped(cap).generations) for trial in trials]
        runs = sorted({run for _, _, run in self._records})
        common = [run for run in runs if all((*place, run) in self._records for place in places)]
        return Sample({place[0]: [self._records[*place, run] for run in common] for place in places}, cap)

    def write_csv(self, folder: Path) -> None:
        """runs.csv has a row for each run, and series.csv one for each point of a curve or list."""
        order = list(self.trials)
        records = sorted(self._records.values(), key=lambda one: (order.index(one.variant), one.run))
        names = [name for name in NUMBERS if any(name in record.numbers for record in records)]
        head = ["variant", "seed", "generations"]
        runs = [[one.variant, one.run, one.generations, *map(one.numbers.get, names)] for one in records]
        write_table(folder / "runs.csv", [[*head, *names], *runs])
        points = [
            [one.variant, one.run, one.generations, measure, place, value]
            for one in records
            for measure, values in one.lists.items()
            for place, value in enumerate(values, 1)
        ]
        write_table(folder / "series.csv", [[*head, "measure", "point", "value"], *points])


def write_table(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_whole(cell) for cell in row] for row in rows)
    write_atomically(path, text.getvalue())


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value


def _short(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _short(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_short(part) for part in value]
    return _whole(float(f"{value:.7g}") if isinstance(value, float) and not value.is_integer() else value)
