"""A variant at some point of its training, with the ways in which experiments look at it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.engine.controller import Controller
from gnpkit.engine.results import Trace
from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.graph.genome import MAX_BRANCHES
from gnpkit.policy.policy import Policy
from gnpkit.published.evolution import Evolution
from gnpkit.published.ledger import Ledger
from gnpkit.training.method import Method
from gnpkit.training.result import Row

if TYPE_CHECKING:
    from gnpkit.experiments.trials import Trial


@dataclass(frozen=True)
class Runners:
    """None of them is the method's own, so that measuring spends no budget."""

    training: Runner
    test: Runner
    new: Runner


@dataclass
class Subject:
    trial: "Trial"
    method: Method[Any]
    state: Any
    log: Sequence[Row]
    runners: Runners
    seconds: float = 0.0  # of CPU time, in training

    @property
    def options(self) -> Any:
        return self.trial.settings.options

    @cached_property
    def policy(self) -> Policy:
        if isinstance(self.method, Evolution):
            return self.method.policy(self.state, self.options)
        return self.method.policy(self.state)

    @cached_property
    def rules(self) -> Ledger | None:
        """Those of a published pool."""
        if isinstance(self.method, Evolution) and self.options.order:
            return self.method.acting_rules(self.state, self.options)
        return None

    @cached_property
    def controller(self) -> Controller:
        if not isinstance(self.method, Evolution) or self.rules is None:
            return self.policy.controller
        controller = self.method.controller(self.state, self.options)
        readings = self.trial.readings
        return replace(controller, tables=controller.tables._replace(**readings)) if readings else controller

    @cached_property
    def test_seeds(self) -> Ints:
        return episode_seeds(self.trial.purpose, 0, self.trial.test_worlds)

    @cached_property
    def training_seeds(self) -> Ints:
        return episode_seeds(Purpose.TRAINING, self.trial.run, getattr(self.options, "training_worlds", 10))

    @cached_property
    def tested(self) -> tuple[Floats, float]:
        """The score on each test world, and the CPU seconds that they took."""
        self.runners.test.warm_up(self.controller)
        began = time.process_time()
        scores = self.runners.test.play(self.controller, self.test_seeds).scores
        return scores, time.process_time() - began

    def _evolution(self) -> Evolution:
        assert isinstance(self.method, Evolution)
        return self.method

    def ledger(self, worst: bool) -> Ledger:
        return self._evolution().ledger(self.state, self.options, worst)

    def walk(self, test: bool, worlds: int | None = None) -> Trace:
        """The episodes of the best graph, with its nodes numbered as in evolution."""
        graph = self.state.champion.controller(self._evolution().repertoire(self.state.sensors), self.options)
        runner = self.runners.test if test else self.runners.training
        seeds = self.test_seeds if test else self.training_seeds
        return runner.play(graph, seeds[:worlds], record=True).trace

    def visits(self, test: bool, worlds: int | None = None) -> Ints:
        """How often the best graph made each choice [node, choice]."""
        shape = self.state.champion.functions.shape[1:]
        choices = self.walk(test, worlds).notes // MAX_BRANCHES
        return np.bincount(choices, minlength=np.prod(shape)).reshape(shape)

    def usage(self, test: bool) -> Floats:
        """Each node's share of those that ran in the first world."""
        ran = self.visits(test, 1)[:, : self.options.sub_nodes].sum(axis=1)
        shares: Floats = ran / max(ran.sum(), 1)
        return shares

    @cached_property
    def changing(self) -> tuple[Floats, tuple[Ledger, Ledger] | None]:
        from gnpkit.experiments.changing import live_in_changing_world

        return live_in_changing_world(self, carry_over=True)

    @cached_property
    def renewed(self) -> Floats:
        from gnpkit.experiments.changing import live_in_changing_world

        return live_in_changing_world(self, carry_over=False)[0]
