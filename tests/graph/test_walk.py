"""The walk's delays, and Sarsa inside it, worked by hand."""

import gymnasium
import numpy as np
import pytest
from random_policies import TILES, policy_of

from gnpkit.engine.runner import Runner
from gnpkit.graph.genome import Choice, Delays, Graph, Learning
from gnpkit.graph.walk import graphs_controller
from gnpkit.judgments import SWITCH, Judgment
from gnpkit.worlds.resolve import open_world

SEEN, STAY = np.zeros(8, int), 3


def ask(target):
    return Choice((target,) * 5, Judgment(SWITCH, (0,)))


def act(action, target):
    return Choice((target,), action=action)


@pytest.mark.parametrize(
    ("judgments", "delays", "actions"),
    [
        (4, Delays(), [0, 0, 0, 0]),
        (5, Delays(), [STAY, 0, STAY, 0]),
        (3, Delays(connection=1), [STAY, 0, STAY, 0]),
        (3, Delays(judgment=5), [STAY, STAY, STAY, 0]),
    ],
)
def test_a_step_runs_nodes_while_time_is_left(judgments, delays, actions):
    nodes = (*((ask(node + 1),) for node in range(judgments)), (act(0, 0),))
    agent = policy_of(Graph(0, nodes, delays)).agent()
    assert [agent.act(SEEN) for _ in actions] == actions


def test_a_tree_whose_action_is_forbidden_starts_the_next_step_at_its_root():
    root = Choice((1, 2, 2, 2, 2), Judgment(SWITCH, (0,)))
    tree = Graph(0, ((root,), (act(0, 0),), (act(1, 0),)), Delays(processing=3), tree=True)
    agent = policy_of(tree).agent()
    assert agent.act(SEEN, mask=[0, 1, 1, 1]) == STAY and "not allowed" in agent.explain().reason
    assert agent.act(SEEN + 1) == 1


def test_the_sarsa_update_gives_the_reward_to_the_action():
    nodes = ((ask(1), ask(1)), (act(0, 0), act(1, 0)))
    agent = policy_of(Graph(0, nodes, learning=Learning(0.5, 0.9), q_values=((2, 0), (0, 4)))).agent()
    assert agent.act(SEEN) == 1
    assert agent.scene.learned == pytest.approx([2.8, 0, 0, 4])  # 2 + 0.5 * (0 + 0.9 * 4 - 2)
    agent.reward(10)
    agent.act(SEEN)
    # 4 + 0.5 * (10 + 0.9 * 2.8 - 4) = 8.26, and then 2.8 + 0.5 * (0.9 * 8.26 - 2.8) = 5.117
    assert agent.scene.learned == pytest.approx([5.117, 0, 0, 8.26])


class Once(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(2)

    def __init__(self, cut):
        self.cut = cut

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 1.0, not self.cut, self.cut, {}


@pytest.mark.parametrize(("cut", "value"), [(False, 1), (True, 1 + 0.9 * 5)])
def test_a_truncated_episode_is_not_the_end_of_the_world(cut, value):
    world = open_world(Once(cut))
    graph = Graph(0, ((act(0, 0), act(1, 0)),), learning=Learning(1, 0.9), q_values=((5, 0),))
    with Runner(world, 1) as runner:
        played = runner.play(graphs_controller([graph], world.interface), np.array([0]), carry=True)
    assert played.knowledge[0] == pytest.approx([value, 0])


@pytest.mark.parametrize(
    ("learning", "share"),
    [(Learning(epsilon=0.1), 0.05)]
    + [(Learning(temperature=t + 1), p) for t, p in enumerate([0.269, 0.378, 0.417, 0.438, 0.450])],
)
def test_the_chance_of_a_skip_at_the_start(learning, share):
    nodes = ((act(0, 0), Choice((1,))), (act(1, 0), act(1, 0)))
    agent = policy_of(Graph(0, nodes, learning=learning, q_values=((1, 0), (0, 0))), TILES).agent()
    assert np.mean([agent.act(SEEN) for _ in range(20_000)]) == pytest.approx(share, abs=0.008)


def test_a_step_of_nothing_but_skips_ends():
    nodes = ((act(0, 1), Choice((1,))), (act(0, 0), Choice((0,))))
    agent = policy_of(Graph(0, nodes, Delays(judgment=3), q_values=((0, 1), (0, 1)))).agent()
    assert agent.act(SEEN) == STAY
