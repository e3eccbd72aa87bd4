"""A graph in Graphviz's DOT language."""

from gnpkit.graph.genome import Graph
from gnpkit.policy.export.diagram import diagram_of
from gnpkit.policy.policy import Policy
from gnpkit.policy.text import caption
from gnpkit.policy.words import Words

_STYLES = {
    "judgment": 'fillcolor="#eef3fd", color="#3567c9"',
    "action": 'fillcolor="#e3f6ec", color="#1c8455", penwidth=2',
    "choices": 'fillcolor="#f4f4f6", color="#667085"',
}


def dot_source(policy: Policy) -> str:
    assert isinstance(policy.program, Graph)
    diagram = diagram_of(policy.program, Words(policy.interface))
    lines = [
        f"graph [fontname=Helvetica, label={_quoted(*caption(policy))}]",
        'node [fontname=Helvetica, shape=box, style="rounded,filled"]',
        "edge [fontname=Helvetica, fontsize=11]",
        'start [shape=plaintext, style=""]',
        f"start -> n{diagram.start}",
    ]
    for node, (kind, texts) in diagram.boxes.items():
        lines.append(f"n{node} [label={_quoted(f'{node}: {texts[0]}', *texts[1:])}, {_STYLES[kind]}]")
    for source, target, label, ends_step in diagram.arrows:
        lines.append(f"n{source} -> n{target} [label={_quoted(label)}{', style=dashed' * ends_step}]")
    return "digraph policy {\n" + "".join(f"    {line};\n" for line in lines) + "}\n"


def _quoted(*lines: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})  # Graphviz reads entities in any label
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
