"""Watching one episode, a turn at a time, as the engine's own loop plays it."""

import os
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from gnpkit.arrays import Array, Floats
from gnpkit.engine.frame import ACTING, ACTION, AGENT, STATUS
from gnpkit.engine.simulator import Simulator
from gnpkit.engine.tasks import Task
from gnpkit.engine.turn import Scene
from gnpkit.policy.explanation import Explanation
from gnpkit.policy.policy import Policy
from gnpkit.worlds.base import Connection, World
from gnpkit.worlds.tileworld import drawing
from gnpkit.worlds.tileworld.world import TileWorld

RANKS = ("best", "typical", "worst")
# Without these, pygame looks for a screen and a sound card, and complains on a server.
_OFF_SCREEN = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}


@dataclass(frozen=True)
class Moment:
    """The world as an agent is about to act in it. Its methods work only until the next moment."""

    step: int  # how many this agent has taken
    agent: int | None  # None when the episode is over
    score: float
    starts_round: bool
    policy: Policy
    world: World
    connection: Connection
    scene: Scene
    notes: Array

    @property
    def action(self) -> str:
        words, action = self.policy.explainer.words, int(self.scene.frame[ACTION])
        name, values = words.actions[action], words.action_values(action)
        return name if values in ("", name) else f"{name} {values}"

    def explain(self, most: int | None = None) -> Explanation:
        return self.policy.explainer.explain(self.scene, self.notes, self.agent or 0, most)

    def picture(self, marked: bool = False) -> Array | None:
        """RGB, if the world draws itself. With `marked`, the Tile-world shows which agent acts."""
        if isinstance(self.world, TileWorld):
            return drawing.picture(self.connection.state, self.agent if marked else None)
        image = self.connection.render()
        if image is None or image.ndim != 3 or image.shape[2] < 3 or not image.size:
            return None
        return np.ascontiguousarray(image[:, :, :3], np.uint8)


def watch(policy: Policy, world: World, seed: int) -> Generator[Moment, None, None]:
    """A moment for each decision, and a last one with the final score."""
    task = Task(policy.controller, np.zeros(1, np.int64), np.array([seed]), policy.guards, record=True)
    steps: Counter[int] = Counter()
    previous = world.agents
    with _off_screen(), closing(Simulator(world)) as simulator:
        for connection, scene, notes, score in simulator.turns(task):
            shown = (policy, world, connection, scene, notes)
            if scene.frame[STATUS] == ACTING:
                agent = int(scene.frame[AGENT])
                yield Moment(steps[agent], agent, score, agent <= previous, *shown)
                steps[agent], previous = steps[agent] + 1, agent
        yield Moment(max(steps.values(), default=0), None, score, True, *shown)


@contextmanager
def _off_screen() -> Iterator[None]:
    added = {name: value for name, value in _OFF_SCREEN.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def ranked_episodes(scores: Floats) -> dict[str, int]:
    """The place of the best, the median and the worst score."""
    order = np.argsort(scores, kind="stable").tolist()
    return dict(zip(RANKS, (order[-1], order[len(order) // 2], order[0]), strict=True))


def natural_fps(moment: Moment) -> float:
    if isinstance(moment.world, TileWorld):
        return 5
    metadata = getattr(getattr(moment.connection, "env", None), "metadata", None) or {}
    return float(metadata.get("render_fps") or 10)


def agent_names(world: Any) -> list[str]:
    in_roles = [name for role in world.interface.roles for name in role.agents]
    return list(getattr(world, "agent_names", in_roles))
