"""Breeding small graphs, and racing them on a window of episodes that slides on in every generation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.auto.options import AutoOptions
from gnpkit.auto.strategy import Strategy, strategy_for
from gnpkit.auto.variation import Decision, Individual, Variation
from gnpkit.engine.controller import Controller
from gnpkit.engine.frame import OBSERVATION
from gnpkit.engine.results import Episodes, Trace
from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.graph.genome import MAX_BRANCHES, Graph
from gnpkit.graph.simplify import simplify
from gnpkit.graph.walk import graphs_controller
from gnpkit.training.checkpoint import StoredArray

OFFSPRING = 48
PARENT_SHARE = 6  # offspring for each parent
FIRST_BROOD = 2  # times the usual offspring
NOISY = 0.5  # the share of the scores' variance that equal seeds do not cancel
STRATEGY_BATCHES = 3  # in a generation with the smallest window
PATIENCE = 4  # then the strategy starts again from the champion
NEWCOMERS = 0.1  # the share of offspring that have no parent
FAVOUR = 2  # how much more often the better parents breed
NODE_PRICE, REPEAT_PRICE = 0.005, 0.5  # in standard deviations of a graph's scores


@dataclass(frozen=True)
class Brood:
    """The parents, best first, and their scores [parent, seed] on the window's seeds, newest first."""

    parents: tuple[Individual, ...]
    seeds: StoredArray
    scores: StoredArray
    strategy: Strategy | None = None  # at work on the numbers of a recent champion
    misses: int = 0  # the generations since its mean was last among the best two


