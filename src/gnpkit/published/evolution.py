"""The published generation: breed, score on the training worlds, and accumulate rules."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.controller import Controller
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.errors import InputError
from gnpkit.graph.simplify import frozen, simplify
from gnpkit.policy.policy import Policy
from gnpkit.published.breeding import breed, create
from gnpkit.published.ledger import Harvest, Ledger, empty_ledger, harvest, pruned
from gnpkit.published.options import POOL_SETTINGS, EvolutionOptions, SarsaOptions
from gnpkit.published.pools import pool_controller, pool_of
from gnpkit.published.population import Breeding, Population
from gnpkit.published.repertoire import Repertoire, Sensor, find_sensors
from gnpkit.rules.own_matching import OwnMatchingPolicy
from gnpkit.training.checkpoint import StoredArray
from gnpkit.training.method import Budget, Method, Report, Search


class Collector(NamedTuple):
    """What decides the rules in a ledger. Methods that differ only in other ways share it."""

    worst: bool
    order: int
    sources: int
    mu: float
    later: bool


def collector_of(options: EvolutionOptions, worst: bool = False) -> Collector:
    return Collector(worst, options.order, options.rule_sources, options.mu, options.reread == "later")


@dataclass(frozen=True)
class Generation:
    """The population stands best first. Before the first generation there are no scores."""

    sensors: tuple[Sensor, ...]
    population: Population
    scores: StoredArray  # [individual, world]
    marks: StoredArray  # [individual, world, node]: a bit for each branch that was taken
    champion: Population
    champion_fitness: float
    ledgers: tuple[Ledger, ...]  # one for each of `Evolution.collectors`

    @property
    def fitness(self) -> Floats:
        fitness: Floats = self.scores.mean(axis=1)
        return fitness


def training_seeds(search: Search, options: SarsaOptions) -> Ints:
    first = search.generation * options.training_worlds if options.fresh_worlds else 0
    return episode_seeds(Purpose.TRAINING, search.settings.seed, options.training_worlds, first)


class Evolution(Method[Generation]):
    state_type = Generation
    options: EvolutionOptions

    def __init__(self, search: Search, options: EvolutionOptions) -> None:
        super().__init__(search, options)
        self.collectors: list[Collector] = []
        self.collect_for([options])
        self._repertoire: Repertoire | None = None
        if callable(options.matching) and options.order:
            remark = "your matching function is not in the policy file, whose rules act by partial matching"
            self.world.remarks = tuple(dict.fromkeys([*self.world.remarks, remark]))

    def collect_for(self, variants: Iterable[EvolutionOptions]) -> None:
        """Accumulate the rules of these variants, which differ only in their POOL_SETTINGS. Once evolution
        has started, variants can only be left out."""
        self._wanted = [
            collector_of(options, worst)
            for options in variants
            for worst in ((False, True) if options.pruning != "none" else (False,) if options.order else ())
        ]
        self.collectors = list(dict.fromkeys([*self.collectors, *self._wanted]))

    def repertoire(self, sensors: tuple[Sensor, ...]) -> Repertoire:
        if self._repertoire is None or self._repertoire.sensors is not sensors:
            self._repertoire = Repertoire(sensors, self.world.interface)
        return self._repertoire

    @cached_property
    def _repeats(self) -> bool:
        """Whether the same graph gets the same scores in every generation."""
        return self.world.repeatable and self.options.choices == 1 and not self.options.fresh_worlds

    def default_budget(self) -> Budget:
        return Budget(generations=self.options.length)

    def warm_up(self) -> None:
        repertoire = Repertoire((), self.world.interface)
        nobody = Breeding(self.options, repertoire, self.search.random()).blank(1, 1)
        self.runner.warm_up(nobody.controller(repertoire, self.options))
        nobody.meets_changes(nobody, np.zeros(1, np.int64), np.zeros((1, 1, 1), np.uint8))
        for collector in self.collectors[:1]:
            found = self._harvest(nobody, np.zeros(0, np.int64), repertoire, collector.later)
            ledger = found.ledger(collector.order, np.zeros(0), 0.0)
            self.runner.warm_up(pool_controller(ledger, repertoire, self.options))

    def start(self) -> Generation:
        options = self.options
        sensors = find_sensors(self.runner, training_seeds(self.search, options)[:10], options.thresholds)
        repertoire = self.repertoire(sensors)
        population = create(options.population, Breeding(options, repertoire, self.search.random(1)))
        ledgers = tuple(empty_ledger(collector.order, repertoire) for collector in self.collectors)
        return Generation(
            sensors, population, np.zeros((0, 1)), np.zeros(0), population[:1], -np.inf, ledgers
        )

    def advance(self, state: Generation) -> tuple[Generation, Report]:
        options, repertoire = self.options, self.repertoire(state.sensors)
        seeds, children = training_seeds(self.search, options), state.population
        shape = (len(children), len(seeds))
        scores, marks = np.zeros(shape), np.zeros((*shape, children.nodes), np.uint8)
        unknown: Array = np.ones(shape, bool)
        if len(state.scores):
            breeding = Breeding(options, repertoire, self.search.random())
            children, parents = breed(state.population, state.fitness, breeding)
            if self._repeats:  # an episode that meets none of a child's changes goes as its parent's did
                scores, marks = state.scores[parents], state.marks[parents]
                unknown = children.meets_changes(state.population, parents, marks)
        learned = self._play(children, repertoire, seeds, unknown, scores, marks)
        fitness = scores.mean(axis=1)
        ranking = np.argsort(-fitness, kind="stable")
        ledgers = self._accumulate(state, children, fitness, ranking, seeds)
        population, best = learned[ranking], float(fitness[ranking[0]])
        state = replace(state, population=population, scores=scores[ranking], marks=marks[ranking])
        if best >= state.champion_fitness or options.fresh_worlds:
            state = replace(state, champion=population[[0]], champion_fitness=best)
        state = replace(state, ledgers=ledgers)
        used = int(state.marks[0].any(axis=0).sum())
        details = {"used_nodes": used, "start_rate": float(population.start_rates.mean())}
        size = len(ledgers[0]) if options.order else used
        return state, Report("evolve", best, float(fitness.mean()), size, details=details)

    def _play(
        self,
        graphs: Population,
        repertoire: Repertoire,
        seeds: Ints,
        unknown: Array,
        scores: Floats,
        marks: Array,
    ) -> Population:
        """Fill in the scores and marks that are `unknown`. Gives the graphs with new Qs."""
        players, worlds = np.nonzero(unknown)
        if not len(players):
            return graphs
        needed, numbers = np.unique(players, return_inverse=True)
        controller, learns = graphs[needed].controller(repertoire, self.options), self.options.choices > 1
        played = self.runner.play(controller, seeds[worlds], numbers, carry=learns, salt=self._salt())
        scores[players, worlds], marks[players, worlds] = played.scores, played.marks
        return replace(graphs, q_values=played.knowledge.reshape(graphs.q_values.shape)) if learns else graphs

    def _salt(self) -> int:
        return self.search.generation * 1_000_003  # Sarsa explores anew in each generation

    def _harvest(self, graphs: Population, seeds: Ints, repertoire: Repertoire, later: bool) -> Harvest:
        """Play the graphs' episodes of this generation once more, now with a trace."""
        players = np.repeat(np.arange(len(graphs)), len(seeds))
        controller, every = graphs.controller(repertoire, self.options), np.tile(seeds, len(graphs))
        trace = self.runner.play(controller, every, players, record=True, carry=True, salt=self._salt()).trace
        return harvest(trace, graphs.functions[players], repertoire, self.world.agents, later)

    def _accumulate(
        self, state: Generation, graphs: Population, fitness: Floats, ranking: Ints, seeds: Ints
    ) -> tuple[Ledger, ...]:
        ledgers, harvests = list(state.ledgers), {}
        for number, (worst, order, count, mu, later) in enumerate(self.collectors):
            if self.collectors[number] not in self._wanted:
                continue
            sources = ranking[-count:] if worst else ranking[:count]
            same_elites = not worst and count <= self.options.elites and sources.max() < count
            if same_elites and self._repeats and len(state.scores):
                continue  # they would give the same rules again
            key = (worst, count, later)
            if key not in harvests:
                harvests[key] = self._harvest(graphs[sources], seeds, self.repertoire(state.sensors), later)
            found = harvests[key].ledger(order, fitness[sources].repeat(len(seeds)), mu)
            ledgers[number] = ledgers[number].merged(found)
        return tuple(ledgers)

    def ledger(self, state: Generation, options: EvolutionOptions, worst: bool = False) -> Ledger:
        return state.ledgers[self.collectors.index(collector_of(options, worst))]

    def acting_rules(self, state: Generation, options: EvolutionOptions) -> Ledger:
        good = self.ledger(state, options)
        if options.pruning == "none":
            return good
        return pruned(good, self.ledger(state, options, worst=True), options.pruning)

    def controller(self, state: Generation, options: EvolutionOptions) -> Controller:
        """Acts as the policy of a variant would; see `collect_for`."""
        repertoire = self.repertoire(state.sensors)
        if not options.order:
            return self.policy(state, options).controller
        controller = pool_controller(self.acting_rules(state, options), repertoire, options)
        return replace(controller, action_values=state.champion.action_values)

    def policy(self, state: Generation, options: EvolutionOptions | None = None) -> Policy:
        options, repertoire = options or self.options, self.repertoire(state.sensors)
        values = tuple(map(tuple, state.champion.action_values[0].tolist()))
        interface, guards = replace(self.world.interface, action_values=values), self.runner.guards
        graph, run = state.champion.graph(repertoire, options), self.search.settings
        if run.deterministic and graph.q_values and not options.order:
            graph = frozen(graph)
        policy = Policy(graph, interface, self.world.reference, guards, run.method)
        if not options.order:
            return replace(policy, program=simplify(graph, interface, guards, self.world.masked))
        policy = replace(policy, program=pool_of(self.acting_rules(state, options), repertoire, options))
        if run.method == "gnp-ura":
            settings = {name: getattr(options, name) for name in sorted(POOL_SETTINGS - {"pruning"})}
            settings["matching"] = getattr(policy.program, "matching", None)
            policy = replace(policy, source_graph=graph, settings=settings)
        return OwnMatchingPolicy.of(policy, options.matching) if callable(options.matching) else policy

    def check(self, state: Generation) -> None:
        from gnpkit.published.checks import check_generation

        try:
            check_generation(state, self)
        except (ValueError, IndexError, TypeError) as error:
            raise InputError(f"the checkpoint does not fit this world and these settings: {error}") from None
