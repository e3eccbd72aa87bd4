import ast
import hashlib
import subprocess
import sys

import numpy as np
import pytest
from exported import FLAGS, c_actions, python_actions, python_agent
from gymnasium import spaces
from random_policies import (
    AWKWARD,
    MIXED,
    TILES,
    actions_of,
    policy_of,
    random_condition,
    random_graph,
    random_masks,
    random_observations,
    random_pool,
    random_table,
    random_tree,
)

from gnpkit import InputError
from gnpkit.engine.controller import Guard
from gnpkit.graph.genome import Delays, Learning
from gnpkit.rules.pool import Pool
from gnpkit.worlds.names import Names
from gnpkit.worlds.spaces import Group, describe_spaces


def sampled_pool(random, interface):
    """Its rules are weak, so that every action keeps a fair chance."""
    rules = random_pool(random, interface, 210).rules
    return Pool(tuple(rule._replace(strength=round(rule.strength / 4, 2)) for rule in rules), samples=True)


KINDS = {
    "graph": lambda random, world: random_graph(random, world, 30),
    "slow graph": lambda random, world: random_graph(random, world, 20, delays=Delays(2, 7, 1), acting=0.2),
    "tree": random_tree,
    "greedy sub-nodes": lambda random, world: random_graph(random, world, choices=3, delays=Delays(2, 5)),
    "epsilon": lambda random, world: random_graph(random, world, 12, 2, Delays(2, 5), Learning(epsilon=0.3)),
    "boltzmann": lambda random, world: random_graph(random, world, 12, 3, learning=Learning(temperature=0.7)),
    "pool": random_pool,
    "sampled pool": sampled_pool,
    "empty pool": lambda random, world: Pool((), samples=True),
    "table": random_table,
    **{
        matching: lambda random, world, matching=matching: random_pool(random, world, matching=matching)
        for matching in ("average", "partial", "complete", "complete-past", "weighted")
    },
}


def assert_exports_agree(policy, folder, observations, masks=None, seed=7):
    expected = actions_of(policy.frozen(), observations, masks, seed)
    assert python_actions(policy, folder, observations, masks, seed) == expected
    assert c_actions(policy, folder, observations, masks, seed) == expected
    return expected


@pytest.mark.parametrize(
    ("kind", "interface"), [("graph", TILES), ("sampled pool", TILES), ("pool", MIXED), ("graph", MIXED)]
)
def test_exports_take_the_same_actions_over_100_000_steps(kind, interface, tmp_path):
    random = np.random.default_rng(1)
    policy = policy_of(KINDS[kind](random, interface), interface)
    actions = assert_exports_agree(policy, tmp_path, random_observations(random, interface, 100_000))
    assert len(set(actions)) > 1


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_obeys_guards_and_masks_and_keeps_awkward_names_as_text(kind, tmp_path):
    random = np.random.default_rng(len(kind))
    guards = tuple(Guard(random_condition(random, AWKWARD, 3, 2), (action,)) for action in (0, 2, 2))
    policy = policy_of(KINDS[kind](random, AWKWARD), AWKWARD, tuple(guard for guard in guards if guard[0]))
    observations, masks = random_observations(random, AWKWARD, 2000), random_masks(random, AWKWARD, 2000)
    assert_exports_agree(policy, tmp_path, observations, masks, seed=2**32 - 1)


def test_a_guard_holds_in_the_exports(tmp_path):
    random = np.random.default_rng(0)
    free, observations = (
        policy_of(KINDS["sampled pool"](random, TILES)),
        random_observations(random, TILES, 999),
    )
    before_hole = observations[:, 0] == 3
    assert 0 in np.array(actions_of(free, observations))[before_hole]
    guarded = assert_exports_agree(free.guarded(["never forward when ahead is hole"]), tmp_path, observations)
    assert 0 not in np.array(guarded)[before_hole]


def test_a_policy_that_learns_is_exported_frozen_and_says_so(tmp_path):
    random = np.random.default_rng(2)
    policy = policy_of(random_graph(random, TILES, 12, 2, learning=Learning(0.9, 0.9, 0.1)))
    observations = random_observations(random, TILES, 500)
    assert assert_exports_agree(policy, tmp_path, observations) != actions_of(policy, observations, seed=7)
    assert all("frozen" in (tmp_path / name).read_text() for name in ("agent.py", "policy.h"))


def test_bad_input_is_refused_and_leaves_the_agent_as_it_was(tmp_path):
    random = np.random.default_rng(3)
    policy = policy_of(random_pool(random, MIXED, samples=True), MIXED)
    good = random_observations(random, MIXED, 50)
    bad = np.array([[np.nan, 0, 0, 0], [0, -np.inf, 0, 0], [0, 0, 3, 0], [0, 0, 0.5, 0], [0, 0, 0, -1e300]])
    masks = np.ones((56, 3))
    masks[25] = 0
    actions = c_actions(policy, tmp_path, np.vstack([good[:20], bad, good[:1], good[20:]]), masks)
    assert actions[20:26] == [-1] * 5 + [-2]
    assert actions[:20] + actions[26:] == actions_of(policy, good)
    for observation in [*bad, [0, 0]]:
        with pytest.raises(ValueError, match=r"outside its space|has 2 values"):
            python_agent(policy, tmp_path)().act(observation)


