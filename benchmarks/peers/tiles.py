"""gnpkit's compiled Tile-world, vectorised for PPO. One network plays every agent.

An agent's view is its eight sensors now, and its sensors and action in the two steps before, one-hot.
"""

from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

from benchmarks.peers.trial import Champion, Trial
from gnpkit.engine.frame import ACTING, OBSERVATION, OVER, REWARD
from gnpkit.engine.seeds import RANGE
from gnpkit.worlds.tileworld.board import (
    AGENT_SIZE,
    AGENTS_AT,
    DISTANCE_OWED,
    DROPS_OWED,
    ENDING,
    set_up,
)
from gnpkit.worlds.tileworld.dynamics import begin, carry_out, describe_turn, sense
from gnpkit.worlds.tileworld.world import TileWorld

SENSORS, VALUES, ACTIONS, HISTORY = 8, 5, 4, 3
MOMENT = SENSORS * VALUES + ACTIONS
VIEW = HISTORY * MOMENT
CLOSER = 0.2  # what a tile's step towards its hole is worth beside a drop, as in the score


@numba.njit
def _start(states: Any, worlds: Any, seeds: Any) -> None:
    for index in range(len(worlds)):
        set_up(states[worlds[index]], seeds[index])
        begin(states[worlds[index]])


@numba.njit
def _look(states: Any, agent: int, views: Any, frame: Any) -> None:
    for world in range(len(states)):
        sense(states[world], AGENTS_AT + agent * AGENT_SIZE, frame)
        for sensor in range(SENSORS):
            views[world, agent, sensor * VALUES + int(frame[OBSERVATION + sensor])] = 1


@numba.njit
def _move(states: Any, agent: int, actions: Any, views: Any, frame: Any, rewards: Any, scores: Any) -> None:
    fields = AGENTS_AT + agent * AGENT_SIZE
    for world in range(len(states)):
        state, view = states[world], views[world, agent]
        view[SENSORS * VALUES + actions[world]] = 1
        for cell in range(VIEW - 1, -1, -1):
            view[cell] = view[cell - MOMENT] if cell >= MOMENT else 0
        while state[ENDING] != OVER:  # once, and at the end of an episode for the closing turns too
            playing = state[ENDING] == ACTING
            carry_out(state, actions[world])
            if playing:
                rewards[world, agent] = state[fields + DROPS_OWED] + CLOSER * state[fields + DISTANCE_OWED]
            describe_turn(state, frame)
            scores[world] += frame[REWARD]
            if state[ENDING] == ACTING:
                break


class Boards:
    def __init__(self, name: str, seeds: Any) -> None:
        world = TileWorld(name)
        self.agents, self.frame = world.agents, world.new_frame()
        self.states = np.tile(world.initial_state, (len(seeds), 1))
        self.views = np.zeros((len(seeds), self.agents, VIEW), np.float32)
        self.rewards = np.zeros((len(seeds), self.agents), np.float32)
        self.scores = np.zeros(len(seeds))
        self.start(np.arange(len(seeds)), seeds)

    def start(self, worlds: Any, seeds: Any) -> None:
        self.views[worlds] = 0
        _start(self.states, worlds, seeds)

    def look(self, agent: int) -> Any:
        _look(self.states, agent, self.views, self.frame)
        return self.views[:, agent]

    def move(self, agent: int, actions: Any) -> None:
        chosen = np.array(actions, np.int64)
        _move(self.states, agent, chosen, self.views, self.frame, self.rewards, self.scores)

    def over(self) -> Any:
        return self.states[:, ENDING] == OVER


class TileTrial(Trial):
    def __init__(self, world: str, seed: int) -> None:
        super().__init__(world, seed)
        list(self.returns(lambda: lambda views: [0], np.zeros(1, np.int64)))  # compiles, off the clock

    def returns(self, champion: Champion, seeds: Any) -> Iterator[float]:
        boards, act = Boards(self.world, seeds), champion()
        while not boards.over().all():
            for agent in range(boards.agents):
                boards.move(agent, act(boards.look(agent)))
        return iter(boards.scores)


class TileVecEnv(VecEnv):
    """Each agent of each board is one of the vector's environments."""

    def __init__(self, trial: Trial, count: int) -> None:
        seeds = np.array(trial.training_seeds(0, count))
        self._boards = Boards(trial.world, seeds)
        self._next_seed = int(seeds[-1]) + 1
        super().__init__(count * self._boards.agents, spaces.Box(0, 1, (VIEW,)), spaces.Discrete(ACTIONS))

    def reset(self) -> Any:
        for agent in range(self._boards.agents):
            self._boards.look(agent)
        return self._boards.views.reshape(-1, VIEW).copy()

    def step_async(self, actions: Any) -> None:
        self._actions = actions.reshape(-1, self._boards.agents)

    def step_wait(self) -> Any:
        boards = self._boards
        boards.rewards[:] = 0
        for agent in range(boards.agents):
            boards.move(agent, self._actions[:, agent])
        over = boards.over()
        if count := int(over.sum()):
            boards.start(np.flatnonzero(over), (self._next_seed + np.arange(count)) % RANGE)
            self._next_seed += count
        return self.reset(), boards.rewards.flatten(), over.repeat(boards.agents), [{}] * self.num_envs

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [None] * self.num_envs

    def _unused(self, *arguments: Any, **options: Any) -> Any:
        return None

    set_attr = env_method = env_is_wrapped = close = _unused
