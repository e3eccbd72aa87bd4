import gymnasium
import numpy as np
import pytest
from odd_worlds import Crew, always, policy_for

import gnpkit
from gnpkit.engine.seeds import Purpose, episode_seeds


@pytest.mark.parametrize(
    ("world", "action"), [("CartPole-v1", 0), ("tileworld", 0), ("Pendulum-v1", np.float32([-2]))]
)
def test_a_function_is_scored_on_the_same_episodes_as_a_policy(world, action):
    by_function = gnpkit.evaluate(lambda seen: action, world, episodes=20, seed=4)
    by_policy = gnpkit.evaluate(policy_for(world, always(0)), episodes=20, seed=4)
    assert by_function.scores.tolist() == by_policy.scores.tolist()
    assert by_function.stderr > 0


def test_the_score_is_that_of_a_plain_loop_on_the_real_environment():
    def lean(seen):
        return int(seen[2] > 0)

    env, totals = gymnasium.make("CartPole-v1"), []
    for seed in episode_seeds(Purpose.TEST, 0, 5).tolist():
        seen, ended = env.reset(seed=seed)[0], False
        totals.append(0)
        while not ended:
            seen, reward, ended, _, _ = env.step(lean(seen))
            totals[-1] += reward
    assert gnpkit.evaluate(lean, "CartPole-v1", 5).scores.tolist() == totals


def test_a_function_may_ask_for_the_mask_and_the_agent_and_be_reset():
    class Counting:
        episodes, agents = 0, frozenset()

        def reset(self):
            self.episodes += 1

        def __call__(self, seen, mask, agent):
            self.agents |= {(agent, len(mask))}
            return int(mask.argmax())

    counting = Counting()
    gnpkit.evaluate(counting, Crew, 3)
    assert counting.episodes == 3
    assert counting.agents == {("walker_0", 3), ("walker_1", 3), ("pilot", 4)}


def test_a_result_or_its_folder_serves_as_a_policy(tmp_path):
    result = gnpkit.train("tileworld", steps=5000, guards="never stay", test_episodes=5, out=tmp_path)
    assert len(result.policy.guards) == 1
    for source in (result, tmp_path, str(tmp_path)):
        assert gnpkit.evaluate(source, episodes=5).mean == result.mean
    assert gnpkit.replay(tmp_path, episode=2).score == result.evaluation.scores[2]
    with pytest.raises(gnpkit.InputError, match="give a policy, a result or a path"):
        gnpkit.shrink(3)


def test_mistakes_are_named():
    with pytest.raises(gnpkit.InputError, match="gave 4, which is not in the action space"):
        gnpkit.evaluate(lambda seen: 4, "tileworld")
    with pytest.raises(gnpkit.InputError, match="name the world"):
        gnpkit.evaluate(lambda seen: 0)
    with pytest.raises(ZeroDivisionError, match="at step 1 of the episode with seed"):
        gnpkit.evaluate(lambda seen: 1 // 0, "CartPole-v1")