def test_the_c_stands_alone_and_its_self_check_notices_a_change(tmp_path):
    policy = policy_of(KINDS["sampled pool"](np.random.default_rng(4), TILES))
    body, header = policy.export(tmp_path / "2 Arm-Control.h")
    policy.save(tmp_path / "policy.json")
    assert hashlib.sha256((tmp_path / "policy.json").read_bytes()).hexdigest() in header.read_text()

    def run(*arguments):
        return subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)

    assert run("gcc", *FLAGS, "-c", body.name, "-o", "alone.o").returncode == 0
    assert run("nm", "--undefined-only", "alone.o").stdout == ""
    for change, agrees in (("", True), ("= -", False)):
        body.write_text(body.read_text().replace("+= rules", f"+{change or '= '}rules"))
        assert run("gcc", *FLAGS, "-DPOLICY_2_ARM_CONTROL_MAIN", body.name, "-o", "check").returncode == 0
        assert (run("./check").returncode == 0) == agrees


def test_the_python_imports_only_the_standard_library(tmp_path):
    (file,) = policy_of(random_pool(np.random.default_rng(0), MIXED), MIXED).export(
        tmp_path / "a.txt", "python"
    )
    nodes = list(ast.walk(ast.parse(file.read_text())))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    assert modules and set(modules) <= sys.stdlib_module_names


NESTED = spaces.Dict(
    {
        "arm": spaces.Tuple([spaces.Box(-1, 1, (2, 2)), spaces.Discrete(3, start=-1)]),
        "lamps": spaces.MultiDiscrete([2, 4], start=[5, 0]),
        "mission": spaces.Text(5),
    }
)


@pytest.mark.parametrize(
    "action_space", [spaces.Discrete(3, start=-1), spaces.Box(-2, 2, (2,)), spaces.MultiDiscrete([2, 3])]
)
def test_nested_observations_and_other_action_spaces(action_space, tmp_path):
    interface, _ = describe_spaces([Group(("agent",), NESTED, action_space, Names())])
    policy = policy_of(random_pool(np.random.default_rng(5), interface, samples=True), interface)
    NESTED.seed(0)
    observations, agent, copy = (
        [NESTED.sample() for _ in range(200)],
        policy.agent(),
        python_agent(policy, tmp_path)(),
    )
    numbers = []
    for observation in observations:
        assert np.array_equal(copy.act(observation), agent.act(observation))
        numbers.append(agent.action_number)
    flat = [[*one["arm"][0].ravel(), one["arm"][1], *one["lamps"]] for one in observations]
    assert c_actions(policy, tmp_path, np.array(flat)) == numbers


def test_agents_with_different_spaces_and_a_mask_in_the_observation(tmp_path):
    masked = spaces.Dict(observation=spaces.Discrete(3, start=2), action_mask=spaces.MultiBinary(3))
    own = {"cat": (spaces.Box(-1, 1, (2,)), spaces.Discrete(2)), "mouse": (masked, spaces.Discrete(3))}
    interface, _ = describe_spaces([Group((name,), *pair, Names()) for name, pair in own.items()])
    policy = policy_of(random_pool(np.random.default_rng(6), interface, samples=True), interface)
    for name, (space, _) in own.items():
        space.seed(0)
        agent, copy = policy.agent(3, name), python_agent(policy, tmp_path)(3, name)
        for observation in (space.sample() for _ in range(100)):
            if name == "cat" or observation["action_mask"].any():
                assert copy.act(observation) == agent.act(observation)
    agent, seen = policy.agent(0, "mouse"), [2, 4, 3, 3, 2, 4]
    expected = [2 + agent.act({"observation": value, "action_mask": [1, 1, 1]}) for value in seen]
    assert c_actions(policy, tmp_path, np.array([[1, 0, 0, value] for value in seen])) == expected


def test_an_export_replaces_nothing_of_the_users(tmp_path):
    policy = policy_of(random_tree(np.random.default_rng(0), TILES))
    (tmp_path / "motor.h").write_text("my own")
    for name, to, problem in (
        ("motor.c", None, "did not write"),
        ("policy.json", "python", "cannot take"),
        ("rules.csv", None, "not to csv"),
        ("x.py", "pyton", "did you mean 'python'"),
        ("x", None, "which format"),
    ):
        with pytest.raises(InputError, match=problem):
            policy.export(tmp_path / name, to)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["my own"]
