import numpy as np
import pytest

from gnpkit.engine.frame import ACTING, ACTION, CHANCE, NOTES_END, REWARD, STATUS, TERMINATED, TRUNCATED
from gnpkit.engine.results import Trace
from gnpkit.rules.tuning import Appraisal, Rates, appraise, improve
from gnpkit.worlds.tileworld.world import TileWorld

WORLD = TileWorld()


def two_steps(ending):
    """Rewards of 1 and 2. Turn `t` matches condition `t` alone, but a terminated turn matches none."""
    frames = np.tile(WORLD.new_frame(), (3, 1))
    frames[:, STATUS], frames[:, REWARD] = (ACTING, ACTING, ending), (0, 1, 2)
    frames[:, NOTES_END], frames[:, ACTION], frames[:, CHANCE] = (1, 2, 2 + (ending == TRUNCATED)), 1, 0.25
    return Trace(frames, np.arange(3, dtype=np.int32), np.array([3]))


@pytest.mark.parametrize(("ending", "last_return"), [(TERMINATED, 2), (TRUNCATED, 2 + 0.5 * 40)])
def test_only_a_truncated_episode_is_valued_on_from_its_end(ending, last_return):
    appraisal = appraise(two_steps(ending), np.array([10, 20, 40], np.float32), np.zeros(3), 0.5, 0.8)
    first_return = 1 + 0.5 * (20 + 0.8 * (last_return - 20))
    assert appraisal.returns[:2] == pytest.approx([first_return, last_return])
    assert appraisal.advantages[:2] == pytest.approx([first_return - 10, last_return - 20])


def improved(times, live=()):
    strengths, critic = np.zeros((3, 4), np.float32), np.zeros(3, np.float32)
    appraisal = Appraisal(np.full(3, 8.0), np.array([2.0, 0, 0]), np.zeros(3))
    arrays = strengths, np.array(live, np.float32).reshape(-1, 4), critic, np.ones(3, np.float32)
    improve(
        two_steps(TERMINATED),
        WORLD.interface,
        np.zeros(times, np.int64),
        appraisal,
        *arrays,
        Rates(0.1, 0.5, 0.0, 0.25),
    )
    return strengths, critic


def test_one_step_by_hand():
    strengths, critic = improved(1)
    assert strengths[0] == pytest.approx(0.1 * 2 * np.array([-0.25, 0.75, -0.25, -0.25]))
    assert critic.tolist() == [4, 0, 0]
    assert not strengths[1:].any()


def test_one_batch_cannot_push_an_action_far():
    weights = np.exp(improved(200)[0][0])
    assert 0.25 * 1.25 < weights[1] / weights.sum() < 0.25 * 1.5


def test_a_sparse_pool_gains_no_rule():
    assert np.flatnonzero(improved(1, [[0, 1, 0, 0]] * 3)[0]).tolist() == [1]
