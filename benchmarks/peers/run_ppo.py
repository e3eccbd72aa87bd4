"""Stable-Baselines3 PPO. The Gymnasium tasks have RL Zoo's settings; the Tile-world's are our own."""

from typing import Any

import numpy as np
import torch
import torch._dynamo  # the optimiser would import it on the clock
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from benchmarks.peers.contest import GYMNASIUM, Point
from benchmarks.peers.tiles import TileTrial, TileVecEnv
from benchmarks.peers.trial import Act, Trial

TILE_SETTINGS = {
    "n_envs": 64,
    "n_timesteps": 10**9,
    "n_steps": 60,
    "batch_size": 1440,
    "n_epochs": 3,
    "learning_rate": 2e-3,
    "gamma": 0.95,
    "gae_lambda": 0.8,
    "ent_coef": 0.01,
}
ZOO_COMMON = {"n_envs": 16, "n_timesteps": 10**6, "n_epochs": 4}
ZOO_SETTINGS: dict[str, dict[str, Any]] = {
    "CartPole-v1": {
        "n_envs": 8,
        "n_timesteps": 10**5,
        "n_steps": 32,
        "batch_size": 256,
        "n_epochs": 20,
        "gamma": 0.98,
        "gae_lambda": 0.8,
        "learning_rate": lambda remaining: remaining / 1000,
        "clip_range": lambda remaining: remaining / 5,
    },
    "MountainCar-v0": {**ZOO_COMMON, "normalize": True, "n_steps": 16, "gae_lambda": 0.98},
    "Acrobot-v1": {**ZOO_COMMON, "normalize": True, "n_steps": 256, "gae_lambda": 0.94},
    "LunarLander-v3": {**ZOO_COMMON, "n_steps": 1024, "gamma": 0.999, "gae_lambda": 0.98, "ent_coef": 0.01},
}


def frozen_actor(model: Any, samples: bool) -> Act:
    """A copy of the actor in NumPy, which scores far sooner than `model.predict`."""
    linear = [*model.policy.mlp_extractor.policy_net[::2], model.policy.action_net]
    *hidden, output = [
        (one.weight.detach().numpy().T.copy(), one.bias.detach().numpy().copy()) for one in linear
    ]
    scaler, random = model.get_vec_normalize_env(), np.random.default_rng(0)
    moments = scaler and scaler.obs_rms.copy()

    def act(values: Any) -> Any:
        if scaler:
            values = scaler._normalize_obs(values, moments)
        for weights, bias in hidden:
            values = np.tanh(values @ weights + bias)
        logits = values @ output[0] + output[1]
        return (logits + random.gumbel(size=logits.shape)).argmax(-1) if samples else int(logits.argmax())

    return act


class Referee(BaseCallback):
    def __init__(self, trial: Trial) -> None:
        super().__init__()
        self.trial = trial

    def _on_rollout_start(self) -> None:
        # Sampling scores more in the Tile-world, where a greedy agent gets caught in loops.
        act = frozen_actor(self.model, samples=isinstance(self.trial, TileTrial))
        self.trial.offer(lambda: act)

    def _on_step(self) -> bool:
        self.trial.check_time()
        return True


def train(trial: Trial) -> None:
    settings = dict(ZOO_SETTINGS.get(trial.world, TILE_SETTINGS))
    count, steps = settings.pop("n_envs"), settings.pop("n_timesteps")
    vector = make_vec_env(trial.world, count) if trial.world in GYMNASIUM else TileVecEnv(trial, count)
    if settings.pop("normalize", False):
        vector = VecNormalize(vector)
    PPO("MlpPolicy", vector, seed=1000 * trial.seed, device="cpu", **settings).learn(steps, Referee(trial))


def attempt(world: str, seed: int) -> list[Point]:
    torch.set_num_threads(1)
    return (Trial if world in GYMNASIUM else TileTrial)(world, seed).run(train)
