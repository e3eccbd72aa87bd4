"""From one generation to the next: selection, then crossover or mutation."""

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.errors import InputError
from gnpkit.published import graphs, trees
from gnpkit.published.population import Breeding, Population

VALUE_MUTATION_RATE = 0.1
VALUE_STEP = 0.1  # of the width of a Box


def create(count: int, breeding: Breeding) -> Population:
    return (trees.create if breeding.options.tree_depth else graphs.create)(count, breeding)


def tournaments(fitness: Floats, count: int, breeding: Breeding) -> Ints:
    entrants = breeding.random.integers(len(fitness), size=(count, breeding.options.tournament))
    winners: Ints = entrants[np.arange(count), fitness[entrants].argmax(axis=1)]
    return winners


def breed(population: Population, fitness: Floats, breeding: Breeding) -> tuple[Population, Ints]:
    """The next generation of a population that stands best first, and the parent of each of its members."""
    options, size = breeding.options, len(population)
    operators = trees if options.tree_depth else graphs
    select = options.selection if callable(options.selection) else tournaments
    cross = options.crossover if callable(options.crossover) else operators.cross
    mutate = options.mutation if callable(options.mutation) else operators.mutate

    kept = options.elites + options.kept_worst
    chosen = np.asarray(select(fitness.copy(), size - kept, breeding))
    if (
        chosen.shape != (size - kept,)
        or chosen.dtype.kind not in "iu"
        or not 0 <= chosen.min() <= chosen.max() < size
    ):
        raise InputError(f"the selection function must return {size - kept} whole numbers below {size}")
    parents = np.r_[: options.elites, size - options.kept_worst : size, chosen.astype(np.int64)]
    children = population[parents]
    pairs = min(round(options.crossover_share * size), size - kept) // 2
    mutants = children[kept + 2 * pairs :]
    cross(children[kept : kept + pairs], children[kept + pairs : kept + 2 * pairs], breeding)
    mutate(mutants, breeding)
    if breeding.repertoire.interface.learns_values:
        _mutate_values(mutants.action_values, breeding)
    if callable(options.crossover) or callable(options.mutation):
        children.check(breeding.repertoire, population, "the crossover or mutation function")
    return children, parents


def _mutate_values(values: Floats, breeding: Breeding) -> None:
    low, high = breeding.repertoire.interface.value_bounds
    hits = breeding.hits(values.shape, VALUE_MUTATION_RATE)
    width = np.minimum(high - low, 2 * np.abs(breeding.repertoire.interface.action_values).max() or 1)
    values[hits] += breeding.random.normal(0, VALUE_STEP * width[hits[1:]])
    values.clip(low, high, out=values)
