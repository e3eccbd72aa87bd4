"""PettingZoo environments, AEC and Parallel, as worlds. An episode's score is the sum over its agents."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from gnpkit import limits
from gnpkit.arrays import Floats
from gnpkit.engine.frame import ACTING, AGENT, LESSON, REWARD, STATUS, TERMINATED, TRUNCATED
from gnpkit.errors import InputError
from gnpkit.worlds.base import WorldReference
from gnpkit.worlds.environment import EnvironmentConnection, EnvironmentWorld, Recipe, Seat
from gnpkit.worlds.names import agents_names, agents_spaces
from gnpkit.worlds.spaces import MASK_KEY, Group


class _AgentsConnection(EnvironmentConnection):
    def __init__(self, world: EnvironmentWorld, frame: Floats, render: bool) -> None:
        super().__init__(world, frame, render)
        self.numbers = {agent: number for number, agent in enumerate(self.env.possible_agents)}
        layout = world.interface.layout
        self._allowed = frame[layout.allowed : layout.values]

    def describe(self, agent: Any, status: int, reward: Any, observation: Any, info: Any) -> Seat:
        cells, seat = self.cells, self.seats[self.numbers[agent]]
        cells[AGENT] = seat.number
        cells[REWARD] = cells[LESSON] = reward if type(reward) is float else np.asarray(reward).item()
        if status != TERMINATED:
            if self.world.masked:
                self._allowed.fill(1)
            seat.write_observation(observation)
            if info and info.get(MASK_KEY) is not None:
                seat.write_mask(info[MASK_KEY])
        cells[STATUS] = status
        return seat


class TurnsConnection(_AgentsConnection):
    def episode(self, seed: int) -> Iterator[None]:
        env, max_steps = self.env, self.world.max_steps
        env.reset(seed=seed)
        steps: Counter[Any] = Counter()
        while env.agents:
            agent = env.agent_selection
            observation, reward, terminated, truncated, info = env.last()
            if terminated or truncated:
                ending = TERMINATED if terminated or observation is None else TRUNCATED
                self.describe(agent, ending, reward, observation, info)
                yield
                env.step(None)
            elif steps[agent] < max_steps:
                seat = self.describe(agent, ACTING, reward, observation, info)
                yield
                env.step(seat.read_action())
                steps[agent] += 1
            else:
                break
        for agent in env.agents:
            ending = TERMINATED if env.terminations[agent] else TRUNCATED
            self.describe(agent, ending, env._cumulative_rewards[agent], env.observe(agent), env.infos[agent])
            yield


class ParallelConnection(_AgentsConnection):
    def episode(self, seed: int) -> Iterator[None]:
        env = self.env
        observations, infos = env.reset(seed=seed)
        rewards: dict[Any, Any] = {}
        terminated: dict[Any, Any] = {}
        truncated: dict[Any, Any] = {}
        actions: dict[Any, Any] = {}
        for steps_left in range(self.world.max_steps, -1, -1):
            acted, actions, living = actions, {}, env.agents
            for agent in {**acted, **dict.fromkeys(living), **rewards}:
                reward, observation = rewards.get(agent, 0.0), observations.get(agent)
                if agent not in acted and agent not in living and not reward:
                    continue
                if terminated.get(agent) or observation is None:
                    status = TERMINATED
                elif truncated.get(agent) or not steps_left:
                    status = TRUNCATED
                else:
                    status = ACTING if agent in living else TERMINATED
                seat = self.describe(agent, status, reward, observation, infos.get(agent))
                yield
                if status == ACTING:
                    actions[agent] = seat.read_action()
            if not actions:
                return
            observations, rewards, terminated, truncated, infos = env.step(actions)


class _AgentsWorld(EnvironmentWorld):
    def __init__(self, recipe: Recipe, reference: WorldReference, env: Any) -> None:
        agents = list(getattr(env, "possible_agents", ()))
        if not 1 <= len(agents) <= limits.AGENTS:
            raise InputError(
                f"{reference.name} lists {len(agents)} possible_agents; it needs from 1 to {limits.AGENTS}"
            )
        super().__init__(recipe, reference, env, _groups(env, agents), None)
        self.masked = True  # any turn's info may bring a mask


def _groups(env: Any, agents: list[Any]) -> list[Group]:
    spaces = agents_spaces(env)
    everyone = list(map(str, agents))
    members: dict[int, list[str]] = {}
    for agent, own in zip(everyone, spaces, strict=True):
        members.setdefault(spaces.index(own), []).append(agent)
    names = agents_names(env)
    return [
        Group(tuple(own), *spaces[first], names.of_agents(own, everyone)) for first, own in members.items()
    ]


class TurnsWorld(_AgentsWorld):
    connection_type = TurnsConnection


class ParallelWorld(_AgentsWorld):
    connection_type = ParallelConnection
