"""What a training method is: a function from state to state, one generation at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from gnpkit.engine.runner import Runner
from gnpkit.policy.policy import Policy
from gnpkit.training.settings import RunSettings

State = TypeVar("State")


class Budget(NamedTuple):
    """A search ends with the first of these that is spent."""

    seconds: float | None = None
    steps: int | None = None
    generations: int | None = None


@dataclass
class Search:
    """What a method works with. The training loop keeps `generation` and `clock` up to date."""

    runner: Runner
    settings: RunSettings
    origin: Policy | None = None  # the policy that `adapt` goes on from
    budget: Budget = field(default_factory=Budget)
    generation: int = 0
    clock: Callable[[], float] = float  # the seconds of search so far

    def spent(self) -> float:
        """The share of the budget that is gone."""
        used = (self.clock(), self.runner.steps, self.generation)
        return max((part / whole for part, whole in zip(used, self.budget, strict=True) if whole), default=0)

    def random(self, purpose: int = 0) -> np.random.Generator:
        """A generator of this generation's own, so that a checkpoint need hold none."""
        return np.random.default_rng([self.settings.seed, self.generation, purpose])


class Report(NamedTuple):
    """A generation's row in the log. A method gives the same `details` keys every time."""

    stage: str
    best: float  # the best training score of this generation
    mean: float
    size: int  # nodes or rules
    validation: float | None = None  # the score on validation episodes of the best policy so far
    details: Mapping[str, float] = {}


class Method(ABC, Generic[State]):
    """State is a dataclass of plain values, dataclasses, NamedTuples and `checkpoint.StoredArray`s."""

    state_type: type[State]
    plans_ahead = False  # it watches the budget and the target itself, and says so through `finished`

    def __init__(self, search: Search, options: Any) -> None:
        self.search, self.options = search, options
        self.runner, self.world = search.runner, search.runner.world

    @abstractmethod
    def default_budget(self) -> Budget:
        """A fixed amount of work, for a run that names no budget."""

    @abstractmethod
    def warm_up(self) -> None:
        """Compile what the search will need, before its clock starts. Plays no episode."""

    @abstractmethod
    def start(self) -> State: ...

    @abstractmethod
    def advance(self, state: State) -> tuple[State, Report]:
        """One generation. It can be interrupted anywhere, so it must leave `state` as it was."""

    @abstractmethod
    def policy(self, state: State) -> Policy:
        """The best policy so far, also of the state from `start`. Quick, and plays no episode."""

    @abstractmethod
    def check(self, state: State) -> None:
        """Raise InputError unless a state read from a checkpoint fits this world and these settings."""

    def finished(self, state: State) -> bool:
        """Whether to stop although budget is left."""
        return False

    def extended(self, state: State) -> State:
        """The state from which a finished run goes on with more budget."""
        return state
