"""Evolve controllers that a person can read. Names load on first use, so that `--help` stays quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gnpkit.errors import InputError as InputError
    from gnpkit.errors import WorldError as WorldError
    from gnpkit.evaluation import Evaluation as Evaluation
    from gnpkit.evaluation import evaluate as evaluate
    from gnpkit.experiments.comparing import compare as compare
    from gnpkit.experiments.reproducing import reproduce as reproduce
    from gnpkit.policy.agent import Agent as Agent
    from gnpkit.policy.file import load as load
    from gnpkit.policy.policy import Policy as Policy
    from gnpkit.policy.shrinking import shrink as shrink
    from gnpkit.reporting.replay import replay as replay
    from gnpkit.reporting.report import report as report
    from gnpkit.training.adapt import adapt as adapt
    from gnpkit.training.result import Result as Result
    from gnpkit.training.train import resume as resume
    from gnpkit.training.train import train as train
    from gnpkit.worlds.checkup import check as check
    from gnpkit.worlds.compiled.world import CompiledWorld as CompiledWorld
    from gnpkit.worlds.names import named as named
    from gnpkit.worlds.tileworld.env import tileworld_env as tileworld_env

__version__ = "0.1.0"

_HOMES = {
    "Agent": "policy.agent",
    "CompiledWorld": "worlds.compiled.world",
    "Evaluation": "evaluation",
    "InputError": "errors",
    "Policy": "policy.policy",
    "Result": "training.result",
    "WorldError": "errors",
    "adapt": "training.adapt",
    "check": "worlds.checkup",
    "compare": "experiments.comparing",
    "evaluate": "evaluation",
    "load": "policy.file",
    "named": "worlds.names",
    "replay": "reporting.replay",
    "report": "reporting.report",
    "reproduce": "experiments.reproducing",
    "resume": "training.train",
    "shrink": "policy.shrinking",
    "tileworld_env": "worlds.tileworld.env",
    "train": "training.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gnpkit' has no attribute {name!r}")
    return getattr(import_module(f"gnpkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
