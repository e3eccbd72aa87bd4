import json
from dataclasses import replace

import numpy as np
import pytest
from random_policies import TILES, policy_of, random_graph, random_pool, random_table, random_tree
from typer.testing import CliRunner

import gnpkit
from gnpkit.cli import app
from gnpkit.engine.runner import Runner
from gnpkit.graph.genome import Choice, Graph
from gnpkit.judgments import ABOVE, SWITCH, Judgment
from gnpkit.policy.checks import check_policy
from gnpkit.policy.parsing import Parser
from gnpkit.policy.usage import measure_usage
from gnpkit.rules.pool import Pool, Rule
from gnpkit.worlds.resolve import open_world


def padded_balancer():
    """Three nodes balance the pole. The others ask about a position that it never reaches."""
    world = open_world("CartPole-v1")
    nodes = (
        Choice((1, 4), Judgment(ABOVE, (0,), threshold=3.0)),
        Choice((2, 3), Judgment(ABOVE, (2, 3, 1), (1.0, 0.3, 0.03))),
        Choice((0,), action=0),
        Choice((0,), action=1),
        Choice((2, 3), Judgment(ABOVE, (1,))),
    )
    return gnpkit.Policy(Graph(0, tuple((node,) for node in nodes)), world.interface, world.reference)


def test_the_command_shows_the_curve_and_saves_the_smallest_that_keeps_the_score(tmp_path):
    padded_balancer().save(tmp_path / "policy.json")
    arguments = ["shrink", str(tmp_path), "--episodes", "2", "--workers", "1"]
    saving = [*arguments, "--score", "500", "--out", str(tmp_path / "small.json"), "--json"]
    answer = json.loads(CliRunner().invoke(app, saving).stdout)
    assert (answer["size"], answer["mean"], gnpkit.load(tmp_path / "small.json").size) == (3, 500, 3)
    assert answer["curve"][0]["mean"] < 100 and answer["curve"][-1]["size"] == 5
    assert "new .json file" in str(CliRunner().invoke(app, saving).exception)
    assert "3 nodes       500" in CliRunner().invoke(app, arguments).stdout


@pytest.mark.parametrize(
    "make",
    [
        lambda random: random_graph(random, TILES, 25),
        lambda random: random_graph(random, TILES, 15, choices=2),
        lambda random: random_tree(random, TILES),
        lambda random: random_pool(random, TILES, 12, samples=True),
        lambda random: random_pool(random, TILES, matching="partial"),
        lambda random: random_table(random, TILES, 40),
    ],
)
def test_every_kind_shrinks_and_keeps_its_guards(make):
    policy = policy_of(make(np.random.default_rng(2))).guarded(["never forward when ahead is hole"])
    curve = gnpkit.shrink(policy, sizes=[7], episodes=5, workers=1)
    sizes = [point.policy.size for point in curve.points]
    assert len(sizes) > 2 and sizes == sorted(set(sizes)) and curve.points[-1].policy is policy
    assert curve.at(7).size <= 7
    for smaller, _ in curve.points:
        check_policy(smaller)
        assert (smaller.guards, smaller.kind) == (policy.guards, policy.kind)
    with pytest.raises(gnpkit.InputError, match="no policy on the curve"):
        curve.reaching(1e9)


def test_usage_counts_the_steps_of_a_known_episode():
    world = open_world("tileworld", {"maps": [["#######", "#>--$.#", "#######"]]})
    parse = Parser(TILES).condition
    rules = (
        Rule(parse("ahead is floor"), 0, 1),
        Rule(parse("ahead is tile"), 0, 1),
        Rule(parse("left is hole"), 1, 1),
    )
    nodes = (
        (Choice((1, 1, 2, 1, 1), Judgment(SWITCH, (0,))),),
        (Choice((0,), action=0),),
        (Choice((0,), action=0),),
    )
    with Runner(world, 1) as runner:
        for matching in ("sum", "complete"):
            usage = measure_usage(policy_of(replace(Pool(rules), matching=matching)), runner)
            assert usage.shares == pytest.approx([2 / 3, 1 / 3, 0]) and usage.actions.tolist() == [1, 0, 0, 0]
        usage = measure_usage(policy_of(Graph(0, nodes)), runner)
    assert usage.shares == pytest.approx([1, 2 / 3, 1 / 3]) and usage.links[0, 2] == pytest.approx(1 / 3)
