"""The results as a Markdown table, and as a plot of score against CPU time."""

from pathlib import Path
from statistics import median

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from benchmarks.peers.contest import EVENTS, TOOLS, Point, read_results

COLOURS = {"gnpkit": "#D55E00", "ppo": "#0072B2", "neat-python": "#009E73", "fracnetics": "#777777"}


def curves(tool: str, world: str) -> list[list[Point]]:
    """The points of each seed."""
    return [trial["points"] for (name, _), trial in sorted(read_results(tool).items()) if name == world]


def spread(values: list[float]) -> str:
    if len(values) == 1:
        return f"{values[0]:.4g}"
    return f"{median(values):.4g} ({min(values):.4g} to {max(values):.4g})"


def row(world: str, tool: str, points: list[Point]) -> str:
    scores = [point["score"] for point in points]
    error = f"{np.std(scores, ddof=1) / np.sqrt(len(scores)):.2g}" if len(scores) > 1 else ""
    seconds = [round(point["seconds"], 1) for point in points]
    time = f"{median(seconds):.3g}" if EVENTS[world].target is None else spread(seconds)
    kinds = " or ".join(sorted({point.get("kind", "") for point in points}))
    size = kinds and f"{kinds}: {spread([point['size'] for point in points])}"
    return "| " + " | ".join([world, tool, str(len(points)), time, spread(scores), error, size]) + " |"


def table() -> str:
    """Medians over seeds, with their ranges. A peer has a row for its end, gnpkit one for each budget."""
    lines = ["| world | tool | seeds | CPU seconds | score | standard error | size |", "|---" * 7 + "|"]
    for world in EVENTS:
        for tool in TOOLS:
            if found := curves(tool, world):
                ends = zip(*found, strict=True) if tool == "gnpkit" else [[points[-1] for points in found]]
                lines += [row(world, tool, list(points)) for points in ends]
    return "\n".join(lines)


def draw(path: Path) -> None:
    figure, handles = Figure((13, 7), layout="constrained"), {}
    for world, axes in zip(EVENTS, figure.subplots(2, 3).flat, strict=True):
        for tool, colour in COLOURS.items():
            lines = [np.array([(p["seconds"], p["score"]) for p in found]).T for found in curves(tool, world)]
            for seconds, scores in lines:
                axes.plot(seconds, scores, ".-", color=colour, alpha=0.3, linewidth=0.8)
            if lines:
                times = np.geomspace(*np.median([seconds[[0, -1]] for seconds, _ in lines], axis=0), 200)
                middle = np.median([np.interp(np.log(times), np.log(x), y) for x, y in lines], axis=0)
                style = {"color": colour, "linewidth": 2.2, "marker": "o", "markevery": [-1]}
                (handles[tool],) = axes.plot(times, middle, **style)
        axes.set(title=world, xscale="log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.25)
    figure.supxlabel("CPU seconds of training (thin: each seed; thick: their median)")
    figure.supylabel("mean score on unseen episodes")
    figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=90)
