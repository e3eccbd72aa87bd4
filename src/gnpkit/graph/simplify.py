"""Making a graph smaller without changing any action that it takes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import inf

from gnpkit.engine.controller import Guard
from gnpkit.graph.genome import Choice, Graph, Learning
from gnpkit.judgments import Judgment, Test
from gnpkit.regions import Region, values_of
from gnpkit.worlds.interface import Interface, Space


def simplify(graph: Graph, interface: Interface, guards: Iterable[Guard] = (), masked: bool = False) -> Graph:
    """The same behaviour with as few nodes as can be found, numbered from the start.

    Give the `guards`, and say whether actions may be `masked` (`World.masked`): the walk passes a
    forbidden action by, which takes time, and a step that can run out of time must keep its judgments.
    """
    masked = masked or len(interface.roles) > 1 or _has_mask(interface.roles[0].observation)
    forbidden = (action for guard in guards for action in guard.forbidden)
    passable = frozenset(range(len(interface.actions)) if masked else forbidden)
    graph = renumbered(graph)
    if graph.learns:
        return graph  # equal nodes would learn different values
    if graph.samples:
        return merged(graph)  # every node takes a random number, so none can go
    if len(graph.nodes[0]) > 1:
        graph = renumbered(frozen(graph))
    graph = merged(graph)
    while (shorter := _shortened(graph, interface, passable)) is not graph:
        graph = merged(renumbered(shorter))
    return graph


def _has_mask(space: Space) -> bool:
    return space.kind == "mask" or any(map(_has_mask, space.parts))


def frozen(graph: Graph) -> Graph:
    """The plain graph that always makes each node's best choice."""
    pairs = zip(graph.nodes, graph.q_values, strict=True)
    nodes = tuple((node[values.index(max(values))],) for node, values in pairs)
    return replace(graph, nodes=nodes, learning=Learning(), q_values=())


def renumbered(graph: Graph) -> Graph:
    """Only the reachable nodes, nearest to the start first."""
    order = graph.reachable()
    return _relinked(graph, order, {node: number for number, node in enumerate(order)})


def _relinked(graph: Graph, kept: list[int], numbers: Mapping[int, int] | list[int]) -> Graph:
    nodes = [
        tuple([Choice(tuple([numbers[link] for link in links]), *rest) for links, *rest in graph.nodes[node]])  # type: ignore[arg-type]
        for node in kept
    ]
    q_values = tuple(graph.q_values[node] for node in kept) if graph.q_values else ()
    return Graph(numbers[graph.start], tuple(nodes), graph.delays, graph.learning, q_values, graph.tree)


def merged(graph: Graph) -> Graph:
    """One node for each class of nodes that do the same and lead to the same classes."""
    values = graph.q_values or [()] * len(graph.nodes)
    keys: list[object] = [
        (*[choice[1:] for choice in node], q) for node, q in zip(graph.nodes, values, strict=True)
    ]
    links = [[link for choice in node for link in choice.links] for node in graph.nodes]
    count = 0
    while True:
        numbers: dict[object, int] = {}
        classes = [numbers.setdefault(key, len(numbers)) for key in keys]
        if len(numbers) == len(classes):
            return graph
        if len(numbers) == count:
            members = {number: node for node, number in enumerate(classes)}
            return renumbered(_relinked(graph, [members[number] for number in range(count)], classes))
        count = len(numbers)
        keys = [
            (own, *[classes[link] for link in onward]) for own, onward in zip(classes, links, strict=True)
        ]


def _within_step(choice: Choice, passable: frozenset[int]) -> tuple[int, ...]:
    """The links that the walk may follow in the same step."""
    return choice.links if choice.action is None or choice.action in passable else ()


def longest_walks(graph: Graph, passable: frozenset[int]) -> dict[int, float]:
    """For each node of a plain graph, the most time that can pass from it until an action ends the step.

    Nodes that cannot loop come first, each after all that it leads to.
    """
    judgment_delay, _, connection = graph.delays
    onward = {node: set(_within_step(graph.nodes[node][0], passable)) for node in graph.reachable()}
    parents: dict[int, list[int]] = {node: [] for node in onward}
    for node, links in onward.items():
        for link in links:
            parents[link].append(node)
    waiting = {node: len(links) for node, links in onward.items()}
    ready = [node for node, count in waiting.items() if not count]
    longest: dict[int, float] = {}
    for node in ready:
        is_skip = graph.nodes[node][0][1:] == (None, None)
        delay = (1 if is_skip else judgment_delay) + connection
        longest[node] = max([delay + longest[link] for link in onward[node]], default=0)
        for parent in parents[node]:
            waiting[parent] -= 1
            if not waiting[parent]:
                ready.append(parent)
    return longest | {node: inf for node in onward if node not in longest}


def _shortened(graph: Graph, interface: Interface, passable: frozenset[int]) -> Graph:
    """Lead links past the judgments whose outcome is known, or give the graph itself if there are none."""
    choices, limit = [node[0] for node in graph.nodes], graph.delays.processing
    longest = longest_walks(graph, passable)
    entries = {graph.start, *(choice.links[0] for choice in choices if choice.action is not None)}
    # In a step that may run out of time, every node counts, and the next step may begin at any of them.
    timed = {node for node in entries if longest[node] >= limit}
    stack = list(timed)
    while stack:
        fresh = set(_within_step(choices[stack.pop()], passable)) - timed
        timed |= fresh
        stack += fresh

    def onward(node: int, known: Region) -> int:
        while longest[node] < limit and choices[node].action is None:
            links, judgment, _ = choices[node]
            open_links = {links[result] for result in _outcomes(judgment, links, known, interface)}
            if len(open_links) > 1:
                break
            node = open_links.pop()
        return node

    knowledge: dict[int, Region] = {node: {} for node in timed | {onward(entry, {}) for entry in entries}}
    nodes = list(graph.nodes)
    for node in reversed(longest):
        links, judgment, action = choices[node]
        if action is not None and (node not in timed or action not in passable):
            new_links = [onward(links[0], {})]
        elif node in knowledge and node not in timed:
            targets = {}
            for result, known in _outcomes(judgment, links, knowledge[node], interface).items():
                link = targets[result] = onward(links[result], known)
                knowledge[link] = _common(knowledge[link], known) if link in knowledge else known
            new_links = [targets.get(result, min(targets.values())) for result in range(len(links))]
        else:
            continue
        nodes[node] = (Choice(tuple(new_links), judgment, action),)
    start = onward(graph.start, {})
    if start == graph.start and nodes == list(graph.nodes):
        return graph
    return replace(graph, start=start, nodes=tuple(nodes))


def _outcomes(
    judgment: Judgment | None, links: tuple[int, ...], known: Region, interface: Interface
) -> dict[int, Region]:
    """The results that are still possible, and what is known after each."""
    if judgment is None:
        return {0: known}
    outcomes: dict[int, Region] = {}
    for result in range(len(links)):
        quantity, values = values_of(Test(0, judgment, (result,)), interface)
        if values := known[quantity] & values if quantity in known else values:
            outcomes[result] = {**known, quantity: values}
    return outcomes


def _common(first: Region, second: Region) -> Region:
    return {quantity: values | second[quantity] for quantity, values in first.items() if quantity in second}
