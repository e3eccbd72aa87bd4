"""`compare`: several methods, each trained with many seeds and tested on the same worlds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from gnpkit.arrays import Floats
from gnpkit.errors import InputError
from gnpkit.experiments.definition import Experiment, Term
from gnpkit.experiments.records import Shelf, write_table
from gnpkit.experiments.running import run_missing
from gnpkit.experiments.statistics import LEVEL, Estimate, estimate, figure, holm, p_value
from gnpkit.experiments.trials import first_trials, round_robin
from gnpkit.files import PathLike
from gnpkit.training.folder import locked
from gnpkit.training.settings import merged, parse_assignments
from gnpkit.training.train import Resources
from gnpkit.validation import validated

Methods = str | Sequence[Any] | Mapping[str, Any]


class Standing(NamedTuple):
    method: str
    scores: Floats  # each run's mean over the test worlds
    size: float
    steps: float
    seconds: float  # of CPU time; methods that share an evolution each show the whole of it

    @property
    def score(self) -> Estimate:
        return estimate(self.scores)


class Difference(NamedTuple):
    better: str
    worse: str
    gap: Estimate
    p: float  # of a paired t-test
    corrected: float  # by Holm's method, for the number of pairs


@dataclass(frozen=True, repr=False)
class Comparison:
    standings: list[Standing]  # the best first
    differences: list[Difference]
    episodes: int
    out: Path | None

    def summary(self) -> dict[str, Any]:
        methods = [
            {**one._asdict(), "scores": one.scores.tolist(), **_plain(one.score)} for one in self.standings
        ]
        pairs = [{**one._asdict(), "gap": _plain(one.gap)} for one in self.differences]
        return {
            "methods": methods,
            "pairs": pairs,
            "episodes": self.episodes,
            "out": self.out and str(self.out),
        }

    def __str__(self) -> str:
        runs = len(self.standings[0].scores)
        rows = [["method", "mean", "deviation", "95% interval", "size", "steps", "CPU s"]]
        for one in self.standings:
            score = one.score
            spread = [figure(score.deviation), f"{figure(score.low, 4)} to {figure(score.high, 4)}"]
            costs = map(figure, (one.size, one.steps, one.seconds))
            rows.append([one.method, figure(score.mean, 4), *(spread if runs > 1 else "--"), *costs])
        text = f"Test scores of {runs} runs each, on the same {self.episodes} unseen episodes\n\n"
        text += _aligned(rows)
        rows = [["paired t-test", "difference", "p", "corrected (Holm)", "at 5%"]]
        for pair in self.differences:
            sure = "differ" if pair.corrected < LEVEL else "not shown"
            p_values = (f"{pair.p:.2g}", f"{pair.corrected:.2g}")
            rows.append([f"{pair.better} - {pair.worse}", str(pair.gap), *p_values, sure])
        return text + (f"\n\n{_aligned(rows)}" if self.differences and runs > 1 else "")

    def __repr__(self) -> str:
        return f"<Comparison: {', '.join(f'{one.method} {one.score}' for one in self.standings)}>"


def _plain(found: Estimate) -> dict[str, Any]:
    interval = [found.low, found.high] if found.margin < inf else None
    return {"mean": found.mean, "deviation": found.deviation, "interval": interval}


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )


def compare(
    world: Any,
    methods: Methods,
    *,
    runs: int = 30,
    episodes: int = 200,
    seed: int = 0,
    out: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: bool = False,
    world_settings: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Comparison:
    """`methods` are names, as in "gnp,gnp-mra[order=2]", or a mapping from labels to settings.

    Other keywords are settings for each method that has them; `steps` gives all the same budget.
    With `out`, the runs, their CSV and the plots are kept there, and a second call goes on from them.
    """
    variants = _variants(methods)
    plots = [
        {"title": "Test scores", "variants": list(variants)},
        {"title": "Training", "measure": "training_curve", "variants": list(variants)},
    ]
    shared = merged(settings, {"world": world_settings or {}})
    values = {"world": world, "runs": runs, "test_worlds": episodes, "first_seed": seed, "settings": shared}
    experiment = validated(Experiment, {"name": "compare", **values, "variants": variants, "plots": plots})
    trials = first_trials(experiment)
    with TemporaryDirectory() as scratch, locked(folder := Path(out or scratch)):
        shelf = Shelf(folder / "runs.jsonl", trials)
        run_missing(
            round_robin(trials.values()), {"compare": shelf}, Resources(workers, cluster, None, progress)
        )
        shelf.keep_only(round_robin(trials.values()))
        comparison = _compared(shelf, episodes, None if out is None else folder)
        if out is not None:
            from gnpkit.experiments.plots import draw_plots

            shelf.write_csv(folder)
            pairs = ([*pair[:2], pair.gap.mean, pair.p, pair.corrected] for pair in comparison.differences)
            write_table(folder / "tests.csv", [["better", "worse", "difference", "p", "corrected"], *pairs])
            draw_plots(experiment, shelf, folder)
    return comparison


def _compared(shelf: Shelf, episodes: int, out: Path | None) -> Comparison:
    sample, standings = shelf.sample(shelf.trials), []
    for name in shelf.trials:
        costs = (float(sample.values(Term(name, cost)).mean()) for cost in ("size", "steps", "seconds"))
        standings.append(Standing(name, sample.values(Term(name, "test")), *costs))
    standings.sort(key=lambda one: -one.score.mean)
    gaps = [(a.method, b.method, a.scores - b.scores) for a, b in combinations(standings, 2)]
    p_values = [p_value(gap) for _, _, gap in gaps]
    tests = zip(gaps, p_values, holm(p_values).tolist(), strict=True)
    differences = [Difference(a, b, estimate(gap), p, corrected) for (a, b, gap), p, corrected in tests]
    return Comparison(standings, differences, episodes, out)


def _variants(methods: Methods) -> dict[str, dict[str, Any]]:
    if isinstance(methods, Mapping):
        return {
            name: dict(own) if isinstance(own, Mapping) else _variant(own) for name, own in methods.items()
        }
    listed = _split(methods) if isinstance(methods, str) else methods
    variants = {str(getattr(one, "__name__", one)): _variant(one) for one in listed}
    if not variants or len(variants) < len(listed):
        raise InputError("name each method once, as in gnp,gnp-mra,gnp-mra[order=2]")
    return variants


def _variant(method: Any) -> dict[str, Any]:
    found = re.fullmatch(r"(.+?)\[(.*)\]", method) if isinstance(method, str) else None
    return {**parse_assignments(_split(found[2])), "method": found[1]} if found else {"method": method}


def _split(text: str) -> list[str]:
    """At the commas that stand outside brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "[") - (character == "]")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    if depth:
        raise InputError(f"the brackets in {text!r} do not match")
    return [part.strip() for part in parts if part.strip()]
