"""`reproduce`: run experiments, and judge their claims."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gnpkit.errors import InputError
from gnpkit.experiments.claims import Finding, claims_table, judged, plain_text, scores_table
from gnpkit.experiments.definition import PUBLISHED, Experiment, load_experiment
from gnpkit.experiments.records import Shelf
from gnpkit.experiments.running import run_missing
from gnpkit.experiments.trials import first_trials, round_robin
from gnpkit.files import PathLike, write_atomically
from gnpkit.training.folder import locked
from gnpkit.training.train import Resources

QUICK_WARNING = "These are quick runs, far too small to say anything about the claims."


@dataclass(frozen=True, repr=False)
class Reproduction:
    findings: list[Finding]
    out: Path
    quick: bool = False

    def summary(self) -> dict[str, Any]:
        return {"claims": [one._asdict() for one in self.findings], "quick": self.quick, "out": str(self.out)}

    def tally(self) -> str:
        counts = Counter(finding.verdict for finding in self.findings)
        return ", ".join(f"{verdict}: {count}" for verdict, count in sorted(counts.items())) or "no claims"

    def __str__(self) -> str:
        lines, last = [], None
        for one in self.findings:
            lines += [] if one.experiment == last else ["", one.experiment]
            last = one.experiment
            lines.append(f"  {one.verdict:14} {one.claim}")
            lines += [f"{'':17}published: {one.published}"] if one.published else []
            lines += [f"{'':17}ours: {one.ours} (runs: {one.runs}; length: {one.length})"] if one.runs else []
        return "\n".join([*lines[1:], "", self.tally(), *([QUICK_WARNING] if self.quick else [])])

    def __repr__(self) -> str:
        return f"<Reproduction: {self.tally()}>"


def reproduce(
    experiments: PathLike | Sequence[PathLike] = "all",
    *,
    runs: int | None = None,
    generations: int | None = None,
    quick: bool = False,
    report_only: bool = False,
    out: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: bool = False,
) -> Reproduction:
    """Run built-in experiments by name, "all" the published ones, or TOML files.

    Runs that `out` holds already are kept. `generations` cuts every run short, and `report_only` runs none.
    """
    for name, count in (("runs", runs), ("generations", generations)):
        if count is not None and not 1 <= count <= 10**6:
            raise InputError(f"{name} must be from 1 to 1,000,000, not {count}")
    named = [experiments] if isinstance(experiments, str | os.PathLike) else experiments
    sources = dict.fromkeys(
        one for name in map(str, named) for one in (PUBLISHED if name == "all" else [name])
    )
    loaded = [load_experiment(source) for source in sources]
    if not loaded or len({experiment.name for experiment in loaded}) < len(loaded):
        raise InputError("name at least one experiment, and no two files of the same name")
    folder = Path(out or Path("runs") / ("reproduce-quick" if quick else "reproduce"))
    firsts = {experiment.name: first_trials(experiment, runs, quick) for experiment in loaded}

    def shelves() -> dict[str, Shelf]:
        return {name: Shelf(folder / f"{name}.jsonl", trials) for name, trials in firsts.items()}

    if not report_only:
        with locked(folder):
            trials = (trial.capped(generations) for own in firsts.values() for trial in own.values())
            run_missing(round_robin(trials), shelves(), Resources(workers, cluster, progress=progress))
    elif not folder.is_dir():
        raise InputError(f"there are no runs to report on in {folder}")
    findings = [
        finding
        for experiment, shelf in zip(loaded, shelves().values(), strict=True)
        for finding in _report(experiment, shelf, folder / experiment.name, quick)
    ]
    return Reproduction(findings, folder, quick)


def _report(experiment: Experiment, shelf: Shelf, folder: Path, quick: bool) -> list[Finding]:
    from gnpkit.experiments.plots import draw_plots

    findings = [judged(claim, experiment, shelf) for claim in experiment.claims]
    shelf.write_csv(folder)
    parts = [
        f"# {plain_text(experiment.title or experiment.name)}\n",
        *([f"**{QUICK_WARNING}**\n"] if quick else []),
        "Figures are means over runs, with 95% intervals.\n",
        *([claims_table(findings)] if findings else []),
        scores_table(experiment, shelf),
        *(f"![]({path.name})\n" for path in draw_plots(experiment, shelf, folder)),
    ]
    write_atomically(folder / "report.md", "\n".join(parts))
    return findings
