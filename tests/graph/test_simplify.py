import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from random_policies import (
    MIXED,
    TILES,
    actions_of,
    policy_of,
    random_condition,
    random_graph,
    random_masks,
    random_observations,
    random_tree,
)

from gnpkit.engine.controller import Guard
from gnpkit.graph.genome import Choice, Delays, Graph, Learning
from gnpkit.graph.simplify import simplify
from gnpkit.judgments import ABOVE, Judgment

LONG = Delays(processing=50)


def above(threshold, no, yes):
    return (Choice((no, yes), Judgment(ABOVE, (0,), threshold=threshold)),)


def act(action, link=0):
    return (Choice((link,), action=action),)


@settings(max_examples=500, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.sampled_from(["plain", "tree", "choices"]), st.booleans(), st.booleans())
def test_simplifying_never_changes_an_action(seed, kind, guarded, masked):
    random = np.random.default_rng(seed)
    interface = TILES if seed % 4 == 0 else MIXED
    delays = Delays(int(random.integers(1, 3)), int(random.choice([2, 3, 5, 40])), int(random.integers(2)))
    learning = Learning(*(random.random(4) < 0.3) * 0.5)
    graph = random_graph(
        random, interface, int(random.integers(2, 16)), 1 + (kind == "choices"), delays, learning
    )
    graph = random_tree(random, interface) if kind == "tree" else graph
    guards = (Guard(random_condition(random, interface, 2), (0,)),) if guarded else ()
    simple = simplify(graph, interface, guards, masked)
    observations = random_observations(random, interface, 200)
    masks = random_masks(random, interface, 200) if masked else None
    before, after = (
        actions_of(policy_of(one, interface, guards), observations, masks) for one in (graph, simple)
    )
    assert before == after
    assert simple.start == 0 and simple.size == len(simple.nodes) <= graph.size
    assert simplify(simple, interface, guards, masked) == simple


def test_known_results_agreeing_branches_and_equal_nodes_go():
    nodes = (above(0.5, 1, 2), above(0.1, 3, 4), above(0.2, 5, 6), act(0), act(0), act(1), act(2), act(1))
    assert simplify(Graph(0, nodes, LONG), MIXED) == Graph(0, (above(0.5, 1, 2), act(0), act(2)), LONG)


def test_a_result_is_not_known_after_an_action():
    graph = Graph(0, (above(0.5, 1, 2), act(0), act(1, 3), above(0.5, 4, 1), act(2)), LONG)
    assert simplify(graph, MIXED).size == 5


def test_a_judgment_that_uses_up_the_step_stays():
    nodes = (above(0.5, 1, 1), above(0.1, 2, 2), act(2, 3), act(0))
    assert simplify(Graph(0, nodes, Delays(processing=2)), MIXED).size == 4
    assert simplify(Graph(0, nodes, Delays(processing=3)), MIXED).size == 2
