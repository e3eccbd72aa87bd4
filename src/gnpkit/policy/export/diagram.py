"""A graph as labelled boxes and arrows, for DOT and SVG."""

from typing import Literal, NamedTuple

from gnpkit.graph.genome import Choice, Graph
from gnpkit.judgments import SWITCH
from gnpkit.policy.text import branches, restarts
from gnpkit.policy.words import Words


class Box(NamedTuple):
    kind: Literal["judgment", "action", "choices"]
    lines: list[str]


class Arrow(NamedTuple):
    source: int
    target: int
    label: str
    ends_step: bool  # it leads from an action to where the next step starts


class Diagram(NamedTuple):
    start: int
    boxes: dict[int, Box]  # nearest to the start first
    arrows: list[Arrow]


def diagram_of(graph: Graph, words: Words) -> Diagram:
    boxes, arrows = {}, []
    for node in graph.reachable():
        choices, lines = graph.nodes[node], []
        for place, choice in enumerate(choices):
            text, exits = _describe(choice, words)
            mark = f"({place + 1})" if len(choices) > 1 else ""
            lines.append(f"{mark} {text}  Q {graph.q_values[node][place]:.3g}" if mark else text)
            ends_step = choice.action is not None
            arrows += [Arrow(node, target, f"{mark} {label}".strip(), ends_step) for target, label in exits]
        action = choices[0].action
        if len(choices) == 1 and action is not None and words.action_values(action) not in ("", lines[0]):
            lines.append(words.action_values(action))
        boxes[node] = Box(
            "choices" if len(choices) > 1 else "judgment" if action is None else "action", lines
        )
    if restarts(graph):
        arrows = [arrow for arrow in arrows if not arrow.ends_step]
    return Diagram(graph.start, boxes, arrows)


def _describe(choice: Choice, words: Words) -> tuple[str, list[tuple[int, str]]]:
    """What the choice does, and each node that it leads to with the answer that leads there."""
    links, judgment, action = choice
    if judgment is None:
        return "skip" if action is None else words.actions[action], [(links[0], "")]
    if len(set(links)) == 1:
        return f"{words.quantity(judgment)}?", [(links[0], "anything")]
    if judgment.form != SWITCH:
        return f"{words.outcome(judgment, [1])}?", [(links[1], "yes"), (links[0], "no")]
    exits = [
        (target, ", ".join(words.value(judgment.features[0], result) for result in results))
        for target, results in branches(choice)
    ]
    if len(branches(choice)[-1][1]) > 2:
        exits[-1] = (exits[-1][0], "else")
    return f"{words.quantity(judgment)}?", exits
