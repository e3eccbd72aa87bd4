import numpy as np
import pytest

from gnpkit.auto.network import new_network
from gnpkit.auto.options import AutoOptions
from gnpkit.auto.strategy import strategy_for
from gnpkit.auto.trees import TreeFitter
from gnpkit.auto.variation import Individual, result_of
from gnpkit.graph.genome import Choice, Graph
from gnpkit.judgments import ABOVE, Judgment
from gnpkit.worlds.resolve import open_world

POINTS = np.random.default_rng(0).normal([5, 0], [2, 0.01], (2000, 2))


def actions_of(graph, points):
    def act(point):
        (node,) = graph.nodes[graph.start]
        while node.judgment is not None:
            (node,) = graph.nodes[node.links[result_of(node.judgment, point)]]
        return node.action

    return np.array([act(point) for point in points.tolist()])


def test_the_network_learns_after_a_batch_of_equal_targets():
    random, targets = np.random.default_rng(0), np.abs(POINTS[:, 0] - 5) - 1000
    network = new_network(2, random).fitted(POINTS, np.full(2000, -1000.0), 4, random)
    for _ in range(10):
        network = network.fitted(POINTS, targets, 4, random)
    assert np.abs(network.values(POINTS) - targets).mean() < 0.1 * targets.std()


def test_a_tree_finds_slanted_borders():
    wanted = np.where(POINTS[:, 0] - 200 * POINTS[:, 1] > 6, 0, 1 + (POINTS[:, 1] > 0.005))
    trees = TreeFitter(POINTS, np.eye(3)[wanted], [0, 1], AutoOptions(), np.random.default_rng(0)).graphs()
    assert max((actions_of(tree, POINTS) == wanted).mean() for tree in trees if tree.size <= 6) > 0.97
    assert max(tree.size for tree in trees) <= 13


def test_the_strategy_turns_a_judgment_through_noise():
    interface, random = open_world("MountainCar-v0").interface, np.random.default_rng(0)
    nodes = (
        Choice((1, 2), Judgment(ABOVE, (0,), threshold=5.0)),
        Choice((0,), action=0),
        Choice((0,), action=1),
    )
    start = Individual(Graph(0, tuple((node,) for node in nodes)), interface.action_values)
    strategy, wanted = (
        strategy_for(start, interface, POINTS, [0, 1], random),
        POINTS[:, 1] * 200 + POINTS[:, 0] > 6,
    )

    def agreement(numbers, count):
        some = random.integers(2000, size=count)
        return (
            actions_of(strategy.individual(numbers, interface, 4).graph, POINTS[some]) == wanted[some]
        ).mean()

    assert strategy.individual(strategy.mean, interface, 4) == start
    assert agreement(strategy.mean, 1000) == pytest.approx(0.73, abs=0.05)
    for _ in range(25):
        steps = strategy.draw(48, random)
        strategy = strategy.after(steps, np.array([agreement(strategy.mean + step, 10) for step in steps]))
    assert agreement(strategy.mean, 1000) > 0.94
