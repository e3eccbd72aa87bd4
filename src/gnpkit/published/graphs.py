"""Making, crossing and mutating graphs. Node `n` belongs to sub-graph `n % sub_graphs`."""

import numpy as np

from gnpkit import limits
from gnpkit.arrays import Array
from gnpkit.errors import InputError
from gnpkit.published.population import Breeding, Population

START_RATE_STEP = 0.1  # the deviation with which an evolved start rate mutates


def create(count: int, breeding: Breeding) -> Population:
    options, repertoire, random = breeding
    nodes = len(repertoire.family_sizes) * options.nodes_per_function
    if nodes > limits.GRAPH_NODES:
        raise InputError(
            f"{nodes} nodes are over the limit of {limits.GRAPH_NODES}; lower nodes_per_function"
        )
    if 2 * options.sub_graphs > nodes:
        raise InputError(f"{nodes} nodes are too few for {options.sub_graphs} sub-graphs")
    graphs = breeding.blank(count, nodes)
    families = np.tile(np.arange(nodes) // options.nodes_per_function, (count, 1))
    graphs.functions[:, :, 0] = repertoire.draw_from(families, random)
    for sub_node in range(1, options.sub_nodes):
        graphs.functions[:, :, sub_node] = repertoire.draw(families < len(repertoire.sensors), random)
    if options.credit:
        graphs.functions[:, :, -1] = repertoire.skip
        graphs.q_values[:, :, :-1] = 1
    sources = np.broadcast_to(np.arange(nodes)[:, None, None], graphs.links.shape)
    outer = random.random(sources.shape) < (options.outer_share if options.sub_graphs > 1 else 0)
    graphs.links[:] = _targets(sources, outer, nodes, breeding)
    graphs.starts[:] = random.integers(nodes, size=count)
    if options.start_rate == "evolved":
        graphs.start_rates[:] = random.random(count)
    else:
        graphs.start_rates[:] = options.mutation_rate if options.start_rate == "plain" else options.start_rate
    return graphs


def _targets(sources: Array, outer: Array, nodes: int, breeding: Breeding) -> Array:
    """For each source another node, at random: in its own sub-graph, or in another where `outer`."""
    parts, random = breeding.options.sub_graphs, breeding.random
    if parts == 1:
        return np.asarray((sources + random.integers(1, nodes, sources.shape)) % nodes)
    place, part = np.divmod(sources, parts)
    part = np.where(outer, (part + random.integers(1, parts, sources.shape)) % parts, part)
    size = (nodes - part + parts - 1) // parts
    targets: Array = (place + random.integers(1 - outer, size)) % size * parts + part
    return targets


def _is_outer(sources: Array, targets: Array, breeding: Breeding) -> Array:
    outer: Array = sources % breeding.options.sub_graphs != targets % breeding.options.sub_graphs
    return outer


def swap(first: Array, second: Array, places: Array | tuple[Array, ...]) -> None:
    first[places], second[places] = second[places], first[places]


def cross(first: Population, second: Population, breeding: Breeding) -> None:
    """Swap nodes between the pairs `first[i]` and `second[i]`. Outer connections have their own rate."""
    options = breeding.options
    nodes = breeding.hits((len(first), first.nodes), options.crossover_rate)
    swap(first.functions, second.functions, nodes)
    swap(first.q_values, second.q_values, nodes)
    if options.sub_graphs == 1:
        swap(first.links, second.links, nodes)
        return
    sources, links = np.arange(first.nodes)[:, None, None], np.zeros(first.links.shape, bool)
    outer = _is_outer(sources, first.links, breeding) | _is_outer(sources, second.links, breeding)
    links[nodes] = True
    links[outer] = breeding.random.random(outer.sum()) < options.outer_crossover_rate
    swap(first.links, second.links, links)


def mutate(graphs: Population, breeding: Breeding) -> None:
    options, repertoire, random = breeding
    rates = {False: options.mutation_rate, True: options.outer_mutation_rate}
    for outer in (False, True) if options.sub_graphs > 1 else (False,):
        hits = breeding.hits(graphs.links.shape, rates[outer])
        meant = _is_outer(hits[1], graphs.links[hits], breeding) == outer
        _redirect(graphs, tuple(index[meant] for index in hits), breeding)

    hits = breeding.hits((len(graphs), graphs.nodes, options.sub_nodes), options.mutation_rate)
    old = graphs.functions[hits]
    if options.mutate_functions:
        new = repertoire.draw(old < len(repertoire.judgments), random)
    else:
        new = repertoire.draw_from(repertoire.families[old], random)  # only a threshold can change
    graphs.functions[hits] = new
    branches = np.arange(graphs.links.shape[-1])
    needed = (repertoire.branches[old, None] <= branches) & (branches < repertoire.branches[new, None])
    hit, branch = np.nonzero(needed)
    _redirect(graphs, (*(index[hit] for index in hits), branch), breeding)

    if options.start_rate == "evolved":
        rates_now = graphs.start_rates + random.normal(0, START_RATE_STEP, len(graphs))
        graphs.start_rates[:] = rates_now.clip(0, 1)
    moved = random.random(len(graphs)) < graphs.start_rates
    graphs.starts[moved] = random.integers(graphs.nodes, size=moved.sum())


def _redirect(graphs: Population, links: tuple[Array, ...], breeding: Breeding) -> None:
    outer = _is_outer(links[1], graphs.links[links], breeding)
    graphs.links[links] = _targets(links[1], outer, graphs.nodes, breeding)
