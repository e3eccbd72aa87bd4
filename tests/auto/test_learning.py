"""`auto` on tasks that each need one of its stages."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from odd_worlds import Quiz

import gnpkit


def train(world, **settings):
    return gnpkit.train(world, **{"workers": 1, "test_episodes": 50, **settings})


def stages(result):
    return list(dict.fromkeys(row["stage"] for row in result.log))


def test_the_tileworld_gets_a_small_pool_far_above_the_published_best():
    result = train("tileworld", steps=1_200_000, max_rules=50, test_episodes=1000)
    assert (result.policy.kind, result.policy.size <= 50) == ("rules", True)
    assert result.mean > 240
    assert result.steps <= 1_200_000
    assert [stage for stage in stages(result) if stage != "imitate"] == [
        *("evolve", "accumulate", "tune", "shrink", "polish", "choose")
    ]


def test_a_graph_that_earns_all_there_is_ends_the_search():
    result = train("CartPole-v1")
    assert (result.policy.kind, result.mean) == ("graph", 500)
    assert result.policy.size <= 5
    assert result.steps < 2_000_000


def test_a_sparse_reward_is_found_by_a_small_graph():
    result = train("MountainCar-v0", steps=3_000_000, stages=("evolve",), test_episodes=100)
    assert result.mean > -112
    assert result.policy.size <= 13


def test_a_reward_behind_penalties_is_found_by_the_chart():
    result = train("CliffWalking-v1", steps=100_000, world_settings={"max_steps": 100}, test_episodes=2)
    assert result.mean == -13


class Echo(gymnasium.Env):
    """Pays for naming the cue of two steps ago."""

    observation_space, action_space = spaces.Discrete(3), spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cues, self.time = self.np_random.integers(3, size=23).tolist(), 0
        return self.cues[0], {}

    def step(self, action):
        reward = self.time >= 2 and action == self.cues[self.time - 2]
        self.time += 1
        return self.cues[self.time], float(reward), False, self.time == 22, {}


@pytest.mark.parametrize(("order", "least", "most"), [(3, 19, 20), (1, 0, 9)])
def test_rules_remember_as_far_as_their_order(order, least, most):
    assert least <= train(Echo, steps=120_000, order=order, stages=("tune", "grow", "shrink")).mean <= most


def test_a_target_stops_the_search_early():
    result = train("tileworld", target=150, test_episodes=1000)
    assert result.mean > 110
    assert result.steps < 5_000_000


def test_a_deterministic_run_never_samples_and_guards_hold():
    result = train("tileworld-dynamic", steps=300_000, deterministic=True, guards=["never stay"])
    agent, random = result.policy.agent(), np.random.default_rng(0)
    assert not result.policy.samples
    assert {agent.act(random.integers(4, size=8)) for _ in range(500)} <= {0, 1, 2}


@pytest.mark.parametrize(
    "budget", [{"steps": 1}, {"steps": 2000}, {"generations": 1}, {"generations": 4}, {"seconds": 0.01}]
)
def test_the_smallest_budget_still_gives_a_policy(budget, tmp_path):
    result = train("Pendulum-v1", out=tmp_path / "run", test_episodes=2, **budget)
    assert len(result.log) <= budget.get("generations", 30)
    assert np.isfinite([row["best"] for row in result.log]).all()
    assert str(gnpkit.load(tmp_path / "run")) == str(result.policy)


@pytest.mark.parametrize("random_conditions", [False, True])
def test_each_stage_can_be_left_out(random_conditions):
    some = ("evolve", "accumulate", "tune")
    result = train("tileworld", steps=300_000, stages=some, random_conditions=random_conditions)
    assert stages(result)[:3] == list(some)
    assert len({row["size"] for row in result.log if row["stage"] == "tune"}) == 1  # nothing grew


def test_when_all_rewards_are_negative_the_least_bad_wins():
    def make():
        return Quiz(
            spaces.Box(-1, 1, (2,)), spaces.Discrete(2), lambda seen, action: -9 + (action == (seen[1] > 0.3))
        )

    assert train(make, steps=40_000).mean > -80.5


def test_when_everything_ties_the_policy_is_tiny():
    assert train(lambda: Quiz(spaces.Box(-1, 1, (2,)), spaces.Discrete(2)), steps=10_000).policy.size <= 3
