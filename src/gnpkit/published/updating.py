"""`gnp-ura`: after evolution the graph stays fixed, but goes on learning by Sarsa and feeding the pool."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gnpkit.engine.controller import Controller
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.errors import InputError
from gnpkit.graph.genome import Graph
from gnpkit.graph.walk import graphs_controller
from gnpkit.policy.policy import Policy
from gnpkit.published.checks import check_ledger
from gnpkit.published.evolution import Evolution
from gnpkit.published.ledger import Ledger, harvest
from gnpkit.published.options import EvolutionOptions
from gnpkit.published.pools import ledger_from, pool_controller, pool_of
from gnpkit.published.repertoire import Repertoire
from gnpkit.rules.pool import Pool
from gnpkit.training.checkpoint import StoredArray
from gnpkit.training.method import Budget, Method, Report, Search

EPISODES = 1000


def evolve_or_update(search: Search, options: EvolutionOptions) -> Method[Any]:
    return Evolution(search, options) if search.origin is None else Updating(search, options)


@dataclass(frozen=True)
class Update:
    q_values: StoredArray
    ledger: Ledger


class Updating(Method[Update]):
    """A generation is one episode of the graph."""

    state_type = Update
    options: EvolutionOptions

    def __init__(self, search: Search, options: EvolutionOptions) -> None:
        super().__init__(search, options)
        origin = search.origin
        if origin is None or origin.source_graph is None or not isinstance(origin.program, Pool):
            raise InputError("gnp-ura can update only a pool that gnp-ura trained")
        self.origin: Policy = origin
        self.graph: Graph = origin.source_graph
        self.pool: Pool = origin.program
        if options.order < self.pool.order:
            raise InputError(f"the pool has rules of order {self.pool.order}, so order cannot be lower")
        choices = [choice for node in self.graph.nodes for choice in node]
        asked = [choice.judgment for choice in choices if choice.judgment is not None]
        asked += [test.judgment for rule in self.pool.rules for test in rule.condition]
        sensed = (one for one in dict.fromkeys(asked) if one.features[0] < len(origin.interface.features))
        self.repertoire = Repertoire(tuple((judgment,) for judgment in sensed), origin.interface)
        numbers = {judgment: number for number, judgment in enumerate(self.repertoire.judgments)}
        acting: dict[int | None, int] = {None: self.repertoire.skip}
        acting |= {action: len(numbers) + action for action in range(len(origin.interface.actions))}
        functions = [numbers[judgment] if judgment else acting[action] for _, judgment, action in choices]
        self._functions = np.array(functions, np.int32).reshape(1, len(self.graph.nodes), -1)
        self._walker = graphs_controller([self.graph], origin.interface)

    def default_budget(self) -> Budget:
        return Budget(generations=EPISODES)

    def warm_up(self) -> None:
        self.runner.warm_up(self._walker)

    def start(self) -> Update:
        return Update(self._walker.knowledge, ledger_from(self.pool, self.options.order, self.repertoire))

    def advance(self, state: Update) -> tuple[Update, Report]:
        seeds = episode_seeds(Purpose.TRAINING, self.search.settings.seed, 1, self.search.generation)
        state, score = self.learn(state, seeds[0])
        return state, Report("update", score, score, len(state.ledger))

    def learn(self, state: Update, seed: int) -> tuple[Update, float]:
        options, walker = self.options, replace(self._walker, knowledge=state.q_values)
        played = self.runner.play(walker, np.array([seed]), record=True, carry=True)
        later = options.reread == "later"
        found = harvest(played.trace, self._functions, self.repertoire, self.world.agents, later)
        ledger = state.ledger.merged(found.ledger(options.order, played.scores, options.mu))
        return Update(played.knowledge, ledger), float(played.scores[0])

    def controller(self, state: Update) -> Controller:
        return pool_controller(state.ledger, self.repertoire, self.options)

    def policy(self, state: Update) -> Policy:
        q_values = state.q_values.reshape(len(self.graph.nodes), -1).tolist() if self.graph.q_values else ()
        return replace(
            self.origin,
            program=pool_of(state.ledger, self.repertoire, self.options),
            world=self.world.reference,
            guards=self.runner.guards,
            source_graph=replace(self.graph, q_values=tuple(map(tuple, q_values))),
        )

    def check(self, state: Update) -> None:
        values, like = state.q_values, self._walker.knowledge
        if (values.shape, values.dtype) != (like.shape, like.dtype) or not np.isfinite(values).all():
            raise InputError("the checkpoint's Q values do not fit the graph")
        check_ledger(state.ledger, self.options.order, self.repertoire)
