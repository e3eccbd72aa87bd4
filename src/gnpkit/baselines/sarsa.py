"""Tabular Sarsa: one episode a generation, on the training worlds in turn."""

from dataclasses import dataclass

import numpy as np

from gnpkit.baselines.lookup import hashed, learning_controller, rows_in, table_controller
from gnpkit.baselines.table import Row, Table
from gnpkit.engine.controller import Controller
from gnpkit.engine.runner import Runner
from gnpkit.errors import InputError
from gnpkit.graph.genome import Learning
from gnpkit.judgments import Judgment
from gnpkit.policy.policy import Policy
from gnpkit.published.checks import check_judgments
from gnpkit.published.evolution import training_seeds
from gnpkit.published.options import SarsaOptions
from gnpkit.published.repertoire import find_sensors
from gnpkit.training.checkpoint import StoredArray
from gnpkit.training.method import Budget, Method, Report

LEAST_ROOM = 2000  # for the new observations of one episode


@dataclass(frozen=True)
class Knowledge:
    judgments: tuple[Judgment, ...]
    cells: StoredArray  # the hash table of `lookup.py`
    longest: int = 0  # the steps of the longest episode so far


class Sarsa(Method[Knowledge]):
    state_type = Knowledge
    options: SarsaOptions

    def default_budget(self) -> Budget:
        return Budget(generations=self.options.length)

    def warm_up(self) -> None:
        self.runner.warm_up(table_controller(Table((), ()), self.world.interface))

    def start(self) -> Knowledge:
        seeds = training_seeds(self.search, self.options)[:10]
        sensors = find_sensors(self.runner, seeds, self.options.thresholds, whole=True)
        judgments = tuple(judgment for sensor in sensors for judgment in sensor)
        rows = np.zeros((0, len(judgments) + len(self.world.interface.actions)))
        return Knowledge(judgments, hashed(rows, len(judgments), LEAST_ROOM))

    def _width(self, state: Knowledge) -> int:
        return len(state.judgments) + len(self.world.interface.actions)

    def _learner(self, state: Knowledge) -> Controller:
        """The table as it explores and learns, with room for one more episode."""
        options, cells, room = self.options, state.cells, max(LEAST_ROOM, 2 * state.longest)
        if 3 * (len(cells) // (1 + self._width(state))) <= 4 * (cells[-1] + room):
            cells = hashed(rows_in(cells, self._width(state)), len(state.judgments), room)
        learning = Learning(options.alpha, options.gamma, options.epsilon)
        return learning_controller(state.judgments, cells, learning, self.world.interface)

    def advance(self, state: Knowledge) -> tuple[Knowledge, Report]:
        seeds, number = training_seeds(self.search, self.options), self.search.generation
        state, score = self.learn(state, self.runner, seeds[number % len(seeds)], number)
        return state, Report("learn", score, score, int(state.cells[-1]))

    def learn(self, state: Knowledge, runner: Runner, seed: int, salt: int) -> tuple[Knowledge, float]:
        played = runner.play(self._learner(state), np.array([seed]), carry=True, salt=salt)
        longest = max(state.longest, int(played.steps[0]))
        return Knowledge(state.judgments, played.knowledge[0], longest), float(played.scores[0])

    def policy(self, state: Knowledge) -> Policy:
        count = len(state.judgments)
        found = sorted(rows_in(state.cells, self._width(state)).tolist())
        rows = tuple(Row(tuple(map(int, row[:count])), tuple(row[count:])) for row in found)
        world, method = self.world, self.search.settings.method
        return Policy(
            Table(state.judgments, rows), world.interface, world.reference, self.runner.guards, method
        )

    def check(self, state: Knowledge) -> None:
        check_judgments(state.judgments, self.world.interface)
        cells = state.cells
        capacity, rest = divmod(cells.size - 1, 1 + self._width(state))
        if not (
            (cells.ndim, cells.dtype.name, rest, capacity.bit_count()) == (1, "float64", 0, 1)
            and np.isfinite(cells).all()
            and len(rows_in(cells, self._width(state))) == cells[-1] < capacity
        ):
            raise InputError("the checkpoint's table does not fit this world")
