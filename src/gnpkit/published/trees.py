"""Making, crossing and mutating the trees of the GP baseline.

A tree has a place for every node of the full tree, level by level; what lies below an action is unused.
"""

import numpy as np

from gnpkit import limits
from gnpkit.arrays import Array
from gnpkit.errors import InputError
from gnpkit.published.graphs import swap
from gnpkit.published.population import Breeding, Population


def _levels(breeding: Breeding) -> tuple[int, list[slice]]:
    """How many children a node has room for, and the nodes of each level."""
    width = int(breeding.repertoire.branches.max())
    ends = np.cumsum([0, *(width**level for level in range(breeding.options.tree_depth + 1))]).tolist()
    return width, [slice(ends[level], ends[level + 1]) for level in range(len(ends) - 1)]


def create(count: int, breeding: Breeding) -> Population:
    nodes = _levels(breeding)[1][-1].stop
    if nodes > limits.GRAPH_NODES:
        raise InputError(f"{nodes} nodes are over the limit of {limits.GRAPH_NODES}; lower tree_depth")
    trees = breeding.blank(count, nodes)
    _grow(trees, np.ones((count, nodes), bool), breeding)
    return trees


def _grow(trees: Population, places: Array, breeding: Breeding) -> None:
    """Every sensor and action is as likely, but the root judges and the last level acts."""
    _, repertoire, random = breeding
    width, levels = _levels(breeding)
    tree, node = np.nonzero(places)
    judging = random.integers(len(repertoire.family_sizes), size=len(node)) < len(repertoire.sensors)
    judging = (judging | (node == 0)) & (node < levels[-1].start)
    trees.functions[tree, node, 0] = repertoire.draw(judging, random)
    children = node[:, None] * width + 1 + np.arange(width)
    trees.links[tree, node, 0, :width] = children * judging[:, None]  # an action leads back to the root


def _subtrees(count: int, rate: float, breeding: Breeding) -> Array:
    """A flag for each node that the chance picks, and for all below it."""
    width, levels = _levels(breeding)
    places = np.zeros((count, levels[-1].stop), bool)
    places[breeding.hits(places.shape, rate)] = True
    for level in range(1, len(levels)):
        places[:, levels[level]] |= places[:, levels[level - 1]].repeat(width, axis=1)
    return places


def cross(first: Population, second: Population, breeding: Breeding) -> None:
    places = _subtrees(len(first), breeding.options.crossover_rate, breeding)
    swap(first.functions, second.functions, places)
    swap(first.links, second.links, places)


def mutate(trees: Population, breeding: Breeding) -> None:
    _grow(trees, _subtrees(len(trees), breeding.options.mutation_rate, breeding), breeding)
