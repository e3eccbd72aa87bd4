"""A policy: a controller together with the world's words, its guards and where it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnpkit.baselines.table import Table
from gnpkit.engine.controller import Controller, Guard
from gnpkit.files import PathLike, write_atomically
from gnpkit.graph.genome import Graph
from gnpkit.rules.pool import Pool
from gnpkit.worlds.base import WorldReference
from gnpkit.worlds.interface import Interface

if TYPE_CHECKING:
    from gnpkit.policy.agent import Agent
    from gnpkit.policy.explainer import Explainer

Program = Graph | Pool | Table


@dataclass(frozen=True, repr=False)
class Policy:
    program: Program
    interface: Interface
    world: WorldReference
    guards: tuple[Guard, ...] = ()
    method: str = "auto"
    settings: dict[str, Any] = field(default_factory=dict)  # those of the method that `adapt` needs
    source_graph: Graph | None = None  # the graph that goes on feeding a `gnp-ura` pool

    @property
    def kind(self) -> str:
        """One of "graph", "rules", "tree" and "table"."""
        return self.program.kind

    @property
    def size(self) -> int:
        """Reachable nodes, rules, or rows of a table."""
        return self.program.size

    @property
    def samples(self) -> bool:
        """Whether its actions depend on the agent's seed."""
        return self.program.samples

    @cached_property
    def controller(self) -> Controller:
        # Imported here, so that showing a policy loads no kernel that it does not need.
        if isinstance(self.program, Graph):
            from gnpkit.graph.walk import graphs_controller

            return graphs_controller([self.program], self.interface)
        if isinstance(self.program, Table):
            from gnpkit.baselines.lookup import table_controller

            return table_controller(self.program, self.interface)
        if self.program.matching == "sum":
            from gnpkit.rules.voting import pool_controller

            return pool_controller(self.program, self.interface)
        from gnpkit.rules.matching import matching_controller

        return matching_controller(self.program, self.interface)

    @cached_property
    def explainer(self) -> "Explainer":
        from gnpkit.policy.explainer import Explainer

        return Explainer(self)

    def agent(self, seed: int = 0, name: str | None = None) -> "Agent":
        """One for each agent and episode: it holds the memory. `name` picks among different spaces."""
        from gnpkit.policy.agent import Agent

        return Agent(self, seed, name)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, Any]:
        """Act as a Stable-Baselines3 model does. `deterministic` means repeatable, not greedy."""
        from gnpkit.policy.predict import predict

        return predict(self, observation, state, episode_start, deterministic)

    def guarded(self, guards: Iterable[str]) -> "Policy":
        """This policy under more guards, such as "never forward when ahead is hole"."""
        from gnpkit.policy.guards import parse_guards

        return replace(self, guards=parse_guards(guards, self.interface, self.guards))

    def simplified(self, masked: bool = True) -> "Policy":
        """The same actions from fewer nodes or rules; fewer still if no action is ever `masked`."""
        from gnpkit.graph.simplify import simplify
        from gnpkit.rules.simplify import simplify_pool, simplify_table

        program, interface = self.program, self.interface
        if isinstance(program, Graph):
            return replace(self, program=simplify(program, interface, self.guards, masked))
        if isinstance(program, Pool):
            return replace(self, program=simplify_pool(program, interface))
        return replace(self, program=simplify_table(program, interface))

    def frozen(self) -> "Policy":
        """This policy without its learning as it acts, as it is exported."""
        if not (isinstance(self.program, Graph) and self.program.learns):
            return self
        return replace(
            self, program=replace(self.program, learning=self.program.learning._replace(alpha=0.0))
        )

    def export(self, path: PathLike, to: str | None = None) -> list[Path]:
        """Write "python", "c", "dot", "svg" or "csv", by default as the suffix says. Gives the files."""
        from gnpkit.policy.export import export

        return export(self, Path(path), to)

    def save(self, path: PathLike) -> None:
        from gnpkit.policy.file import policy_text

        write_atomically(Path(path), policy_text(self))

    def __str__(self) -> str:
        from gnpkit.policy.text import describe

        return describe(self)

    def _repr_html_(self) -> str:
        from gnpkit.reporting.notebook import policy_html

        return policy_html(self)

    def __repr__(self) -> str:
        return f"<Policy for {self.world.name}: {self.kind} of size {self.size}>"
