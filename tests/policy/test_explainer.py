import json
from collections import Counter

import numpy as np
import pytest
from random_policies import MIXED, TILES, policy_of, random_observations, random_pool, random_table
from typer.testing import CliRunner

from gnpkit import InputError
from gnpkit.cli import app
from gnpkit.graph.genome import Choice, Delays, Graph
from gnpkit.judgments import ABOVE, SWITCH, Judgment
from gnpkit.policy.parsing import Parser
from gnpkit.rules.pool import Pool, Rule

GRAPH = Graph(
    0,
    (
        (Choice((1, 2), Judgment(ABOVE, (0, 1), (1.0, 0.5), 0.1)),),
        (Choice((3, 3, 1), Judgment(SWITCH, (2,))),),
        (Choice((3,), action=2),),
        (Choice((0,), action=0),),
    ),
    Delays(processing=3),
)
RULES = (
    ("angle > 0", 2, 1.5),
    ("always", 0, 0.5),
    ("1 step ago I did right", 2, -0.25),
    ("gear is high", 1, 9),
)


def pool_policy(**manner):
    rules = tuple(Rule(Parser(MIXED).condition(text), *rest) for text, *rest in RULES)
    return policy_of(Pool(rules, **manner), MIXED)


def explained(policy, *observations, mask=None):
    agent = policy.agent()
    for observation in observations:
        agent.act(observation, mask)
    return agent.explain()


def test_a_graph_gives_its_path():
    explanation = explained(policy_of(GRAPH, MIXED), [-1, 1, 1, 0])
    assert [(visit.node, visit.text) for visit in explanation.path] == [
        (0, "angle + 0.5*speed <= 0.1 (it is -0.5), so go to node 1"),
        (1, "gear is mid, so go to node 3"),
        (3, "do left; the next step starts at node 0"),
    ]
    assert "ran out of time after 3 nodes" in explained(policy_of(GRAPH, MIXED), [-1, 1, 2, 0]).reason


def test_the_guard_or_mask_that_forbade_an_action_is_named():
    policy = policy_of(GRAPH, MIXED).guarded(["never right when gear is high", "never right when speed > 3"])
    explanation = explained(policy, [1, 4, 0, 0], mask=[1, 0, 1])
    assert explanation.action == "left" and "right is not allowed" in explanation.path[1].text
    assert explanation.forbidden == {
        "coast": "the action mask forbids it",
        "right": "a guard says: never right when speed > 3",
    }


def test_a_pool_gives_the_rules_that_fired_and_their_sums():
    explanation = explained(pool_policy(), [1, 0, 0, 0], [1, 0, 0, 0])
    assert [(rule.number, rule.action, rule.gives) for rule in explanation.rules] == [
        (1, "right", 1.5),
        (2, "left", 0.5),
        (3, "right", -0.25),
    ]
    assert explanation.scores == {"left": 0.5, "coast": 0, "right": 1.25}
    assert "-0.25  rule 3  if 1 step ago I did right" in str(explanation)
    assert "-0.25          from 1 weaker rule" in explanation.text(1)


def test_the_probabilities_are_those_with_which_it_acts():
    agent, taken = pool_policy(samples=True).agent(), Counter()
    for seed in range(4000):
        agent.reset(seed)
        taken[MIXED.actions[agent.act([1, 0, 0, 0])]] += 1 / 4000
    chances = agent.explain().probabilities
    assert chances == pytest.approx(taken, abs=0.025)
    assert list(chances.values()) == pytest.approx(
        np.exp([0.5, 0, 1.5]) / np.exp([0.5, 0, 1.5]).sum(), abs=1e-4
    )


@pytest.mark.parametrize(
    "kind", ["sum", "average", "partial", "complete", "complete-past", "weighted", "table"]
)
def test_what_the_rules_give_makes_the_score_that_wins(kind):
    random = np.random.default_rng(0)
    program = (
        random_table(random, TILES, 60) if kind == "table" else random_pool(random, TILES, matching=kind)
    )
    agent, decided = policy_of(program).agent(), 0
    for observation in random_observations(random, TILES, 60):
        action, why = TILES.actions[agent.act(observation)], agent.explain()
        gifts = [rule.gives for rule in why.rules if rule.action == action]
        assert why.action == action and action in str(why)
        if gifts:
            decided += 1
            assert why.scores[action] == max(why.scores.values())
            assert why.scores[action] == pytest.approx(sum(gifts) / (1 if why.summed else len(gifts)))
    assert decided > 5


def test_there_is_nothing_to_explain_before_an_action():
    with pytest.raises(InputError, match="call act"):
        pool_policy().agent().explain()


def test_the_command_takes_numbers_names_and_a_history(tmp_path):
    pool_policy().save(tmp_path / "policy.json")

    def run(*observations):
        options = [part for text in observations for part in ("--obs", text)]
        return CliRunner().invoke(app, ["explain", str(tmp_path), *options, "--json"])

    answer = json.loads(run("1,0,0,0", "-1, 0, mid, 11").stdout)
    assert (answer["action"], answer["value"], answer["earlier_actions"]) == ("left", 0, ["right"])
    assert [rule["number"] for rule in answer["rules"]] == [2, 3]
    assert run("[1. 0. 2. 3.]").stdout == run("gear=high,cell=3,speed=0,angle=1").stdout != ""
    for text, problem in (("1,2", "angle, speed"), ("0,0,hi,0", "'high'"), ("nan,0,0,0", "'angle' is nan")):
        assert problem in str(run(text).exception)
