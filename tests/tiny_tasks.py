"""Tasks that the published methods learn within a moment."""

import gymnasium
import numpy as np
from gymnasium import spaces

SMALL = {"population": 30, "elites": 2, "nodes_per_function": 2, "mutation_rate": 0.1, "workers": 1}


class Mirror(gymnasium.Env):
    """Pays 1/4 in each of four steps for the action that the light shows, or if `swapped` for the other."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(2)

    def __init__(self, swapped=False, offset=0.0):
        self.swapped, self.offset = swapped, offset

    def reset(self, *, seed=None, options=None):
        self.lights = [seed >> bit & 1 for bit in (0, 2, 1, 3, 0)]
        return self.lights[0], {}

    def step(self, action):
        reward = (action == self.lights.pop(0) ^ self.swapped) / 4 + self.offset
        return self.lights[0], reward, len(self.lights) == 1, False, {}


class Corridor(gymnasium.Env):
    """A sign, and one step later a fork that looks the same whatever the sign said."""

    observation_space, action_space = spaces.Discrete(3), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.sign, self.at_fork = seed % 2, False
        return self.sign, {}

    def step(self, action):
        ends, self.at_fork = self.at_fork, True
        return 2, float(ends and action == self.sign), ends, False, {}


class Dial(gymnasium.Env):
    """Real values in and out: the best push is 0.6 if the reading is above 100, and else -0.6."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)
    action_space = spaces.Box(-1, 1, (1,), np.float64)

    def reset(self, *, seed=None, options=None):
        self.reading = 100 + (seed % 8 - 3.5) * 1e-3
        return np.array([self.reading, 7.0]), {}

    def step(self, action):
        best = 0.6 if self.reading > 100 else -0.6
        return np.array([self.reading, 7.0]), -abs(action[0] - best), True, False, {}
