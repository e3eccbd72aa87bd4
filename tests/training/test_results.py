"""What a run's result can be trusted for."""

import os
import random
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import gnpkit


@pytest.mark.parametrize("settings", [{"steps": 400_000}, {"method": "gnp", "generations": 3}])
def test_workers_do_not_change_the_policy_and_it_replays_to_its_score(settings, tmp_path):
    files = set()
    for workers in 1, 2, 4:
        result = gnpkit.train("tileworld", workers=workers, out=tmp_path / str(workers), **settings)
        files.add((result.out / "policy.json").read_bytes())
    assert len(files) == 1
    assert gnpkit.evaluate(gnpkit.load(result.out)).scores.tolist() == result.evaluation.scores.tolist()


def test_the_hash_seed_does_not_change_the_policy(tmp_path):
    command = [
        sys.executable,
        "-m",
        "gnpkit",
        "train",
        "Pendulum-v1",
        "--steps=300000",
        "--set=test_episodes=1",
    ]
    for name in "12":
        subprocess.run(
            [*command, "--out", tmp_path / name], env={**os.environ, "PYTHONHASHSEED": name}, check=True
        )
    assert (tmp_path / "1/policy.json").read_bytes() == (tmp_path / "2/policy.json").read_bytes()


def test_global_generators_are_neither_read_nor_changed():
    def reseed(generation):
        random.seed(generation.number)
        np.random.seed(generation.number)  # noqa: NPY002

    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    plain = gnpkit.train("tileworld", steps=200_000, workers=1)
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002
    assert gnpkit.train("tileworld", steps=200_000, workers=1, callback=reseed).policy == plain.policy
    assert gnpkit.train("tileworld", steps=200_000, workers=1, seed=1).policy != plain.policy


class Casino(gymnasium.Env):
    """Action 0 pays 1. The others pay 0 on average, but now and then a lot."""

    observation_space, action_space = spaces.Box(0, 1, (1,)), spaces.Discrete(4)

    def __init__(self, seeds):
        self.seeds = seeds

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seeds.append(seed)
        return self.np_random.random(1, np.float32), {}

    def step(self, action):
        luck = self.np_random.normal(0, 4, 4)[action]
        return np.zeros(1, np.float32), luck if action else 1.0, True, False, {}


def test_luck_is_found_out_and_the_reported_episodes_are_unseen():
    seeds = []
    result = gnpkit.train(lambda: Casino(seeds), steps=15_000, workers=1, test_episodes=300)
    assert result.mean == pytest.approx(1, abs=0.1)
    assert not set(seeds[-300:]) & set(seeds[:-300])


def test_a_run_stopped_early_hands_over_its_best_so_far():
    def stop(generation):
        return generation.row["stage"] == "tune" and generation.row["validation"] is not None

    result = gnpkit.train("tileworld", steps=2_000_000, workers=1, callback=stop)
    assert result.log[-1]["stage"] == "tune"
    assert result.mean > 100
