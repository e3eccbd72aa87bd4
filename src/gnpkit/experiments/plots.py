"""An experiment's plots. The kind of each follows from its measure."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gnpkit.arrays import Floats
from gnpkit.experiments.claims import length_of
from gnpkit.experiments.definition import Experiment, Plot, Term
from gnpkit.experiments.measures import CURVES, MEASURES, NUMBERS, POINTS
from gnpkit.experiments.records import Sample, Shelf
from gnpkit.experiments.statistics import estimate
from gnpkit.files import write_atomically

_STYLE: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.alpha": 0.3,
    "legend.frameon": False,
    "font.size": 9,
}
_DASHES = ("-", "--", "-.", ":")  # variants that share an evolution have the same training curve
_MARKERS = "osD^vP*X<>"


def draw_plots(experiment: Experiment, shelf: Shelf, folder: Path) -> list[Path]:
    paths = []
    for plot in experiment.plots:
        terms = experiment.terms_of(plot)
        sample = shelf.sample(term.variant for term in terms)
        if not sample.runs:
            continue
        with rc_context(_STYLE):
            figure, image = Figure((7.5, 4), layout="constrained"), io.BytesIO()
            note = _draw(figure, plot, terms, sample)
            length = length_of(sample, shelf)
            length = f", {length} generations" if length[0].isdigit() else ""
            figure.suptitle(plot.title, fontweight="bold")
            figure.supxlabel(note.format(runs=sample.runs) + length, fontsize=8, color="0.4")
            figure.savefig(image, format="png", dpi=110)
        stem = re.sub(r"\W+", "-", plot.title.lower()).strip("-")[:80] or "plot"
        paths.append(folder / f"{stem}.png")
        if paths[-1] in paths[:-1]:
            paths[-1] = folder / f"{stem}-{len(paths)}.png"
        write_atomically(paths[-1], image.getvalue())
    return paths


def _draw(figure: Figure, plot: Plot, terms: list[Term], sample: Sample) -> str:
    """Returns what the marks stand for."""
    measure = terms[0].measure
    if measure == "traces":
        _traces(figure, terms, sample)
        return "the first run"
    if measure.endswith("_usage"):
        _usage(figure, terms, sample)
        return "the first run"
    axes = figure.add_subplot()
    same = len({term.measure for term in terms}) == 1
    label = MEASURES[measure].label if same else MEASURES[plot.measure].label.removeprefix("test ")
    if not plot.lines and (measure in NUMBERS or terms[0].at is not None):
        _dots(axes, plot.terms, [sample.values(term) for term in terms], label)
        return "each of {runs} runs, and their mean with its 95% interval"
    if plot.lines:
        _sweep(axes, plot, [sample.values(term) for term in terms])
    else:
        _series(axes, plot.terms, terms, sample)
    axes.set_ylabel(label)
    axes.grid(axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return "means of {runs} runs" + ("" if measure == "by_world" else ", with 95% intervals")


def _bounds(values: Floats) -> tuple[Floats, Floats]:
    """The mean and the margin of each column. A single run has no margin to draw."""
    found = np.array([estimate(column) for column in values.T])
    return found[:, 0], np.nan_to_num(found[:, 2], posinf=0)


def _dots(axes: Axes, names: Sequence[str], values: list[Floats], label: str) -> None:
    means, margins = _bounds(np.array(values).T)
    for row, runs in enumerate(values):
        spread = np.linspace(-0.2, 0.2, len(runs) + 2)[1:-1]
        axes.plot(runs, row + spread, "o", color=f"C{row}", alpha=0.45, markersize=4, markeredgewidth=0)
    axes.errorbar(means, range(len(names)), xerr=margins, fmt="D", color="black", capsize=4, markersize=5)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
    axes.grid(axis="x")


def _sweep(axes: Axes, plot: Plot, values: list[Floats]) -> None:
    places, lines = np.arange(len(plot.x)), len(plot.lines)
    for number, name in enumerate(plot.lines):
        means, margins = _bounds(np.array(values[number * len(places) :][: len(places)]).T)
        shifted = places + (number - (lines - 1) / 2) * min(0.06, 0.4 / lines)
        style = _MARKERS[number % len(_MARKERS)] + ("" if isinstance(plot.x[0], str) else "-")
        axes.errorbar(shifted, means, margins, fmt=style, capsize=3, markersize=4, label=f" {name}")
    axes.set_xticks(places, [x if isinstance(x, str) else f"{x:g}" for x in plot.x])
    axes.set(xlabel=plot.x_label, xlim=(-0.5, len(places) - 0.5))


def _series(axes: Axes, names: Sequence[str], terms: list[Term], sample: Sample) -> None:
    lengths = {records[0].generations for records in sample.records.values()}
    afterwards = terms[0].measure in ("changing_curve", "renewed_curve")
    in_generations = None not in lengths and not afterwards
    for number, (name, term) in enumerate(zip(names, terms, strict=True)):
        means, margins = _bounds(sample.values(term))
        if term.measure in CURVES:
            length = (sample.records[term.variant][0].generations or 0) if in_generations else 100
            x = np.arange(1, POINTS + 1) * length / POINTS
            axes.plot(x, means, linestyle=_DASHES[number % len(_DASHES)], label=f" {name}")
            axes.fill_between(x, means - margins, means + margins, alpha=0.15, linewidth=0)
        else:
            style = _MARKERS[number % len(_MARKERS)] + "-"
            axes.plot(np.arange(len(means)) + 1, means, style, markersize=3, linewidth=0.6, label=f" {name}")
    whole = "episodes after training" if afterwards else "budget"
    along = "generation" if in_generations else f"per cent of the {whole}"
    axes.set_xlabel(along if terms[0].measure in CURVES else "test world")


def _usage(figure: Figure, terms: list[Term], sample: Sample) -> None:
    panels = figure.subplots(len(sample.records), squeeze=False, sharey=True)[:, 0]
    for axes, variant in zip(panels, sample.records, strict=True):
        own = [term for term in terms if term.variant == variant]
        for number, term in enumerate(own):
            shares, width = sample.records[variant][0].value(term), 0.85 / len(own)
            label = term.measure.removesuffix("_usage")
            axes.bar(np.arange(len(shares)) + number * width, shares, width, label=label)
        axes.set(title=variant, ylabel="share of usage")
    panels[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
    panels[-1].set_xlabel("node")


def _traces(figure: Figure, terms: list[Term], sample: Sample) -> None:
    figure.set_size_inches(max(5, 3 * len(terms)), 6.4)
    panels = figure.subplots(2, len(terms), squeeze=False)
    for column, term in zip(panels.T, terms, strict=True):
        drawings = sample.records[term.variant][0].traces or []
        for axes, world, (rows, paths, score) in zip(column, ("training", "test"), drawings, strict=False):
            cells = np.array([list(row) for row in rows])
            axes.imshow(cells == "#", cmap="Greys", vmax=1.6)
            for symbol, marker, color, name in (("$", "s", "peru", "tile"), (".", "o", "black", "hole")):
                axes.plot(*np.nonzero(cells == symbol)[::-1], marker, color=color, markersize=8, label=name)
            for agent, path in enumerate(paths):
                y, x = np.reshape(path, (-1, 2)).T + 0.12 * (agent % 3 - 1)
                shade = colormaps["Set1"](agent % 9)
                axes.plot(x, y, color=shade, linewidth=1.4)
                axes.plot(x[0], y[0], "*", color=shade, markersize=11, label=None if agent else "start")
            axes.set(title=f"{term.variant}, {world}: {score:g}", xticks=[], yticks=[])
    panels[0, -1].legend(loc="upper left", bbox_to_anchor=(1, 1))
