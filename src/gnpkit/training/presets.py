"""The methods that have names."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Preset(NamedTuple):
    """`options` and `method` name an Options class and a Method class, which load only when used."""

    summary: str
    options: str
    method: str
    values: Mapping[str, Any] = {}


def _published(summary: str, method: str = "evolution:Evolution", **values: Any) -> Preset:
    return Preset(summary, "gnpkit.published.options:EvolutionOptions", f"gnpkit.published.{method}", values)


_SUB_NODES: dict[str, Any] = {"sub_nodes": 2, "length": 1000}
_CREDIT: dict[str, Any] = {"credit": True, "length": 1000}
_FAST_START: dict[str, Any] = {"start_rate": 0.8, "mutate_functions": False, "elites": 1}

PRESETS = {
    "auto": Preset(
        "the default: evolves graphs, accumulates and tunes rules, and picks the smallest of the best",
        "gnpkit.auto.options:AutoOptions",
        "gnpkit.auto.method:Auto",
    ),
    "gnp": _published("Genetic Network Programming: the best graph acts"),
    "gnp-ra": _published(
        "rules from the best graphs act by their average strength", order=1, matching="average"
    ),
    "gnp-mra": _published("rules that span three steps act by their average matching degree", order=3),
    "gnp-sarsa": _published("each node has sub-nodes, among which Sarsa chooses", **_SUB_NODES),
    "gnp-rap": _published(
        "gnp-sarsa's rules, pruned by those of the worst graphs",
        sub_nodes=2,
        order=1,
        pruning="average",
        kept_worst=5,
        length=1500,
    ),
    "gnp-ura": _published(
        "gnp-sarsa's rules, which `adapt` goes on updating in a changed world",
        "updating:evolve_or_update",
        **_SUB_NODES,
        order=1,
    ),
    "credit-gnp": _published("each node has a credit branch, and Sarsa learns when to skip it", **_CREDIT),
    "cgnp-ra": _published(
        "credit-gnp's rules act by matching degree times strength", **_CREDIT, order=1, matching="weighted"
    ),
    "gnp-start": _published("the start node mutates fast; start_rate=evolved tunes its rate", **_FAST_START),
    "dgnp": _published(
        "distributed GNP: three sub-graphs, and a fast start node", **_FAST_START, sub_graphs=3
    ),
    "gp": _published("a baseline: genetic programming of decision trees", tree_depth=4),
    "sarsa": Preset(
        "a baseline: a table over the whole observation, learned by Sarsa",
        "gnpkit.published.options:SarsaOptions",
        "gnpkit.baselines.sarsa:Sarsa",
        {"thresholds": 3, "length": 1000},
    ),
}
