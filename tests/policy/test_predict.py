import copy
import pickle

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array
from odd_worlds import Quiz, policy_for
from random_policies import random_pool

import gnpkit

NESTED = spaces.Dict(arm=spaces.Box(-1, 1, (2, 2)), gear=spaces.Discrete(3, start=1))


def sampling_policy(observation_space, action_space):
    env = Quiz(observation_space, action_space)
    pool = random_pool(np.random.default_rng(0), policy_for(env).interface, samples=True)
    return policy_for(env, pool)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_copy_of_an_agent_goes_on_as_the_original_does(clone):
    observations = np.random.default_rng(0).uniform(-1, 1, (60, 3))
    agent = sampling_policy(spaces.Box(-1, 1, (3,)), spaces.Discrete(3)).agent(seed=4)
    for observation in observations[:9]:
        agent.act(observation)
    twin = clone(agent)
    assert str(twin.explain()) == str(agent.explain())
    assert list(map(twin.act, observations)) == list(map(agent.act, observations))


@pytest.mark.parametrize("seen", [spaces.Discrete(5), spaces.Box(-1, 1, (3,)), NESTED], ids=str)
@pytest.mark.parametrize("action", [spaces.Discrete(3), spaces.Box(-1, 1, (2,))], ids=str)
def test_each_environment_of_a_vector_has_an_agent_for_each_episode(seen, action):
    policy, state, agents, seeds = sampling_policy(seen, action), None, [None] * 3, iter(range(99))
    for step in range(12):
        singles, starts = [seen.sample() for _ in agents], step % np.array([3, 4, 12]) == 0
        stacked = concatenate(seen, singles, create_empty_array(seen, 3))
        actions, state = policy.predict(stacked, state=state, episode_start=starts, deterministic=True)
        agents = [policy.agent(next(seeds)) if new else old for old, new in zip(agents, starts, strict=True)]
        assert np.array_equal(actions, [agent.act(one) for agent, one in zip(agents, singles, strict=True)])


def test_deterministic_means_repeatable_and_not_greedy():
    policy = policy_for(Quiz(spaces.Discrete(5), spaces.Discrete(3)))

    def actions(deterministic):
        return policy.predict(np.zeros(50, int), deterministic=deterministic)[0].tolist()

    assert actions(True) == actions(True) != actions(False)
    assert set(actions(True)) == {0, 1, 2}


def test_one_observation_gives_one_action_and_a_wrong_one_is_refused():
    policy = sampling_policy(NESTED, spaces.Discrete(3))
    action, state = policy.predict(NESTED.sample())
    assert action in range(3)
    with pytest.raises(gnpkit.InputError, match=r"shape \(3,\)"):
        policy.predict({"arm": np.zeros(3), "gear": 1})
    with pytest.raises(gnpkit.InputError, match="there are 2 observations"):
        policy.predict({"arm": np.zeros((2, 2, 2)), "gear": [1, 1]}, state)
