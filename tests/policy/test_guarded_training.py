import gymnasium
import numpy as np
import pytest
from exported import c_actions, python_actions

import gnpkit


class Cliff(gymnasium.Env):
    """Jumping always pays, and from place 2 it must never be tried."""

    observation_space, action_space = gymnasium.spaces.Discrete(3), gymnasium.spaces.Discrete(2)
    metadata = {"feature_names": ["place"], "action_names": ["wait", "jump"]}  # noqa: RUF012

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.steps = 0
        return self.place, {}

    def step(self, action):
        assert not (action == 1 and self.place == 2)
        self.place, self.steps = int(self.np_random.integers(3)), self.steps + 1
        return self.place, float(action), self.steps == 6, False, {}


@pytest.mark.parametrize("method", ["auto", "gnp"])
def test_training_the_saved_policy_and_its_exports_obey_a_guard(method, tmp_path):
    settings = {"steps": 4000, "test_episodes": 20, "workers": 1, "out": tmp_path / "run"}
    gnpkit.train(Cliff, method=method, guards=["never jump when place is 2"], **settings)
    policy, places = gnpkit.load(tmp_path / "run"), np.arange(60)[:, None] % 3
    for actions in (python_actions(policy, tmp_path, places), c_actions(policy, tmp_path, places)):
        assert 1 in actions and 1 not in actions[2::3]
