import numpy as np
import pytest
from random_policies import TILES, policy_of, random_graph, random_pool

from gnpkit.engine.frame import ACTION, OBSERVATION
from gnpkit.engine.runner import Runner
from gnpkit.graph.genome import Choice, Graph, Learning
from gnpkit.policy.policy import Policy
from gnpkit.reporting.watching import ranked_episodes, watch
from gnpkit.worlds.resolve import open_world


@pytest.mark.parametrize("learns", [False, True])
def test_the_episode_that_is_watched_is_the_one_that_was_scored(learns):
    random, world = np.random.default_rng(1), open_world("tileworld")
    graph = random_graph(random, TILES, 20, 2, learning=Learning(0.5, 0.9, 0.2))
    policy = policy_of(graph if learns else random_pool(random, TILES, samples=True))
    policy = policy.guarded(["never forward when ahead is hole"])
    with Runner(world, 1, guards=policy.guards) as runner:
        played = runner.play(policy.controller, np.array([5]), record=True)
    seen = [(one.score, one.agent is not None and one.explain().action) for one in watch(policy, world, 5)]
    actions = played.trace.frames[played.trace.acting, ACTION].astype(int)
    assert [action for _, action in seen[:-1]] == [TILES.actions[action] for action in actions]
    assert seen[-1] == (played.scores[0], False)


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "mpe2:mpe/simple_spread-v4"])
def test_an_environment_draws_each_moment(name):
    world = open_world(name, {"max_steps": 4}, compiled=False)
    policy = Policy(Graph(0, ((Choice((0,), action=1),),)), world.interface, world.reference)
    pictures = [moment.picture() for moment in watch(policy, world, 7)]
    assert len(pictures) == 4 * world.agents + 1
    assert pictures[0].shape[2:] == (3,) and (pictures[0] != pictures[-1]).any()


def test_a_watched_decision_is_explained_as_an_agents_own_even_when_it_recurs():
    policy = policy_of(random_pool(np.random.default_rng(2), TILES, order=1, matching="partial"))
    agent = policy.agent()
    for moment in watch(policy, open_world("tileworld"), 3):
        if moment.agent is not None:
            agent.act(moment.scene.frame[OBSERVATION:][:8])
            assert moment.explain() == agent.explain()


def test_best_typical_and_worst():
    assert ranked_episodes(np.array([3, 9, -1, 4, 0])) == {"best": 1, "typical": 0, "worst": 2}
