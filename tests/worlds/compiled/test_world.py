import cloudpickle
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from odd_worlds import always, policy_for
from scipy.stats import kstest

import gnpkit


def stay(state, random):
    pass


def walk(state, action, random):
    state[0] += action
    return state[0], state[0] >= 3


def world(reset=stay, step=walk, **options):
    return gnpkit.CompiledWorld(reset, step, **{"features": ["x"], "actions": ["wait", "go"], **options})


@pytest.mark.filterwarnings("ignore:.*infinity")
def test_an_episode_ends_when_it_terminates_or_at_its_cap():
    walking = cloudpickle.loads(cloudpickle.dumps(world(max_steps=9)))
    policy = policy_for(walking, always(1))
    assert gnpkit.evaluate(policy, walking, 4, workers=2).scores.tolist() == [1 + 2 + 3] * 4
    assert gnpkit.evaluate(policy, walking, 1, world_settings={"max_steps": 2}).mean == 1 + 2
    assert gnpkit.evaluate(policy, walking.env(), 1).mean == 1 + 2 + 3
    check_env(walking.env().unwrapped, skip_render_check=True)


def test_spaces_observe_and_the_random_numbers():
    def draw(state, random):
        state[:] = random.random(), random.uniform(2, 4), random.normal(5, 3), 1.0 * random.integers(-2, 1)

    def observe(state, observation):
        observation[:] = state[::-1]

    def step(state, action, random):
        return action[0] * action[1], True

    drawing = world(
        draw, step, observe=observe, features=list("abcd"), actions=None, action_space=spaces.Box(-2, 2, (2,))
    )
    seen = []
    assert gnpkit.evaluate(lambda one: seen.append(one) or [7, -1.5], drawing, 1000).mean == -3
    whole, normal, uniform, fraction = np.transpose(seen)
    assert set(whole) == {-2, -1, 0}
    assert kstest((normal - 5) / 3, "norm").pvalue > 0.001
    assert kstest([(uniform - 2) / 2, fraction], "uniform", axis=1).pvalue.min() > 0.001


def opens_a_file(state, action, random):
    return len(open("x").read()), False  # noqa: PTH123


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step": opens_a_file}, "Numba cannot compile opens_a_file"),
        ({"step": lambda state, action: 0}, r"must have the form step\(state, action, random\)"),
        ({"step": lambda state, action, random: 1.0}, r"must return \(reward, terminated\)"),
        ({"reset": lambda state, random: 1.0}, "must fill in the state"),
        ({"features": None}, "needs features or observation_space"),
        ({"features": ["x", "y"], "state_size": 1}, "state_size must be from 2"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(gnpkit.InputError, match=message):
        gnpkit.evaluate(lambda seen: 0, world(**options), 1)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # how Numba shows the error
def test_an_index_past_the_state_stops_the_episode():
    faulty = world(step=lambda state, action, random: (state[action], False))
    with pytest.raises(gnpkit.WorldError, match="compiled world failed at step 1"):
        gnpkit.evaluate(policy_for(faulty, always(1)), faulty, 1)
