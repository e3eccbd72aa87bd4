"""A decision graph as plain data, and as the records that the walk reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gnpkit.arrays import Array
from gnpkit.judgments import JUDGMENT_FIELDS, Judgment, judgment_of, judgment_record
from gnpkit.worlds.interface import Interface

ACT, SKIP = 3, 4  # a record's forms, after those of judgments
MAX_BRANCHES = 8  # a category with more values is asked about one value at a time

CHOICE = np.dtype([*JUDGMENT_FIELDS, ("action", "i2"), ("links", "u2", (MAX_BRANCHES,))])


class Choice(NamedTuple):
    """Something that a node can do: judge, with a link for each result; act; or, with neither, skip."""

    links: tuple[int, ...]
    judgment: Judgment | None = None
    action: int | None = None


Node = tuple[Choice, ...]  # one choice in plain GNP; more with sub-nodes or a credit branch


class Delays(NamedTuple):
    """A step lasts as long as a processing node takes, so an action always ends it."""

    judgment: int = 1
    processing: int = 5
    connection: int = 0


class Learning(NamedTuple):
    """How a node's choice is made and learned by Sarsa: by Boltzmann selection if there is a
    temperature, else epsilon-greedily."""

    alpha: float = 0.0
    gamma: float = 0.0
    epsilon: float = 0.0
    temperature: float = 0.0


@dataclass(frozen=True)
class Graph:
    """All nodes have equally many choices. Where that is more than one, `q_values` has one for each.

    A tree is a graph whose every action leads back to the start.
    """

    start: int
    nodes: tuple[Node, ...]
    delays: Delays = Delays()
    learning: Learning = Learning()
    q_values: tuple[tuple[float, ...], ...] = ()
    tree: bool = False

    @property
    def kind(self) -> str:
        return "tree" if self.tree else "graph"

    @property
    def size(self) -> int:
        return len(self.reachable())

    @property
    def samples(self) -> bool:
        return len(self.nodes[0]) > 1 and (self.learning.epsilon > 0 or self.learning.temperature > 0)

    @property
    def learns(self) -> bool:
        return len(self.nodes[0]) > 1 and self.learning.alpha > 0

    def reachable(self) -> list[int]:
        """The nodes that the walk can come to, nearest to the start first."""
        order, seen = [self.start], {self.start}
        for node in order:
            for choice in self.nodes[node]:
                for link in choice.links:
                    if link not in seen:
                        seen.add(link)
                        order.append(link)
        return order


@lru_cache(maxsize=8192)
def _choice_bytes(choice: Choice) -> bytes:
    links, judgment, action = choice
    question = judgment_record(judgment or Judgment(SKIP if action is None else ACT, (), ()))
    record = np.zeros((), CHOICE)
    record[()] = (*question, action or 0, links + (0,) * (MAX_BRANCHES - len(links)))
    return record.tobytes()


def choice_records(graphs: Sequence[Graph]) -> Array:
    """CHOICE records [graph, node, choice]. Graphs with fewer nodes are padded."""
    shape = (len(graphs), max(len(graph.nodes) for graph in graphs), len(graphs[0].nodes[0]))
    length = shape[1] * shape[2] * CHOICE.itemsize
    rows = (b"".join([_choice_bytes(choice) for node in graph.nodes for choice in node]) for graph in graphs)
    return np.frombuffer(bytearray().join(row.ljust(length, b"\0") for row in rows), CHOICE).reshape(shape)


def nodes_of(records: Array, interface: Interface) -> tuple[Node, ...]:
    """The nodes that the records [node, choice] stand for."""
    return tuple(tuple(_choice_of(record, interface) for record in node) for node in records)


def _choice_of(record: Any, interface: Interface) -> Choice:
    links = tuple(record["links"].tolist())
    if record["form"] >= ACT:
        return Choice(links[:1], action=int(record["action"]) if record["form"] == ACT else None)
    judgment = judgment_of(record)
    return Choice(links[: interface.result_count(judgment)], judgment)
