"""The report's charts, as SVG that follows the page's light or dark colours."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gnpkit.arrays import Floats
from gnpkit.evaluation import Evaluation

if TYPE_CHECKING:
    from gnpkit.policy.shrinking import SizeCurve

_ACCENT, _GOOD, _MUTED, _LINE, _INK = "#3567c9", "#1c8455", "#667085", "#e4e7ec", "#101828"
_VARIABLES = {_ACCENT: "accent", _GOOD: "good", _MUTED: "muted", _LINE: "line", _INK: "ink"}
_STYLE: Any = {
    "svg.fonttype": "none",
    "font.size": 9.5,
    "text.color": _MUTED,
    "text.parse_math": False,
    "axes.labelcolor": _MUTED,
    "axes.edgecolor": _LINE,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": _LINE,
    "legend.frameon": False,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    **{
        f"{axis}tick.{name}": value for axis in "xy" for name, value in (("color", _MUTED), ("major.size", 0))
    },
}
_MOST_POINTS = 600


@contextmanager
def _chart(name: str, x: str, y: str) -> Iterator[Any]:
    with matplotlib.rc_context({**matplotlib.rcParamsDefault, **_STYLE, "svg.hashsalt": name}):
        axes = Figure((5.6, 3.1), layout="constrained").subplots()
        axes.set(xlabel=x, ylabel=y)
        yield axes


def _svg(axes: Any, label: str) -> str:
    file = io.StringIO()
    unsaid = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    axes.figure.savefig(file, format="svg", transparent=True, metadata=unsaid)
    text = file.getvalue().partition("<svg ")[2]
    text = re.sub(r"<style.*?</style>| id=\"(?![pm][0-9a-f]{10}\")\w[\w.]*\"", "", text, flags=re.DOTALL)
    text = re.sub(r"font-family: [^;\"]*", "font-family: system-ui, sans-serif", text)
    for colour, variable in _VARIABLES.items():
        text = text.replace(colour, f"var(--{variable}, {colour})")
    return f'<svg role="img" aria-label="{label}" {text}'


def learning_chart(log: Sequence[dict[str, Any]], final: float) -> str:
    seconds, best, mean, validation = (
        np.array([row.get(name) for row in log], float) for name in ("seconds", "best", "mean", "validation")
    )
    with _chart("learning", "seconds of search", "score") as axes:
        has_population = 2 * np.sum(best > mean) > len(log)
        _plot_trend(axes, seconds, best, "training, best" if has_population else "training", _ACCENT)
        if has_population:
            _plot_trend(axes, seconds, mean, "training, mean", _MUTED)
        if (known := np.isfinite(validation)).any():
            steps = {"drawstyle": "steps-post", "marker": "o", "markersize": 3 if known.sum() < 40 else 0}
            axes.plot(seconds[known], validation[known], color=_GOOD, label="validation", **steps)
        axes.axhline(final, color=_INK, linewidth=0.9, linestyle=(0, (4, 3)), label="unseen")
        _mark_stages(axes, log)
        axes.set_xlim(left=0)
        axes.figure.legend(loc="outside lower center", ncols=4, handlelength=1.4, columnspacing=1.2)
        return _svg(axes, "Score against the time of the search")


def _plot_trend(axes: Any, seconds: Floats, scores: Floats, label: str, colour: str) -> None:
    """A long, noisy series is drawn faintly, under its running median."""
    seconds, scores = seconds[np.isfinite(scores)], scores[np.isfinite(scores)]
    reach, kept = len(scores) // 40, np.arange(0, len(scores), len(scores) // _MOST_POINTS + 1)
    reaches = np.minimum(reach, np.minimum(kept // 2, len(scores) - 1 - kept))
    trend = [np.median(scores[at - near : at + near + 1]) for at, near in zip(kept, reaches, strict=True)]
    if reach:
        axes.plot(seconds[kept], scores[kept], color=colour, alpha=0.22, linewidth=0.8)
    axes.plot(seconds[kept], trend, color=colour, label=label, marker="o", markersize=3 * (len(kept) < 15))


def _mark_stages(axes: Any, log: Sequence[dict[str, Any]]) -> None:
    ends = [(stage, list(rows)[-1]["seconds"]) for stage, rows in groupby(log, lambda row: row["stage"])]
    begin = 0.0
    for place, (stage, end) in enumerate(ends if 1 < len(ends) < 30 else []):
        if place % 2:
            axes.axvspan(begin, end, color=_LINE, alpha=0.45, linewidth=0, zorder=0)
        if end - begin > 0.016 * len(stage) * ends[-1][1]:
            axes.text((begin + end) / 2, 1.02, stage, ha="center", transform=axes.get_xaxis_transform())
        begin = end


def spread_chart(evaluation: Evaluation) -> str:
    scores, values = evaluation.scores, np.unique(evaluation.scores)
    with _chart("spread", "score of an episode", "episodes") as axes:
        if (values % 1 == 0).all() and values[-1] - values[0] < 60:
            bins = np.arange(values[0] - 2.5, values[-1] + 3)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        else:
            bins = np.histogram_bin_edges(scores, int(np.clip(len(scores) ** 0.5, 10, 32)))
        axes.hist(scores, bins, color=_ACCENT, rwidth=0.88)
        axes.axvline(evaluation.mean, color=_INK, linewidth=0.9, linestyle=(0, (4, 3)))
        axes.text(evaluation.mean, 1.02, "mean", ha="center", transform=axes.get_xaxis_transform())
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        return _svg(axes, "The spread of unseen scores")


def size_chart(curve: "SizeCurve") -> str:
    rows = curve.summary()
    sizes, means, errors = (np.array([row[name] for row in rows]) for name in ("size", "mean", "stderr"))
    unit = {"rules": "rules", "table": "rows"}.get(curve.points[0].policy.kind, "nodes")
    with _chart("size", unit, "score") as axes:
        places = np.log(np.maximum(sizes, 0.5))
        axes.fill_between(places, means - errors, means + errors, color=_ACCENT, alpha=0.18, linewidth=0)
        axes.plot(places, means, color=_ACCENT, marker="o", markersize=5)
        axes.plot(places[-1], means[-1], color=_GOOD, marker="o", markersize=9)
        at_top = {"transform": axes.get_xaxis_transform(), "color": _GOOD}
        axes.text(places[-1], 1.02, "this policy", ha="center", **at_top)
        ticks = [len(sizes) - 1]
        for place in reversed(range(len(sizes) - 1)):
            ticks += [place] * bool(places[ticks[-1]] - places[place] > 0.07 * np.ptp(places))
        axes.set_xticks(places[ticks], [f"{size:,}" for size in sizes[ticks]])
        return _svg(axes, "Score against size")
