"""The evolving stage: small graphs, raced on a window of episodes that slides on in every generation."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.auto.options import AutoOptions
from gnpkit.auto.variation import Decision, Individual, Variation
from gnpkit.engine.controller import Controller
from gnpkit.engine.frame import OBSERVATION
from gnpkit.engine.results import Episodes, Trace
from gnpkit.engine.runner import Runner
from gnpkit.graph.genome import MAX_BRANCHES
from gnpkit.graph.simplify import simplify
from gnpkit.graph.walk import graphs_controller
from gnpkit.training.checkpoint import StoredArray

OFFSPRING = 48
PARENT_SHARE = 6  # offspring for each parent
NEWCOMERS = 0.1  # the share of offspring that have no parent
FAVOUR = 2  # how much more often the better parents breed
NODE_PRICE, REPEAT_PRICE = 0.01, 0.5  # in standard deviations of a graph's scores


@dataclass(frozen=True)
class Brood:
    """The parents, best first, and their scores [parent, seed] on the window's seeds, newest first."""

    parents: tuple[Individual, ...]
    seeds: StoredArray
    scores: StoredArray


class Breeder:
    def __init__(self, runner: Runner, options: AutoOptions) -> None:
        self.runner, self.options, self.interface = runner, options, runner.world.interface

    def controller(self, individuals: Sequence[Individual]) -> Controller:
        graphs, values = zip(*individuals, strict=True)
        return graphs_controller(graphs, self.interface, np.array(values, np.float64))

    def watch(self, individuals: Sequence[Individual], seeds: Ints) -> Episodes:
        """Each one's recorded episodes on these seeds."""
        players = np.repeat(np.arange(len(individuals)), len(seeds))
        return self.runner.play(
            self.controller(individuals), np.tile(seeds, len(individuals)), players, record=True
        )

    def first(self, random_play: Trace, seeds: Ints, offspring: int, random: Random) -> Brood:
        variation = Variation(self.interface, self.options, self.observations(random_play), random)
        seedlings = [variation.seedling() for _ in range(offspring)]
        return self._race(Brood((), seeds, np.zeros((0, len(seeds)))), seedlings)

    def next(
        self, brood: Brood, fresh: Ints, window: int, offspring: int, random: Random
    ) -> tuple[Brood, Episodes]:
        """The window takes in the `fresh` seeds. The parents' episodes on them are given back too."""
        watched = self.watch(brood.parents, fresh)
        scores = np.hstack([watched.scores.reshape(-1, len(fresh)), brood.scores])[:, :window]
        slid = Brood(brood.parents, np.concatenate([fresh, brood.seeds])[:window], scores)
        return self._race(slid, self._offspring(slid, watched.trace, offspring, random)), watched

    def observations(self, trace: Trace) -> Floats:
        turns = trace.acting[:: len(trace.acting) // 2000 + 1]
        seen = trace.frames[turns, OBSERVATION : self.interface.layout.allowed]
        return seen if len(seen) else np.zeros((1, len(self.interface.features)))

    def decision(self, trace: Trace, turn: int) -> Decision:
        notes = trace.notes[trace.note_bounds[turn] : trace.note_bounds[turn + 1]].tolist()
        observation = trace.frames[turn, OBSERVATION : self.interface.layout.allowed].tolist()
        return Decision(observation, [divmod(note, MAX_BRANCHES) for note in notes])

    def _offspring(self, brood: Brood, trace: Trace, count: int, random: Random) -> list[Individual]:
        variation = Variation(self.interface, self.options, self.observations(trace), random)
        turns = turns_of_each(trace, len(brood.parents))
        novelty = 0.6 if np.ptp(brood.scores) == 0 else NEWCOMERS
        born = dict.fromkeys(brood.parents)
        for _ in range(4 * count):
            rank = int(len(brood.parents) * random.random() ** FAVOUR)
            if random.random() < novelty or not len(turns[rank]):
                child = variation.seedling()
            else:
                decision = self.decision(trace, turns[rank][random.randrange(len(turns[rank]))])
                child = variation.mutant(brood.parents[rank], decision, random.choice(brood.parents).graph)
            graph = simplify(child.graph, self.interface, self.runner.guards, self.runner.world.masked)
            if len(graph.nodes) <= self.options.max_nodes:
                born[Individual(graph, child.values)] = None
            if len(born) == len(brood.parents) + count:
                break
        return list(born)[len(brood.parents) :] or [variation.seedling()]

    def _race(self, brood: Brood, offspring: list[Individual]) -> Brood:
        """A few episodes for all, more for the best third, and the whole window for a quarter of those."""
        window, controller = len(brood.seeds), self.controller(offspring)
        running, scores = np.arange(len(offspring)), np.zeros((len(offspring), 0))
        sizes = np.array([len(one.graph.nodes) for one in (*brood.parents, *offspring)])
        everyone = np.arange(len(brood.parents))
        for end, survivors in (window // 16, 3), (window // 4, 4), (window, 1):
            if (seeds := brood.seeds[scores.shape[1] : max(end, 1)]).size:
                scores = np.hstack([scores, self.runner.scores(controller, seeds, running)])
            everyone = np.concatenate([np.arange(len(brood.parents)), len(brood.parents) + running])
            order = _ranking(np.vstack([brood.scores[:, : scores.shape[1]], scores]), sizes[everyone])
            if survivors > 1:
                kept = (order[order >= len(brood.parents)] - len(brood.parents))[
                    : -(-len(running) // survivors)
                ]
                running, scores = running[kept], scores[kept]
        order = order[: max(2, len(offspring) // PARENT_SHARE)]
        parents = tuple((*brood.parents, *offspring)[place] for place in everyone[order])
        return Brood(parents, brood.seeds, np.vstack([brood.scores, scores])[order])


def turns_of_each(trace: Trace, individuals: int) -> list[Ints]:
    """The acting turns of each individual, whose equally many episodes stand together."""
    each = len(trace.ends) // individuals
    return np.split(trace.acting, np.searchsorted(trace.acting, trace.ends[each - 1 : -1 : each]))


def _ranking(scores: Floats, sizes: Ints) -> Ints:
    """The best first. One that only repeats the scores of a smaller or later one is held back."""
    noise = float(np.median(scores.std(axis=1)))
    worth = scores.mean(axis=1) - NODE_PRICE * noise * sizes
    order = np.lexsort((-np.arange(len(sizes)), sizes, -worth))
    seen: set[bytes] = set()
    for place in order.tolist():
        worth[place] -= (scores[place].tobytes() in seen) * REPEAT_PRICE * (noise or float(scores.std()))
        seen.add(scores[place].tobytes())
    return order[np.argsort(-worth[order], kind="stable")]
