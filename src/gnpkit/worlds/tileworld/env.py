"""The Tile-world as a PettingZoo environment, for other tools."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle
from pettingzoo import AECEnv

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.frame import AGENT, OBSERVATION, REWARD, STATUS, TERMINATED, TRUNCATED
from gnpkit.engine.jit import kernel
from gnpkit.errors import InputError, unknown
from gnpkit.files import PathLike
from gnpkit.worlds.tileworld.board import AGENTS, TURN
from gnpkit.worlds.tileworld.dynamics import STAY, describe_turn
from gnpkit.worlds.tileworld.world import ACTIONS, PRESETS, TileWorld, present_map

RENDER_MODES = ("ansi", "human")
SEEDS = 2**31


def tileworld_env(
    maps: PathLike | Sequence[Sequence[str]] | None = None,
    steps: int | None = None,
    *,
    preset: str = "tileworld",
    render_mode: str | None = None,
    **settings: Any,
) -> "TileWorldEnv":
    """The Tile-world as a PettingZoo AEC environment. Any of the world's settings is a keyword.

    `maps` is a map file, or maps as rows of text; `reset(seed=n)` picks map `n`, counted from 0.
    """
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    if render_mode not in (None, *RENDER_MODES):
        raise unknown("render_mode", str(render_mode), RENDER_MODES)
    options = {**PRESETS[preset], **settings, **({} if steps is None else {"steps": steps})}
    if isinstance(maps, str | os.PathLike):
        return TileWorldEnv(TileWorld.from_file(Path(maps), options), render_mode)
    return TileWorldEnv(TileWorld(preset, {**options, "maps": maps or ()}), render_mode)


class TileWorldEnv(AECEnv, EzPickle):  # type: ignore[misc]
    def __init__(self, world: TileWorld, render_mode: str | None = None) -> None:
        EzPickle.__init__(self, world, render_mode)
        interface, role = world.interface, world.interface.roles[0]
        self.render_mode, self.possible_agents = render_mode, list(role.agents)
        self.max_steps = world.options.steps
        self.metadata = {
            "name": world.reference.name,
            "render_modes": list(RENDER_MODES),
            "is_parallelizable": False,
            "feature_names": [feature.name for feature in interface.features],
            "value_names": {feature.name: feature.values for feature in interface.features},
            "action_names": interface.actions,
            "idle_action": interface.actions[STAY],
        }
        counts = interface.categories.astype(np.int64)
        self.observation_spaces = {agent: spaces.MultiDiscrete(counts) for agent in role.agents}
        self.action_spaces = {agent: spaces.Discrete(role.actions) for agent in role.agents}
        self._numbers = {agent: number for number, agent in enumerate(role.agents)}
        self._board, self._view = world.connect(world.new_frame()), world.new_frame()
        self._sensors = self._view[OBSERVATION : interface.layout.allowed]
        self._random = np.random.default_rng()
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> spaces.MultiDiscrete:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self._board.reset(int(self._random.integers(SEEDS)) if seed is None else seed % SEEDS)
        self.agents = self.possible_agents[: self._board.state[AGENTS]]
        self.agent_selection = self.agents[0]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> Ints:
        _describe_agent(self._board.state, self._numbers[agent], self._view)
        return self._sensors.astype(np.int64)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise InputError("no episode is going on; call reset")
        agent, frame = self.agent_selection, self._board.frame
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if action not in range(len(ACTIONS)):
            raise InputError(f"the action {action!r} is not in {self.action_space(agent)}")
        self._board.step(action)
        # The board pays an agent when it next describes it, which the step has done if it is next.
        _describe_agent(self._board.state, self._numbers[agent], self._view)
        self._clear_rewards()
        self.rewards[agent] = self._cumulative_rewards[agent] = float(frame[REWARD] + self._view[REWARD])
        self.agent_selection = self.agents[int(frame[AGENT])]
        if frame[STATUS] in (TERMINATED, TRUNCATED):
            ended = self.terminations if frame[STATUS] == TERMINATED else self.truncations
            ended.update(dict.fromkeys(self.agents, True))
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        """The board in the notation of map files."""
        text = "\n".join(present_map(self._board.state))
        if self.render_mode != "human":
            return text
        print(text, end="\n\n")
        return None

    def close(self) -> None:
        self._board.close()


@kernel
def _describe_agent(state: Array, agent: int, frame: Floats) -> None:
    turn, state[TURN] = state[TURN], agent
    describe_turn(state, frame)
    state[TURN] = turn
