"""A population of graphs of one shape, as arrays with a row for each individual."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple

import numpy as np

from gnpkit import limits
from gnpkit.arrays import Array, Ints
from gnpkit.engine.controller import Controller
from gnpkit.engine.jit import kernel
from gnpkit.errors import InputError
from gnpkit.graph.genome import MAX_BRANCHES, Graph, nodes_of
from gnpkit.graph.walk import population_controller
from gnpkit.published.options import EvolutionOptions
from gnpkit.published.repertoire import Repertoire
from gnpkit.training.checkpoint import StoredArray


@dataclass(frozen=True)
class Population:
    """`population[rows]` picks individuals: as in NumPy, a slice gives a view and an array a copy."""

    functions: StoredArray  # [individual, node, choice], numbered as in `Repertoire`
    links: StoredArray  # [individual, node, choice, branch]; a function uses only the first few branches
    starts: StoredArray
    start_rates: StoredArray
    q_values: StoredArray  # [individual, node, choice]
    action_values: StoredArray  # [individual, action, value]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> "Population":
        return Population(*(array[rows] for array in vars(self).values()))

    @property
    def nodes(self) -> int:
        return int(self.functions.shape[1])

    def records(self, repertoire: Repertoire) -> Array:
        records = repertoire.records.take(self.functions)
        records["links"] = self.links
        return records

    def controller(self, repertoire: Repertoire, options: EvolutionOptions) -> Controller:
        controller = population_controller(
            self.records(repertoire),
            self.starts,
            self.action_values,
            options.delays,
            options.learning,
            self.q_values if options.choices > 1 else None,
            options.tree_depth > 0,
        )
        return replace(controller, tables=controller.tables._replace(on_reward=options.update == "reward"))

    def graph(self, repertoire: Repertoire, options: EvolutionOptions) -> Graph:
        """The first individual."""
        return Graph(
            int(self.starts[0]),
            nodes_of(self[:1].records(repertoire)[0], repertoire.interface),
            options.delays,
            options.learning,
            tuple(map(tuple, self.q_values[0].tolist())) if options.choices > 1 else (),
            tree=options.tree_depth > 0,
        )

    def meets_changes(self, elders: "Population", parents: Ints, marks: Array) -> Array:
        """Whether each episode [individual, world] of a parent, which left these marks, used anything
        that its child here has changed. The nodes must have one choice."""
        met = np.zeros(marks.shape[:2], bool)
        _compare(self.functions, self.links, elders.functions, elders.links, parents, marks, met)
        met[self.starts != elders.starts[parents]] = True
        met[(self.action_values != elders.action_values[parents]).any(axis=(1, 2))] = True
        return met

    def check(self, repertoire: Repertoire, like: "Population", source: str) -> None:
        """Refuse what compiled code must not see. `like` has the right types and number of nodes."""
        pairs = zip(vars(self).values(), vars(like).values(), strict=True)
        if any(own.dtype != its.dtype or own.shape != (len(self), *its.shape[1:]) for own, its in pairs):
            raise InputError(f"{source} gave graphs of the wrong shape")
        low, high = repertoire.interface.value_bounds
        problems = {
            "a function that does not exist": not _within(self.functions, repertoire.skip + 1),
            "a connection to no node": not _within(self.links, self.nodes),
            "a start that is no node": not _within(self.starts, self.nodes),
            "a Q value that is not finite": not np.isfinite(self.q_values).all(),
            "an action's value out of bounds": not np.all(
                (low <= self.action_values) & (self.action_values <= high)
            ),
        }
        for problem, found in problems.items():
            if found:
                raise InputError(f"{source} gave {problem}")


@kernel
def _compare(
    functions: Array,
    links: Array,
    old_functions: Array,
    old_links: Array,
    parents: Ints,
    marks: Array,
    met: Array,
) -> None:
    for child, parent in enumerate(parents):
        for node in range(functions.shape[1]):
            changed = 255 * (functions[child, node, 0] != old_functions[parent, node, 0])
            for branch in range(MAX_BRANCHES):
                changed |= (links[child, node, 0, branch] != old_links[parent, node, 0, branch]) << branch
            for world in range(met.shape[1] if changed else 0):
                met[child, world] |= marks[child, world, node] & changed != 0


def _within(numbers: Array, end: int) -> bool:
    return bool(numbers.min(initial=0) >= 0 and numbers.max(initial=0) < end)


class Breeding(NamedTuple):
    """What a genetic operator works with. It draws only from `random`, so that a seed fixes the run."""

    options: EvolutionOptions
    repertoire: Repertoire
    random: np.random.Generator

    def hits(self, shape: Sequence[int], rate: float) -> tuple[Array, ...]:
        """The places in an array of this shape that a chance of `rate` picks."""
        size = prod(shape)
        picked = self.random.choice(size, self.random.binomial(size, rate), replace=False, shuffle=False)
        return np.unravel_index(picked, shape)

    def blank(self, count: int, nodes: int) -> Population:
        shape = (count, nodes, self.options.choices)
        worlds = self.options.training_worlds  # a node takes a byte for each, and about 50 for each choice
        if count * nodes * max(self.options.choices, worlds / 50) > limits.POPULATION_NODES:
            raise InputError(
                f"a population of {count:,} graphs of {nodes:,} nodes on {worlds:,} worlds is over the "
                "limit; lower population, nodes_per_function or training_worlds"
            )
        return Population(
            np.zeros(shape, np.int32),
            np.zeros((*shape, MAX_BRANCHES), np.uint16),
            np.zeros(count, np.int64),
            np.zeros(count),
            np.zeros(shape),
            np.tile(np.array(self.repertoire.interface.action_values, np.float64), (count, 1, 1)),
        )
