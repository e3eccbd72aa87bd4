"""Placing boxes in layers, and routing arrows between them."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grandalf.graphs import Edge, Vertex, graph_core
from grandalf.layouts import SugiyamaLayout

Point = tuple[float, float]  # across the layers' direction, then along it


@dataclass
class View:
    """What grandalf reads and writes."""

    w: float
    h: float
    xy: Point = (0.0, 0.0)


class Link(NamedTuple):
    """It leads from an earlier layer to a later one, through a label of this size."""

    upper: Hashable
    lower: Hashable
    label: Point


class Route(NamedTuple):
    points: list[Point]  # pairs of them are straight runs through a layer, with curves between the pairs
    label: Point


def lay_out(
    sizes: Mapping[Hashable, Point], links: Sequence[Link]
) -> tuple[dict[Hashable, Point], list[Route]]:
    """Each box's centre and each link's route. The links must connect the boxes without a cycle."""
    boxes = {key: _vertex(size) for key, size in sizes.items()}
    labels = [_vertex(link.label) for link in links]
    halves = [
        (Edge(boxes[link.upper], label), Edge(label, boxes[link.lower]))
        for link, label in zip(links, labels, strict=True)
    ]
    graph = graph_core([*boxes.values(), *labels], [edge for pair in halves for edge in pair])
    layout = SugiyamaLayout(graph)
    layout.xspace, layout.yspace, layout.dw, layout.dh = 18, 26, 2, 2
    layout.init_all(inverted_edges=[])
    layout.draw(4.5 if len(boxes) < 50 else 0.5)
    thickness = [max(vertex.view.h for vertex in layer) for layer in layout.layers]

    def through(vertex: Vertex) -> list[Point]:
        (across, along), half = vertex.view.xy, thickness[layout.grx[vertex].rank] / 2
        return [(across, along - half), (across, along + half)]

    routes = []
    for label, pair in zip(labels, halves, strict=True):
        passed = {rank: vertex for edge in pair for rank, vertex in layout.ctrls.get(edge, {}).items()}
        passed[layout.grx[label].rank] = label
        ends = (pair[0].v[0], pair[1].v[1])
        inner = [
            point for rank in sorted(passed) if passed[rank] not in ends for point in through(passed[rank])
        ]
        routes.append(Route(inner, label.view.xy))
    for side, end in ((1, 0), (-1, -1)):
        sharing = defaultdict(list)
        for link, route in zip(links, routes, strict=True):
            sharing[boxes[link.upper if side == 1 else link.lower]].append(route.points)
        for box, shared in sharing.items():  # spread along the side, in an order that does not cross
            (across, along), gap = box.view.xy, min(24.0, (box.view.w - 16) / len(shared))
            for place, points in enumerate(sorted(shared, key=lambda points: points[end][0])):
                port = across + gap * (place - (len(shared) - 1) / 2)
                run = [(port, along + side * box.view.h / 2), (port, through(box)[side == 1][1])]
                points[:] = [*run, *points] if side == 1 else [*points, *run[::-1]]
    return {key: vertex.view.xy for key, vertex in boxes.items()}, routes


def _vertex(size: Point) -> Vertex:
    vertex = Vertex()
    vertex.view = View(*size)
    return vertex
