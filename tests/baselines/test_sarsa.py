import pytest
from gymnasium.wrappers import TransformReward
from tiny_tasks import Corridor

import gnpkit
from gnpkit.baselines import sarsa


def test_the_update_worked_by_hand():
    def always_paid():
        return TransformReward(Corridor(), lambda reward: 1.0)

    settings = {"method": "sarsa", "alpha": 0.5, "epsilon": 0, "training_worlds": 1, "workers": 1}
    rows = gnpkit.train(always_paid, generations=2, test_episodes=1, **settings).policy.program.rows
    # The first episode leaves 0.5 and 0.5. Then 0.5 + 0.5 * (1 + 0.9 * 0.5 - 0.5), and 0.5 + 0.5 * (1 - 0.5).
    assert [sorted(row.q_values) for row in rows] == [pytest.approx([0, 0.975]), pytest.approx([0, 0.75])]


def test_the_table_grows_without_losing_a_row(monkeypatch):
    settings = {"method": "sarsa", "generations": 40, "test_episodes": 1, "workers": 1}
    roomy = gnpkit.train("tileworld", **settings).policy.program
    monkeypatch.setattr(sarsa, "LEAST_ROOM", 200)
    assert gnpkit.train("tileworld", **settings).policy.program == roomy and roomy.size > 1000
