"""The scores that a run ends with."""

from contextlib import ExitStack
from typing import Any

import numpy as np

from gnpkit.arrays import Ints
from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.evaluation import Evaluation
from gnpkit.policy.policy import Policy
from gnpkit.training.method import Method

TEST_EPISODES = 1000
LEAST_EPISODES = 20
_TWIN_STEPS = 100_000  # in the real environment, after a search in its compiled twin
_LAST_VALIDATION = 2**28  # past any validation episode that a method plays


def unseen_score(policy: Policy, method: Method[Any], episodes: int | None = None) -> Evaluation:
    count = episodes or method.search.settings.test_episodes
    return _score(policy, method, episode_seeds(Purpose.TEST, 0, count or TEST_EPISODES), count is None)


def validates_better(policy: Policy, than: Policy, method: Method[Any]) -> bool:
    seeds = episode_seeds(Purpose.VALIDATION, method.search.settings.seed, TEST_EPISODES, _LAST_VALIDATION)
    old = _score(than, method, seeds, True)
    return _score(policy, method, seeds[: old.episodes], False).mean > old.mean


def _score(policy: Policy, method: Method[Any], seeds: Ints, thrifty: bool) -> Evaluation:
    """If `thrifty`, a costly world plays only as many of the seeds as cost a fifth of the search."""
    runner, world = method.runner, method.world.for_scoring()
    affordable, searched = runner.steps // 5, runner.steps
    with ExitStack() as stack:
        if world is not method.world:
            timeout = method.search.settings.step_timeout
            runner = stack.enter_context(Runner(world, 1, guards=runner.guards, step_timeout=timeout))
            affordable = _TWIN_STEPS
        first = runner.play(policy.controller, seeds[:LEAST_EPISODES])
        if thrifty and not world.compiled:
            seeds = seeds[: int(affordable / max(first.steps.mean(), 1)) // 10 * 10]
        rest = runner.play(policy.controller, seeds[LEAST_EPISODES:])
    method.runner.steps = searched
    return Evaluation(np.concatenate([first.scores, rest.scores]))
