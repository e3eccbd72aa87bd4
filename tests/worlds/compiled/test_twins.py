import gymnasium as gym
import numpy as np
import pytest
from scipy.stats import ks_2samp

from gnpkit.engine.frame import ACTING, OBSERVATION, OVER, REWARD, STATUS, TERMINATED, TRUNCATED
from gnpkit.worlds.compiled.turns import STATE
from gnpkit.worlds.resolve import open_world

# Controllers that drive each task to its limits, which random actions never reach.
DRIVERS = {
    "CartPole-v1": lambda seen: int(seen[2] + 0.3 * seen[3] > 0.02),
    "MountainCar-v0": lambda seen: 2 * int(seen[1] > 0),
    "Acrobot-v1": lambda seen: 2 * int(seen[5] > 0),
    "Pendulum-v1": lambda seen: np.array([2.5 * np.sign(seen[2])], np.float32),
}


def connected(name):
    twin = open_world(name)
    assert twin.compiled
    connection = twin.connect(twin.new_frame())
    layout = twin.interface.layout
    return connection, connection.frame[OBSERVATION : layout.allowed], connection.frame[layout.values :]


@pytest.mark.parametrize("name", DRIVERS)
def test_every_step_is_gymnasiums(name):
    (twin, seen, values), env, endings = connected(name), gym.make(name), set()
    for seed in range(6):
        observation, _ = env.reset(seed=seed)
        env.action_space.seed(seed)
        twin.reset(seed)
        while twin.frame[STATUS] == ACTING:
            # Two of the tasks are chaotic, so each step starts from Gymnasium's state.
            twin.state[STATE:][: len(env.unwrapped.state)] = env.unwrapped.state
            values[:] = action = DRIVERS[name](observation) if seed % 2 else env.action_space.sample()
            observation, reward, terminated, truncated, _ = env.step(action)
            twin.step(int(values[0]))
            np.testing.assert_allclose(seen, observation, atol=2e-6)
            assert twin.frame[REWARD] == pytest.approx(reward, abs=1e-6)
            assert twin.frame[STATUS] == (TERMINATED if terminated else TRUNCATED if truncated else ACTING)
        endings.add(twin.frame[STATUS])
        twin.step(0)
        assert twin.frame[STATUS] == OVER
    assert (TERMINATED in endings) == (name != "Pendulum-v1")


@pytest.mark.parametrize("name", DRIVERS)
def test_episodes_start_as_gymnasiums_do(name):
    (twin, seen, _), env = connected(name), gym.make(name)
    starts = []
    for seed in range(1000):
        twin.reset(seed)
        starts.append(seen.copy())
    real = [env.reset(seed=seed)[0] for seed in range(1000)]
    assert ks_2samp(starts, real).pvalue.min() > 0.001


def test_a_twin_stands_only_for_the_unchanged_environment():
    assert not open_world("Pendulum-v1").for_scoring().compiled
    assert not open_world("Pendulum-v1", compiled=False).compiled
    assert not open_world("Pendulum-v1", {"g": 3.0}).compiled
    assert not open_world(lambda: gym.make("Pendulum-v1")).compiled


def test_a_twin_takes_the_step_cap():
    world = open_world("MountainCar-v0", {"max_steps": 2})
    twin = world.connect(world.new_frame())
    twin.reset(0)
    twin.step(0)
    twin.step(0)
    assert twin.frame[STATUS] == TRUNCATED