class Breeder:
    def __init__(self, runner: Runner, options: AutoOptions) -> None:
        self.runner, self.options, self.interface = runner, options, runner.world.interface
        self.episodes = 0  # played so far

    def controller(self, individuals: Sequence[Individual]) -> Controller:
        graphs, values = zip(*individuals, strict=True)
        return graphs_controller(graphs, self.interface, np.array(values, np.float64))

    def _scores(self, controller: Controller, seeds: Ints, players: Ints) -> Floats:
        self.episodes += len(seeds) * len(players)
        return self.runner.scores(controller, seeds, players)

    def watch(self, individuals: Sequence[Individual], seeds: Ints) -> Episodes:
        """Each one's recorded episodes on these seeds."""
        players = np.repeat(np.arange(len(individuals)), len(seeds))
        self.episodes += len(players)
        return self.runner.play(
            self.controller(individuals), np.tile(seeds, len(individuals)), players, record=True
        )

    def first(self, random_play: Trace, seeds: Ints, offspring: int, random: Random) -> Brood:
        variation = Variation(self.interface, self.options, self.observations(random_play), random)
        seedlings = [variation.tidied(variation.seedling()) for _ in range(FIRST_BROOD * offspring)]
        return self._race(Brood((), seeds, np.zeros((0, len(seeds)))), seedlings, offspring)

    def next(
        self, brood: Brood, fresh: Ints, window: int, offspring: int, random: Random
    ) -> tuple[Brood, Episodes]:
        """The window takes in the `fresh` seeds. The parents' episodes on them are given back too."""
        watched = self.watch(brood.parents, fresh)
        scores = np.hstack([watched.scores.reshape(-1, len(fresh)), brood.scores])[:, :window]
        slid = replace(brood, seeds=np.concatenate([fresh, brood.seeds])[:window], scores=scores)
        seen = self.observations(watched.trace)
        variation = Variation(self.interface, self.options, seen, random)
        children = self._offspring(slid, watched.trace, offspring, variation)
        numbers = np.random.default_rng(random.getrandbits(63))
        strategy = brood.strategy
        if strategy is None and is_noisy(scores):
            strategy = strategy_for(brood.parents[0], self.interface, seen, variation.real, numbers)
        if strategy is None:
            return self._race(slid, children, offspring), watched
        for _ in range(STRATEGY_BATCHES * min(max(window // 8, 1), 2)):
            strategy = self._improved(strategy, offspring, max(1, window // 16), numbers)
        mean = strategy.individual(strategy.mean, self.interface, self.options.terms)
        refined = self._simplified(variation.tidied(mean))
        raced = self._race(slid, children, offspring, refined)
        misses = 0 if refined in raced.parents[:2] else brood.misses + 1
        goes_on = misses < PATIENCE and is_noisy(raced.scores)
        return replace(raced, strategy=strategy, misses=misses) if goes_on else raced, watched

    def joined(self, brood: Brood, newcomers: list[Individual], variation: Variation, usual: int) -> Brood:
        """The brood after a race with graphs from elsewhere."""
        return self._race(brood, list(dict.fromkeys(map(variation.tidied, newcomers))), usual)

    def _improved(
        self, strategy: Strategy, count: int, episodes: int, random: np.random.Generator
    ) -> Strategy:
        steps = strategy.draw(count, random)
        trials = [
            strategy.individual(strategy.mean + step, self.interface, self.options.terms) for step in steps
        ]
        seeds = episode_seeds(Purpose.TRAINING, int(random.integers(2**63)), episodes)
        return strategy.after(
            steps, self._scores(self.controller(trials), seeds, np.arange(len(trials))).mean(axis=1)
        )

    def _simplified(self, individual: Individual) -> Individual:
        graph = simplify(individual.graph, self.interface, self.runner.guards, self.runner.world.masked)
        return Individual(graph, individual.values)

    def observations(self, trace: Trace) -> Floats:
        turns = trace.acting[:: len(trace.acting) // 2000 + 1]
        seen = trace.frames[turns, OBSERVATION : self.interface.layout.allowed]
        return seen if len(seen) else np.zeros((1, len(self.interface.features)))

    def decision(self, trace: Trace, turn: int) -> Decision:
        notes = trace.notes[trace.note_bounds[turn] : trace.note_bounds[turn + 1]].tolist()
        layout, frame = self.interface.layout, trace.frames[turn].tolist()
        allowed = [action for action, flag in enumerate(frame[layout.allowed : layout.values]) if flag]
        return Decision(
            frame[OBSERVATION : layout.allowed], allowed, [divmod(note, MAX_BRANCHES) for note in notes]
        )

    def _offspring(self, brood: Brood, trace: Trace, count: int, variation: Variation) -> list[Individual]:
        random = variation.random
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
            child = variation.tidied(child)
            if len(child.graph.nodes) <= self.options.max_nodes:
                born[child] = None
            if len(born) == len(brood.parents) + count:
                break
        return list(born)[len(brood.parents) :] or [variation.seedling()]

    def _race(
        self, brood: Brood, children: list[Individual], usual: int, seeded: Individual | None = None
    ) -> Brood:
        """A few episodes for all, more for the best, and the whole window for a few and the `seeded` one."""
        window, parents = len(brood.seeds), len(brood.parents)
        if seeded in brood.parents:
            seeded = None
        everyone = [*brood.parents, *children, *filter(None, [seeded])]
        controller, sizes = self.controller(everyone), np.array([_size(one.graph) for one in everyone])
        running, scores = np.arange(parents, len(everyone)), np.zeros((len(everyone), window))
        scores[:parents], played = brood.scores, 0
        for end, survivors in (window // 16, usual // 3), (window // 4, usual // 12), (window, 0):
            if (end := max(end, 1)) > played:
                scores[running, played:end] = self._scores(controller, brood.seeds[played:end], running)
            ranked, played = np.concatenate([np.arange(parents), running]), end
            ranked = ranked[_ranking(scores[ranked, :end], sizes[ranked])]
            running = ranked[ranked >= parents][: max(survivors, 1)]
            if seeded is not None and len(everyone) - 1 not in running:
                running[-1] = len(everyone) - 1
        kept = ranked[: max(2, usual // PARENT_SHARE)]
        # To simplify costs more than a short episode, so only those that stay are.
        stay = (everyone[place] if place < parents else self._simplified(everyone[place]) for place in kept)
        return Brood(tuple(stay), brood.seeds, scores[kept])


def is_noisy(scores: Floats) -> bool:
    """Whether luck, more than the seed, decides an episode. A race then picks the lucky."""
    ranks = scores.argsort(axis=1, kind="stable").argsort(axis=1, kind="stable")
    ties = 2 * (scores == scores.max()).sum() > scores.size
    return bool(not ties and ranks.var(axis=0).mean() > NOISY * ranks.var())


def _size(graph: Graph) -> float:
    extra_terms = sum(len(node.judgment.features) - 1 for (node,) in graph.nodes if node.judgment)
    return len(graph.nodes) + extra_terms / 4


def turns_of_each(trace: Trace, individuals: int) -> list[Ints]:
    """The acting turns of each individual, whose equally many episodes stand together."""
    each = len(trace.ends) // individuals
    return np.split(trace.acting, np.searchsorted(trace.acting, trace.ends[each - 1 : -1 : each]))


def _ranking(scores: Floats, sizes: Floats) -> Ints:
    """The best first. One that only repeats the scores of a smaller or later one is held back."""
    noise = float(np.median(scores.std(axis=1)))
    worth = scores.mean(axis=1) - NODE_PRICE * noise * sizes
    order = np.lexsort((-np.arange(len(sizes)), sizes, -worth))
    seen: set[bytes] = set()
    for place in order.tolist():
        worth[place] -= (scores[place].tobytes() in seen) * REPEAT_PRICE * (noise or float(scores.std()))
        seen.add(scores[place].tobytes())
    return order[np.argsort(-worth[order], kind="stable")]
