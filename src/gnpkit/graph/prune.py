"""Ever smaller graphs, each by the removals that cost its predecessor the least score."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import Purpose
from gnpkit.graph.genome import Choice, Graph
from gnpkit.graph.simplify import frozen, simplify
from gnpkit.graph.walk import graphs_controller
from gnpkit.policy.policy import Policy
from gnpkit.policy.usage import Usage, enough_seeds, measure_usage

Removal = tuple[int, int]  # a node, and the node that takes its place


def smaller_graphs(policy: Policy, runner: Runner) -> Iterator[Policy]:
    """Nodes with several choices keep only their best."""
    graph, interface, compiled = policy.program, policy.interface, runner.world.compiled
    assert isinstance(graph, Graph)
    steps, tried = (20_000, 48) if compiled else (800, 6)
    seeds = enough_seeds(policy, runner, Purpose.TRAINING, steps, 200)
    graph = frozen(graph) if graph.q_values else graph
    while True:
        graph = simplify(graph, interface, policy.guards, runner.world.masked)
        smaller = replace(policy, program=graph)
        yield smaller
        usage = measure_usage(smaller, runner, seeds)
        removals = list(_removals(graph, usage))
        unused = [removal for removal in removals if not usage.shares[removal[0]]]
        if not removals:
            return
        if unused and len(unused) > len(graph.nodes) // 3:
            graph = _without(graph, unused, len(graph.nodes))
            continue
        count = max(1, len(graph.nodes) // 6)
        removals = removals[: max(tried, 2 * count * compiled)]
        candidates = [_without(graph, [removal], 1) for removal in removals]
        scores = runner.scores(graphs_controller(candidates, interface), seeds).mean(axis=1)
        graph = _without(graph, [removals[place] for place in np.argsort(-scores, kind="stable")], count)


def _removals(graph: Graph, usage: Usage) -> Iterator[Removal]:
    """The least used nodes first. A node gives way to one that it leads to, or to one that does the same."""
    choices = [node[0] for node in graph.nodes]
    by_use = np.argsort(usage.shares, kind="stable").tolist()
    most_used = {choices[node][1:]: node for node in by_use}
    for node in by_use:
        links = sorted(set(choices[node].links), key=lambda link: -usage.links.get((node, link), 0))
        onward = [] if graph.tree and choices[node].action is not None else links[:2]
        twin = [] if graph.tree else [most_used[choices[node][1:]]]
        yield from ((node, heir) for heir in dict.fromkeys(onward + twin) if heir != node)


def _without(graph: Graph, removals: list[Removal], most: int) -> Graph:
    heirs = np.arange(len(graph.nodes))
    for node, heir in removals:
        if most and heirs[node] == node and heirs[heir] != node:
            heirs[heirs == node] = heirs[heir]
            most -= 1
    heir_of, gone = heirs.tolist(), set(np.flatnonzero(heirs != np.arange(len(heirs))).tolist())
    nodes = [node if gone.isdisjoint(node[0].links) else (_led_to(heir_of, node[0]),) for node in graph.nodes]
    return replace(graph, start=heir_of[graph.start], nodes=tuple(nodes))


def _led_to(heirs: list[int], choice: Choice) -> Choice:
    return choice._replace(links=tuple(heirs[link] for link in choice.links))
