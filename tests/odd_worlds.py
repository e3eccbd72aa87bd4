"""Small environments with the spaces and habits that trip tools up."""

from dataclasses import replace

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from gnpkit.graph.genome import Choice, Graph
from gnpkit.policy.policy import Policy
from gnpkit.rules.pool import Pool
from gnpkit.worlds.resolve import open_world


class Quiz(gymnasium.Env):
    """Shows random members of a space, pays by `marks(observation, action)`, and refuses a stray action."""

    def __init__(self, observation_space, action_space, marks=None, draw=None, steps=10):
        self.observation_space, self.action_space = observation_space, action_space
        self.marks, self.draw, self.steps, self.taken = marks, draw, steps, []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if self.draw is None:
            self.observation_space.seed(seed)
        self.left = self.steps
        return self.ask(), {}

    def ask(self):
        self.shown = self.observation_space.sample() if self.draw is None else self.draw(self.np_random)
        return self.shown

    def step(self, action):
        assert self.action_space.contains(action), action
        self.taken.append((self.shown, action))
        reward = float(self.marks(self.shown, action)) if self.marks else 0.0
        self.left -= 1
        return self.ask(), reward, self.left == 0, False, {}


class Crew(ParallelEnv):
    """Two walkers and a pilot with other spaces, who finish after 2, 4 and 6 steps.

    Each earns 1 for the action that it is shown. A finished agent or a masked action is an error.
    """

    def __init__(self, mask_in="info"):
        self.metadata, self.render_mode, self.mask_in = {"name": "crew"}, None, mask_in
        self.lives = {"walker_0": 2, "walker_1": 4, "pilot": 6}
        self.possible_agents, self.taken = list(self.lives), []
        self.action_spaces = {agent: spaces.Discrete(4 if agent == "pilot" else 3) for agent in self.lives}

    def action_space(self, agent):
        return self.action_spaces[agent]

    def observation_space(self, agent):
        count = self.action_spaces[agent].n
        mask = {"action_mask": spaces.MultiBinary(int(count))} if self.mask_in == "observation" else {}
        return spaces.Dict({"wanted": spaces.Discrete(count), **mask})

    def reset(self, seed=None, options=None):
        self.random, self.agents, self.time = np.random.default_rng(seed), list(self.lives), 0
        return self.ask()

    def ask(self):
        self.wanted, self.masks = {}, {}
        for agent in self.agents:
            self.wanted[agent], banned = self.random.permutation(self.action_spaces[agent].n)[:2]
            self.masks[agent] = (np.arange(self.action_spaces[agent].n) != banned).astype(np.int8)
        seen = {agent: {"wanted": wanted} for agent, wanted in self.wanted.items()}
        infos = {agent: {} for agent in seen}
        for agent, holder in (seen if self.mask_in == "observation" else infos).items():
            holder["action_mask"] = self.masks[agent]
        return seen, infos

    def step(self, actions):
        actions = {agent: action for agent, action in actions.items() if action is not None}
        assert sorted(actions) == sorted(self.agents)
        assert all(self.masks[agent][action] for agent, action in actions.items())
        self.taken.append(actions)
        self.time += 1
        rewards = {agent: float(action == self.wanted[agent]) for agent, action in actions.items()}
        seen, infos = self.ask()
        ended = {agent: self.time == self.lives[agent] for agent in self.agents}
        self.agents = [agent for agent in self.agents if not ended[agent]]
        return seen, rewards, ended, dict.fromkeys(ended, False), infos


def policy_for(source, program=None, settings=None, **fields):
    """A policy for a world. Without a program it acts at random."""
    world = open_world(source, settings, compiled=False)
    return replace(Policy(program or Pool((), samples=True), world.interface, world.reference), **fields)


def always(action):
    return Graph(0, ((Choice((0,), action=action),),))
