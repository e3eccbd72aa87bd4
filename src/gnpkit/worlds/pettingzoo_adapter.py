"""PettingZoo environments, AEC and Parallel, as worlds.

An episode's score is the sum over the agents that the policy plays. Any others act at random.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np

from gnpkit import limits
from gnpkit.arrays import Floats
from gnpkit.engine.frame import ACTING, AGENT, LESSON, REWARD, STATUS, TERMINATED, TRUNCATED
from gnpkit.errors import InputError, unknown
from gnpkit.worlds.base import WorldReference
from gnpkit.worlds.environment import CONTROL, EnvironmentConnection, EnvironmentWorld, Recipe, Seat
from gnpkit.worlds.names import agents_names, agents_spaces
from gnpkit.worlds.spaces import MASK_KEY, Group, team_of


class _AgentsConnection(EnvironmentConnection):
    def __init__(self, world: EnvironmentWorld, frame: Floats, render: bool) -> None:
        super().__init__(world, frame, render)
        seats = dict(zip(world.agent_names, self.seats, strict=True))
        self.numbers = {
            agent: seats[str(agent)].number for agent in self.env.possible_agents if str(agent) in seats
        }
        others = [agent for agent in self.env.possible_agents if agent not in self.numbers]
        self.others = {agent: deepcopy(self.env.action_space(agent)) for agent in others}
        layout = world.interface.layout
        self._allowed = frame[layout.allowed : layout.values]

    def seed_others(self, seed: int) -> None:
        for number, space in enumerate(self.others.values()):
            space.seed(seed * limits.AGENTS + number)

    def random_action(self, agent: Any, observation: Any, info: Any) -> Any:
        holders = (one for one in (observation, info) if isinstance(one, Mapping))
        mask = next((one[MASK_KEY] for one in holders if one.get(MASK_KEY) is not None), None)
        return self.others[agent].sample(None if mask is None else np.asarray(mask, np.int8))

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
    @cached_property
    def _unchecked(self) -> Any:
        """Without the outer wrappers that only check a caller, which can be a quarter of a step."""
        from pettingzoo.utils import AssertOutOfBoundsWrapper, OrderEnforcingWrapper

        env = self.env
        while type(env) in (OrderEnforcingWrapper, AssertOutOfBoundsWrapper):
            env = env.env
        return env

    def episode(self, seed: int) -> Iterator[None]:
        env, max_steps = self._unchecked, self.world.max_steps
        env.reset(seed=seed)
        self.seed_others(seed)
        steps: Counter[Any] = Counter()
        while env.agents:
            agent = env.agent_selection
            observation, reward, terminated, truncated, info = env.last()
            if terminated or truncated:
                if agent not in self.others:
                    ending = TERMINATED if terminated or observation is None else TRUNCATED
                    self.describe(agent, ending, reward, observation, info)
                    yield
                env.step(None)
                continue
            if steps[agent] == max_steps:
                break
            steps[agent] += 1
            if agent in self.others:
                env.step(self.random_action(agent, observation, info))
            else:
                seat = self.describe(agent, ACTING, reward, observation, info)
                yield
                env.step(seat.read_action())
        for agent in [agent for agent in env.agents if agent not in self.others]:
            ending = TERMINATED if env.terminations[agent] else TRUNCATED
            self.describe(agent, ending, env._cumulative_rewards[agent], env.observe(agent), env.infos[agent])
            yield


class ParallelConnection(_AgentsConnection):
    def episode(self, seed: int) -> Iterator[None]:
        env = self.env
        observations, infos = env.reset(seed=seed)
        self.seed_others(seed)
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
                if agent in self.others:
                    if status == ACTING:
                        actions[agent] = self.random_action(agent, observation, infos.get(agent))
                    continue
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
        everyone = list(map(str, agents))
        played = _controlled(everyone, recipe.options.get(CONTROL))
        super().__init__(recipe, reference, env, _groups(env, everyone, played), None)
        self.masked = True  # any turn's info may bring a mask
        if len(played) < len(everyone):
            self.remarks += (f"the policy plays {', '.join(played)}; the other agents act at random",)
        elif len(played) > 1:
            self.remarks += (f"the score is the sum over all agents; if they compete, set world.{CONTROL}",)


def _controlled(everyone: list[str], wanted: Any) -> list[str]:
    """`wanted` names agents, or teams: "adversary" stands for adversary_0, adversary_1 and so on."""
    if wanted is None:
        return everyone
    names = list(map(str, wanted)) if isinstance(wanted, list | tuple) else str(wanted).split(",")
    for name in names or [""]:
        if name not in everyone and name not in map(team_of, everyone):
            raise unknown("agent", name, everyone)
    return [agent for agent in everyone if agent in names or team_of(agent) in names]


def _groups(env: Any, everyone: list[str], played: list[str]) -> list[Group]:
    spaces = agents_spaces(env)
    members: dict[int, list[str]] = {}
    for agent, own in zip(everyone, spaces, strict=True):
        if agent in played:
            members.setdefault(spaces.index(own), []).append(agent)
    names = agents_names(env)
    return [
        Group(tuple(own), *spaces[first], names.of_agents(own, everyone)) for first, own in members.items()
    ]


class TurnsWorld(_AgentsWorld):
    connection_type = TurnsConnection


class ParallelWorld(_AgentsWorld):
    connection_type = ParallelConnection
