"""Scoring a policy on episodes used neither for training nor for choosing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.errors import InputError
from gnpkit.policy.file import PolicySource, as_policy
from gnpkit.worlds.resolve import open_world, world_for

MOST_EPISODES = 10**7


@dataclass(frozen=True, repr=False)
class Evaluation:
    scores: Floats  # episode `i` is played on `episode_seeds(Purpose.TEST, seed, episodes)[i]`
    seed: int = 0

    @property
    def episodes(self) -> int:
        return len(self.scores)

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def stderr(self) -> float:
        return float(self.scores.std(ddof=1) / np.sqrt(self.episodes)) if self.episodes > 1 else 0.0

    @property
    def worst(self) -> float:
        return float(self.scores.min())

    def summary(self) -> dict[str, Any]:
        return {"mean": self.mean, "stderr": self.stderr, "worst": self.worst, "episodes": self.episodes}

    def __str__(self) -> str:
        return f"{self.mean:.5g} ± {self.stderr:.2g} over {self.episodes} episodes (worst {self.worst:.5g})"

    def __repr__(self) -> str:
        return f"<Evaluation: {self}>"


def evaluate(
    policy: "PolicySource | Callable[..., Any]",
    world: Any = None,
    episodes: int = 1000,
    seed: int = 0,
    *,
    workers: int | None = None,
    world_settings: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Score a policy, or a plain function from observation to action. Equal seeds give equal episodes."""
    if not 1 <= episodes <= MOST_EPISODES or seed < 0:
        raise InputError(f"episodes must be from 1 to {MOST_EPISODES}, and the seed not negative")
    seeds = episode_seeds(Purpose.TEST, seed, episodes)
    if callable(policy):
        from gnpkit.worlds.by_hand import play_function

        if world is None:
            raise InputError("name the world in which to score the function")
        opened = open_world(world, world_settings, compiled=False)
        return Evaluation(play_function(opened, policy, seeds), seed)
    policy = as_policy(policy)
    opened = world_for(policy.world, policy.interface, world, world_settings)
    with Runner(opened, workers, guards=policy.guards) as runner:
        return Evaluation(runner.play(policy.controller, seeds).scores, seed)
