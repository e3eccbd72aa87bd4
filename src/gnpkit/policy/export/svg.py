"""A graph drawn as SVG, with no outside program."""

import textwrap
import unicodedata
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from gnpkit.graph.genome import Graph
from gnpkit.policy.explanation import percent
from gnpkit.policy.export.diagram import Arrow, Diagram, diagram_of
from gnpkit.policy.export.layout import Link, Point, lay_out
from gnpkit.policy.policy import Policy
from gnpkit.policy.text import caption
from gnpkit.policy.words import Words
from gnpkit.templating import render

if TYPE_CHECKING:
    from gnpkit.policy.usage import Usage

_MOST_ARROWS = 44  # beyond this, lines cannot be followed, so a box names the nodes that are drawn elsewhere
_LINE, _MARGIN = 17, 16


def svg_file(policy: Policy) -> str:
    return graph_svg(policy, notes=caption(policy))


def graph_svg(policy: Policy, usage: "Usage | None" = None, notes: Sequence[str] = ()) -> str:
    assert isinstance(policy.program, Graph)
    diagram = diagram_of(policy.program, Words(policy.interface))
    sideways = len(diagram.arrows) > _MOST_ARROWS
    drawn = _spanning(diagram) if sideways else [a for a in diagram.arrows if a.source != a.target]
    boxes = _boxes(diagram, drawn, usage)

    def turned(point: Point) -> Point:
        return point[::-1] if sideways else point

    sizes: dict[Hashable, Point] = {
        node: turned((box["width"], box["height"])) for node, box in boxes.items()
    }
    backward = [False] * len(drawn) if sideways else _backward(diagram, drawn)
    links = [Link("start", diagram.start, (1, 1))]
    for arrow, is_back in zip(drawn, backward, strict=True):
        upper, lower = (arrow.target, arrow.source) if is_back else arrow[:2]
        links.append(
            Link(upper, lower, turned((_width(arrow.label, 12) + 10, 18)) if arrow.label else (2, 2))
        )
    centres, routes = lay_out({"start": turned((44, 18)), **sizes}, links)
    for node, box in boxes.items():
        box["x"], box["y"] = turned(centres[node])
    arrows = []
    for arrow, is_back, route in zip(
        [Arrow(-1, diagram.start, "", False), *drawn], [False, *backward], routes, strict=True
    ):
        share = None if usage is None else usage.links.get(arrow[:2], 0.0 if arrow.source >= 0 else None)
        path = _path([turned(point) for point in route.points[:: -1 if is_back else 1]], sideways)
        at, width = turned(route.label), _width(arrow.label, 12) + 10
        arrows.append({**arrow._asdict(), "path": path, "at": at, "width": width, "share": share})
    start = turned(centres["start"])
    extents = [((box["x"], box["y"]), box["width"] + 12, box["height"]) for box in boxes.values()]
    extents += [(arrow["at"], arrow["width"], 18) for arrow in arrows] + [(start, 44, 18)]
    extents += [(turned(point), 4, 4) for route in routes for point in route.points]
    left, right = (pick(x + side * w / 2 for (x, _), w, _ in extents) for pick, side in ((min, -1), (max, 1)))
    top, bottom = (pick(y + side * h / 2 for (_, y), _, h in extents) for pick, side in ((min, -1), (max, 1)))
    if notes and right - left < 520:
        left, right = (left + right) / 2 - 260, (left + right) / 2 + 260
    lines = [line for note in notes for line in textwrap.wrap(note, min(130, int((right - left) / 6.4)))]
    height = bottom - top + 2 * _MARGIN + (_LINE * len(lines) + 14 if lines else 0)
    view = [round(value) for value in (left - _MARGIN, top - _MARGIN, right - left + 2 * _MARGIN, height)]
    return render("graph.svg", view=view, start=start, boxes=boxes, arrows=arrows, notes=lines, bottom=bottom)


def _boxes(diagram: Diagram, drawn: list[Arrow], usage: "Usage | None") -> dict[int, dict[str, Any]]:
    remarks: dict[int, list[str]] = {node: [] for node in diagram.boxes}
    has_line = set(drawn)
    for arrow in diagram.arrows:
        if arrow not in has_line:
            label = f"{arrow.label} next step".strip() if arrow.ends_step else arrow.label
            remarks[arrow.source].append(f"{label} → {'itself' if arrow[0] == arrow[1] else arrow.target}")
    boxes = {}
    for node, (kind, lines) in diagram.boxes.items():
        share = None if usage is None else usage.shares[node]
        if share is not None:
            remarks[node].append(f"in {percent(share)} of steps" if share else "never reached")
        widths = [_width(line, 14) for line in lines] + [_width(line, 11) for line in remarks[node]]
        size = {"width": max(widths) + 32, "height": _LINE * len(lines) + 14 * len(remarks[node]) + 18}
        boxes[node] = {"kind": kind, "lines": lines, "remarks": remarks[node], "share": share, **size}
    return boxes


def _width(text: str, size: int) -> float:
    """Roughly, in any sans-serif font."""
    return size * sum(map(_ems, text))


def _ems(letter: str) -> float:
    if letter in "mwMW→" or unicodedata.east_asian_width(letter) == "W":
        return 1.0
    return 0.34 if letter in " .,iljt()[]" else 0.62


def _spanning(diagram: Diagram) -> list[Arrow]:
    """The first arrow that reaches each node."""
    first = {arrow.target: arrow for arrow in reversed(diagram.arrows)}
    return [first[node] for node in diagram.boxes if node != diagram.start]


def _backward(diagram: Diagram, arrows: list[Arrow]) -> list[bool]:
    """The arrows that must point up so that no cycle is left. Those within a step keep pointing down."""
    below = {node: {node} for node in diagram.boxes}
    below[diagram.start] = set(diagram.boxes)
    backward = {}
    for arrow in sorted(arrows, key=lambda arrow: arrow.ends_step):
        backward[arrow] = arrow.source in below[arrow.target]
        upper, lower = (arrow.target, arrow.source) if backward[arrow] else arrow[:2]
        for reached in below.values():
            if upper in reached:
                reached |= below[lower]
    return [backward[arrow] for arrow in arrows]


def _path(points: list[Point], sideways: bool) -> str:
    text = "M{:.0f},{:.0f}".format(*points[0])
    for (x0, y0), (x1, y1) in pairwise(points):
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        bends = (x, y0, x, y1) if sideways else (x0, y, x1, y)
        if (x0, y0) != (x1, y1):
            text += "C{:.0f},{:.0f} {:.0f},{:.0f} {:.0f},{:.0f}".format(*bends, x1, y1)
    return text
