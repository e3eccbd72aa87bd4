"""What gnpkit adds to a step of a graph on a Python environment.

    python -m benchmarks.step_overhead

gnpkit plays episodes, and a bare loop then replays the same seeds and actions on the same environment.
The difference in CPU time covers the decision, the checks and both conversions. The two take turns, and
the median of the differences counts.
"""

import time

import gymnasium
import numpy as np
from gymnasium import spaces

from gnpkit.engine.runner import Runner
from gnpkit.graph.genome import Choice, Graph
from gnpkit.graph.walk import graphs_controller
from gnpkit.judgments import ABOVE, Judgment
from gnpkit.worlds.resolve import open_world

ROUNDS, STEPS = 25, 2000


class Idle(gymnasium.Env):
    """Does no work, so that nothing blurs the difference."""

    def __init__(self, observation_space, action_space):
        self.observation_space, self.action_space = observation_space, action_space
        observation_space.seed(0)
        self.shown = observation_space.sample()

    def reset(self, *, seed=None, options=None):
        self.left = 200
        return self.shown, {}

    def step(self, action):
        self.left -= 1
        return self.shown, 1.0, False, not self.left, {}


def box(size):
    return spaces.Box(-1, 1, (size,))


ENVIRONMENTS = {
    "Discrete(500), Discrete action": lambda: Idle(spaces.Discrete(500), spaces.Discrete(4)),
    "Box(8), Discrete action": lambda: Idle(box(8), spaces.Discrete(4)),
    "Box(200), Discrete action": lambda: Idle(box(200), spaces.Discrete(4)),
    "Box(24), Box(4) action": lambda: Idle(box(24), box(4)),
    "Dict of three, Discrete action": lambda: Idle(
        spaces.Dict(arm=box(4), base=box(3), mode=spaces.Discrete(3)), spaces.Discrete(4)
    ),
    **{
        name: lambda name=name: gymnasium.make(name)
        for name in ("CartPole-v1", "MountainCar-v0", "Pendulum-v1", "FrozenLake-v1")
    },
}


def graph(features):
    """Four judgments and an action in every step, which is the most that a step allows."""
    asking = [(Choice((node + 1,) * 2, Judgment(ABOVE, (0,))),) for node in range(3)]
    last = (Choice((4, 5), Judgment(ABOVE, (features - 1,))),)
    return Graph(0, (*asking, last, (Choice((0,), action=0),), (Choice((0,), action=1),)))


def recorded_episodes(make, controller):
    episodes = []

    class Recording(gymnasium.Wrapper):
        def reset(self, *, seed=None, options=None):
            episodes.append((seed, []))
            return self.env.reset(seed=seed)

        def step(self, action):
            episodes[-1][1].append(action)
            return self.env.step(action)

    with Runner(open_world(lambda: Recording(make())), 1) as runner:
        episodes.clear()
        while runner.steps < STEPS:
            runner.play(controller, np.array([len(episodes)]))
    return episodes


def replay(env, episodes):
    step = env.step
    for seed, actions in episodes:
        env.reset(seed=seed)
        for action in actions:
            step(action)


def cpu_seconds(function, *arguments):
    began = time.process_time()
    function(*arguments)
    return time.process_time() - began


def measure(make):
    """The microseconds of a bare step, and those that gnpkit adds."""
    world, env = open_world(make), make()
    controller = graphs_controller([graph(len(world.interface.features))], world.interface)
    episodes = recorded_episodes(make, controller)
    seeds, steps = np.arange(len(episodes)), sum(len(actions) for _, actions in episodes)
    with Runner(world, 1) as runner:
        times = [
            (cpu_seconds(replay, env, episodes), cpu_seconds(runner.play, controller, seeds))
            for _ in range(ROUNDS)
        ]
        assert runner.steps == ROUNDS * steps
    bare, whole = np.transpose(times) / steps * 1e6
    return np.median(bare), np.median(whole - bare)


if __name__ == "__main__":
    print("| environment | bare step, µs | gnpkit adds, µs |\n|---|---|---|")
    for name, make in ENVIRONMENTS.items():
        bare, added = measure(make)
        print(f"| {name} | {bare:.1f} | {added:.1f} |", flush=True)
