"""The settings of the published methods. `training/presets.py` gives the combinations that have names."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from gnpkit import limits
from gnpkit.graph.genome import Delays, Learning
from gnpkit.validation import Options


def _named(*names: str) -> BeforeValidator:
    """A part is one of these names, or the user's own function."""

    def check(value: Any) -> Any:
        if callable(value) or value in names:
            return value
        if isinstance(value, str) and ":" in value:
            raise ValueError("a function of your own must be passed in Python, also to gnpkit.resume")
        raise ValueError(f"must be a function or one of {', '.join(names)}")

    return BeforeValidator(check)


def _start_rate(value: Any) -> Any:
    if value in ("plain", "evolved") or (isinstance(value, int | float) and 0 <= value <= 1):
        return value
    raise ValueError("must be from 0 to 1, plain or evolved")


Rate = Annotated[float, Field(ge=0, le=1)]
Part = str | Callable[..., Any]


class SarsaOptions(Options):
    length: int = Field(500, ge=1, description="the generations of a run that names no budget")
    training_worlds: int = Field(10, ge=1, le=100_000, description="the episodes that training plays")
    fresh_worlds: bool = Field(False, description="new training worlds in every generation")
    thresholds: int = Field(7, ge=1, le=64, description="the most that are tried on a real-valued feature")
    alpha: Rate = Field(0.9, description="Sarsa's learning rate")
    gamma: Rate = Field(0.9, description="Sarsa's discount")
    epsilon: Rate = Field(0.1, description="the share of choices that are made at random")


class EvolutionOptions(SarsaOptions):
    population: int = Field(300, ge=2, le=100_000)
    elites: int = Field(5, ge=0, description="the best, which pass to the next generation unchanged")
    kept_worst: int = Field(0, ge=0, description="the worst, which do so too")
    crossover_share: Rate = Field(0.4, description="of the population; mutation makes the rest")
    tournament: int = Field(6, ge=1, le=1000, description="the individuals that compete to be a parent")
    crossover_rate: Rate = Field(0.1, description="Pc, for each node")
    mutation_rate: Rate = Field(0.01, description="Pm, for each connection and function")
    mutate_functions: bool = Field(True, description="if false, a node keeps its sensor or action")
    start_rate: Annotated[float | str, BeforeValidator(_start_rate)] = Field(
        "plain", description="the start's mutation rate: a number, plain for Pm, or evolved"
    )
    selection: Annotated[Part, _named("tournament")] = "tournament"
    crossover: Annotated[Part, _named("published")] = "published"
    mutation: Annotated[Part, _named("published")] = "published"

    nodes_per_function: int = Field(5, ge=1, le=limits.GRAPH_NODES)
    judgment_delay: int = Field(1, ge=1, le=1000)
    processing_delay: int = Field(5, ge=1, le=1000, description="also the time that a step lasts")
    connection_delay: int = Field(0, ge=0, le=1000)
    tree_depth: int = Field(0, ge=0, le=8, description="evolve trees of so many judgments; 0 for graphs")
    sub_graphs: int = Field(1, ge=1, description="more than one makes a distributed graph")
    outer_share: Rate = Field(0.1, description="of the connections, those that leave their sub-graph")
    outer_crossover_rate: Rate = Field(0.05, description="Pc of those connections")
    outer_mutation_rate: Rate = Field(0.02, description="Pm of those connections")

    sub_nodes: int = Field(1, ge=1, le=15, description="Sarsa chooses among more than one")
    credit: bool = Field(False, description="give each node a credit branch, along which it is skipped")
    temperature: float = Field(0, ge=0, le=1e6, description="above 0, Boltzmann selection replaces epsilon")
    update: Literal["transition", "reward"] = Field(
        "transition", description="in training, Q is updated after each transition, or only on a reward"
    )

    order: int = Field(0, ge=0, le=limits.ORDER, description="of the rules; with 0 the graph itself acts")
    rule_sources: int = Field(5, ge=1, description="R, the individuals that rules are taken from")
    mu: float = Field(0.01, ge=0, le=1e9, description="the strength that a rule gains each time it is made")
    reread: Literal["later", "earlier"] = Field("later", description="which of two readings a rule keeps")
    pruning: Annotated[Part, _named("none", "delete", "subtract", "average", "rank")] = "none"
    matching: Annotated[Part, _named("average", "partial", "complete", "complete-past", "weighted")] = (
        "partial"
    )
    threshold_spread: float = Field(0.1, ge=0, le=100, description="lambda, in the matching threshold")
    max_rules: int = Field(limits.RULES, ge=1, le=limits.RULES, description="only the strongest act")

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.elites + self.kept_worst >= self.population:
            raise ValueError(
                f"elites ({self.elites}) and kept_worst ({self.kept_worst}) leave no room for offspring "
                f"in a population of {self.population}"
            )
        if self.order and self.rule_sources > self.population:
            raise ValueError(f"rule_sources ({self.rule_sources}) is more than the population")
        if self.pruning != "none" and not self.order:
            raise ValueError("pruning needs rules: set order to 1 or more")
        if self.tree_depth and (self.choices > 1 or self.sub_graphs > 1 or self.start_rate != "plain"):
            raise ValueError("a tree has no sub-nodes, credit branches, sub-graphs or start rate")
        return self

    @property
    def choices(self) -> int:
        """What a node chooses among: its sub-nodes, then its credit branch."""
        return self.sub_nodes + self.credit

    @property
    def delays(self) -> Delays:
        if self.tree_depth:
            return Delays(processing=self.tree_depth + 1)
        return Delays(self.judgment_delay, self.processing_delay, self.connection_delay)

    @property
    def learning(self) -> Learning:
        if self.choices == 1:
            return Learning()
        return Learning(self.alpha, self.gamma, 0.0 if self.temperature else self.epsilon, self.temperature)


POOL_SETTINGS = frozenset(
    ("order", "rule_sources", "mu", "reread", "pruning", "matching", "threshold_spread", "max_rules")
)  # none of these changes the evolution
