import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from random_policies import AWKWARD, TILES, policy_of, random_graph

from gnpkit.graph.genome import Choice, Graph
from gnpkit.judgments import ABOVE, SWITCH, Judgment

SVG = "{http://www.w3.org/2000/svg}"
ODD = Graph(
    0,
    (
        (Choice((1, 2), Judgment(ABOVE, (0, 1), (1.0, 2.0), 0.5)),),
        (Choice((2, 3, 3), Judgment(SWITCH, (2,))),),
        (Choice((0,), action=1),),
        (Choice((1,), action=2),),
    ),
)


def test_awkward_names_and_guards_are_text_in_svg_and_dot(tmp_path):
    policy = policy_of(ODD, AWKWARD).guarded(['never "<b>&amp;" when "</script>" > 1'])
    texts = [text.text for text in ElementTree.parse(policy.export(tmp_path / "a.svg")[0]).iter(f"{SVG}text")]
    assert {r'"</script>" + 2*"a\"b" > 0.5?', '"<b>&amp;"', '"=1+1"', "yes", "no"} <= set(texts)
    assert 'Guard: never "<b>&amp;" when "</script>" > 1' in texts
    dot = policy.export(tmp_path / "a.dot")[0].read_text()
    assert r'n3 [label="3: \"<b>&amp;amp;\""' in dot and "Guard: never" in dot
    outside_strings = re.sub(r'"(\\.|[^"\\])*"', "", dot)
    assert not re.search(r'["<*/\\]', outside_strings)
    assert sorted(re.findall(r"n(\d) -> n(\d)", outside_strings)) == [
        tuple(pair) for pair in ["01", "02", "12", "13", "20", "31"]
    ]


@pytest.mark.parametrize(("nodes", "choices"), [(1, 1), (12, 1), (6, 2), (80, 1)])
def test_every_node_is_drawn_and_none_overlaps(nodes, choices, tmp_path):
    policy = policy_of(random_graph(np.random.default_rng(3), TILES, nodes, choices))
    boxes = []
    for group in ElementTree.parse(policy.export(tmp_path / "a.svg")[0]).iterfind(f"{SVG}g[@data-node]"):
        x, y = map(float, re.findall(r"[-\d.]+", group.get("transform")))
        width, height = float(group[0].get("width")), float(group[0].get("height"))
        boxes.append((x - width / 2, x + width / 2, y, y + height))
    assert len(boxes) == policy.size
    assert all(a[1] < b[0] or b[1] < a[0] or a[3] < b[2] or b[3] < a[2] for a, b in combinations(boxes, 2))
