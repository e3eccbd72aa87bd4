import pickle

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test
from random_policies import TILES, policy_of, random_graph

import gnpkit


@pytest.mark.filterwarnings("ignore::UserWarning")  # api_test would rather see a Box
@pytest.mark.parametrize("settings", [{}, {"agents": 1, "steps": 5}, {"preset": "tileworld-dynamic"}])
def test_it_passes_pettingzoos_own_tests(settings):
    api_test(gnpkit.tileworld_env(**settings), num_cycles=100)
    seed_test(lambda: gnpkit.tileworld_env(**settings), num_cycles=20)


def test_an_episode_worked_by_hand(tmp_path):
    (tmp_path / "one.xsb").write_text("#######\n#>$ .@#\n#######\n")
    env = gnpkit.tileworld_env(tmp_path / "one.xsb", steps=5)
    env.reset()
    seen = env.observe("agent_0")
    assert seen.dtype == np.int64
    assert seen.tolist() == [2, 1, 1, 1, 0, 0, 0, 0]
    assert env.observe("agent_1").tolist() == [1, 1, 3, 1, 2, 2, 3, 2]
    env.step(0)
    assert env.rewards == {"agent_0": 20, "agent_1": 0}
    assert env.render().splitlines()[1] == "#->$.^#"
    env.step(3)
    assert env.last()[1] == 20
    env.step(0)
    assert env.rewards == {"agent_0": 100 + 20 + 3 * 10, "agent_1": 0}
    assert all(env.terminations.values())


def test_a_policy_scores_the_same_as_in_the_compiled_world():
    scores = []
    for seed in range(5):
        policy = policy_of(random_graph(np.random.default_rng(seed), TILES, nodes=30))
        copied = pickle.loads(pickle.dumps(gnpkit.tileworld_env()))
        scores.append(gnpkit.evaluate(policy, copied, 10, workers=1).scores)
        assert scores[-1].tolist() == gnpkit.evaluate(policy, "tileworld", 10).scores.tolist()
    assert np.any(scores)


def test_mistakes_are_named():
    env = gnpkit.tileworld_env()
    with pytest.raises(gnpkit.InputError, match="call reset"):
        env.step(0)
    env.reset(seed=0)
    with pytest.raises(gnpkit.InputError, match=r"4 is not in Discrete\(4\)"):
        env.step(4)
    with pytest.raises(gnpkit.InputError, match="did you mean 'agents'"):
        gnpkit.tileworld_env(agent=1)
