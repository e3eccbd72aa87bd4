"""One peer's attempt at one world. Only training is on the clock: imports and scoring are not."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np

from benchmarks.peers.contest import EVENTS, Point
from gnpkit.engine.seeds import Purpose, episode_seeds

Act = Callable[[Any], Any]
Champion = Callable[[], Act]  # gives a controller for one episode

SNAPSHOT_SHARES = (1 / 20, 1 / 6, 1 / 3, 1 / 2)
TARGET_EPISODES = 100


class Finished(Exception):
    """The time is spent or the target reached."""


def episode_return(environment: Any, act: Act, seed: int) -> float:
    observation, _ = environment.reset(seed=seed)
    total = 0.0
    while True:
        observation, reward, terminated, truncated, _ = environment.step(act(observation))
        total += reward
        if terminated or truncated:
            return float(total)


def point(seconds: float, scores: Iterable[float], **facts: Any) -> Point:
    values = np.fromiter(scores, float)
    mean, error = float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values)))
    rounded = {"seconds": round(seconds, 3), "score": round(mean, 2), "stderr": round(error, 2)}
    return {**rounded, "episodes": len(values), **facts}


class Trial:
    def __init__(self, world: str, seed: int) -> None:
        self.world, self.seed, self.event = world, seed, EVENTS[world]
        self._offers: list[tuple[float, Champion]] = []  # one for each snapshot passed, then the latest
        self._due = [share * self.event.peer_seconds for share in SNAPSHOT_SHARES]
        self._origin = time.process_time()

    def seconds(self) -> float:
        return time.process_time() - self._origin

    def check_time(self) -> None:
        if self.seconds() >= self.event.peer_seconds:
            raise Finished

    def training_seeds(self, generation: int, count: int) -> list[int]:
        return list(episode_seeds(Purpose.TRAINING, self.seed, count, generation * count).tolist())

    def offer(self, champion: Champion) -> None:
        """Hand in the best controller so far."""
        now = self.seconds()
        if self._due and now > self._due[0]:
            self._due = [due for due in self._due if due >= now]
        elif self._offers:
            self._offers.pop()
        self._offers.append((now, champion))
        if self.event.target is not None and self._on_target(champion, self.event.target):
            raise Finished
        self._origin = time.process_time() - now

    def returns(self, champion: Champion, seeds: Any) -> Iterator[float]:
        with gymnasium.make(self.world) as environment:
            for seed in seeds.tolist():
                yield episode_return(environment, champion(), seed)

    def _on_target(self, champion: Champion, target: float) -> bool:
        best = gymnasium.spec(self.world).max_episode_steps or 0  # CartPole pays 1 a step
        slack = (best - target) * TARGET_EPISODES
        for score in self.returns(champion, episode_seeds(Purpose.VALIDATION, 0, TARGET_EPISODES)):
            slack -= best - score
            if slack < 0:
                return False
        return True

    def run(self, train: Callable[["Trial"], None]) -> list[Point]:
        self._origin = time.process_time()
        with suppress(Finished):
            train(self)
        *earlier, last = self._offers
        counted = [*((offer, self.event.episodes // 4) for offer in earlier), (last, self.event.episodes)]
        return [
            point(seconds, self.returns(champion, episode_seeds(Purpose.TEST, 0, episodes)))
            for (seconds, champion), episodes in counted
        ]


class Timed:
    """An environment that ends the trial at the first reset past its time, at no cost to a step."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self.environment = trial, gymnasium.make(trial.world)
        self.step = self.environment.step
        self.inputs = self.environment.observation_space.shape[0]
        self.actions = int(self.environment.action_space.n)

    def reset(self, **options: Any) -> Any:
        self._trial.check_time()
        return self.environment.reset(**options)
