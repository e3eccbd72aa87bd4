"""Whole runs of the published methods."""

from dataclasses import replace

import numpy as np
import pytest
from tiny_tasks import SMALL, Corridor, Dial, Mirror

import gnpkit
from gnpkit.engine.runner import Runner
from gnpkit.policy.file import parse_policy, policy_text
from gnpkit.published.evolution import Evolution
from gnpkit.published.repertoire import Repertoire
from gnpkit.training.presets import PRESETS
from gnpkit.training.settings import settings_from
from gnpkit.worlds.resolve import open_world

METHODS = [name for name in PRESETS if name != "auto"]
TILES = {"population": 20, "generations": 6, "test_episodes": 20}


def small(method, **settings):
    if method == "sarsa":
        return {"method": method, "workers": 1, "generations": 200, "test_episodes": 64, "alpha": 0.1}
    tree = {"tree_depth": 2} if method == "gp" else {}
    return SMALL | tree | {"method": method, "generations": 20, "test_episodes": 64} | settings


@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_a_tiny_task_and_its_file_acts_the_same(method):
    result = gnpkit.train(Mirror, **small(method, training_worlds=16, nodes_per_function=3, alpha=0.05))
    assert result.mean >= 0.85  # chance gets 0.5
    loaded = parse_policy(policy_text(result.policy), "policy.json")
    assert gnpkit.evaluate(loaded, Mirror, 64, workers=1).mean == result.mean
    assert str(loaded) == str(result.policy)


def test_order_two_solves_an_aliased_corridor_that_order_one_cannot():
    settings = small("gnp-mra", matching="complete", training_worlds=2, generations=30)
    first, second = (gnpkit.train(Corridor, order=order, **settings) for order in (1, 2))
    assert first.log[-1]["best"] == 1  # the graph remembers the sign
    assert (first.mean, second.mean) == (0.5, 1)


@pytest.mark.parametrize("method", ["gnp-ra", "gnp-mra"])
def test_negative_rewards_change_no_decision_for_the_worse(method):
    result = gnpkit.train(lambda: Mirror(offset=-5), **small(method, training_worlds=16, order=1))
    assert max(rule.strength for rule in result.policy.program.rules) < 0
    assert result.mean + 20 >= 0.95


@pytest.mark.parametrize("method", ["gnp", "gnp-start", "gp"])
def test_thresholds_and_the_values_of_actions_are_learned(method):
    result = gnpkit.train(Dial, **small(method, training_worlds=8, generations=60, tree_depth=method == "gp"))
    assert result.mean > -0.2  # the values that it starts with get -0.4 at best


@pytest.mark.parametrize("method", METHODS)
def test_each_method_runs_on_real_values(method):
    result = gnpkit.train(Dial, **small(method) | {"generations": 3})
    action = parse_policy(policy_text(result.policy), "policy.json").agent().act(np.array([100.0, 7.0]))
    assert Dial.action_space.contains(action)


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "gnp-mra"},
        {"method": "gp"},
        {"method": "gnp-rap", "credit": True, "order": 3, "temperature": 2, "sub_graphs": 3},
        {"method": "dgnp", "start_rate": "evolved", "fresh_worlds": True},
    ],
)
def test_the_number_of_workers_changes_nothing(settings):
    one, three = (gnpkit.train("tileworld", workers=count, **TILES, **settings) for count in (1, 3))
    assert policy_text(one.policy) == policy_text(three.policy)


@pytest.mark.parametrize("settings", [{"method": "gnp-mra"}, {"method": "gp"}, {"method": "gnp-start"}])
def test_inherited_scores_are_exact(settings, monkeypatch):
    quick = gnpkit.train("tileworld", workers=1, **TILES, **settings)
    monkeypatch.setattr(Evolution, "_repeats", False)
    thorough = gnpkit.train("tileworld", workers=1, **TILES, **settings)
    assert [row["mean"] for row in quick.log] == [row["mean"] for row in thorough.log]
    assert policy_text(quick.policy) == policy_text(thorough.policy)
    assert quick.steps < 0.9 * thorough.steps


@pytest.mark.parametrize("name", ["tileworld", "tileworld-dynamic"])
def test_skipping_repeated_steps_changes_no_score_and_no_mark(name):
    world, controllers = open_world(name), []

    def keep(generation):
        state = generation.state
        controllers.append(state.population.controller(Repertoire(state.sensors, world.interface), options))

    options = settings_from({"method": "gnp"}).options
    gnpkit.train(world, method="gnp", population=60, generations=5, test_episodes=1, workers=1, callback=keep)
    players, seeds = np.arange(600) // 10, np.arange(600)
    with Runner(world, 1) as runner:
        quick, whole = (
            runner.play(controllers[-1], seeds, players, record=record) for record in (False, True)
        )
    assert np.array_equal(quick.scores, whole.scores) and np.array_equal(quick.marks, whole.marks)
    assert quick.steps.sum() < 0.8 * whole.steps.sum()


def test_the_best_graph_of_any_generation_is_the_result():
    policies = []
    result = gnpkit.train(
        "tileworld",
        **TILES | {"method": "gnp", "elites": 0, "mutation_rate": 1.0, "generations": 12, "workers": 1},
        tournament=1,
        callback=lambda generation: policies.append(generation.policy()),
    )
    scores = [row["best"] for row in result.log]
    assert scores[-1] < max(scores)
    assert result.policy.program == policies[max(range(12), key=lambda n: (scores[n], n))].program


def test_deterministic_freezes_a_learning_graph():
    policy = gnpkit.train(Mirror, **small("gnp-sarsa", generations=2, deterministic=True)).policy
    assert not policy.samples and not policy.program.learns


def test_updating_adds_rules_and_never_weakens_one():
    origin = gnpkit.train("tileworld", method="gnp-ura", order=2, workers=1, **TILES).policy
    seen, changed = [], {"swap_turns": True}
    gnpkit.adapt(
        origin, world_settings=changed, generations=30, test_episodes=1, workers=1, callback=seen.append
    )
    updated = seen[-1].policy()
    before, after = ({(frozenset(c), a): s for c, a, s in one.program.rules} for one in (origin, updated))
    assert len(after) > len(before) and all(after[rule] >= before[rule] for rule in before)
    assert updated.source_graph.q_values != origin.source_graph.q_values
    assert replace(updated.source_graph, q_values=()) == replace(origin.source_graph, q_values=())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"elites": 300}, "no room for offspring"),
        ({"mutation_rate": 1.5}, "mutation_rate"),
        ({"start_rate": "fast"}, "plain or evolved"),
        ({"pruning": "delete"}, "needs rules"),
        ({"matching": "partly"}, "one of average, partial"),
        ({"tree_depth": 3, "credit": True}, "a tree has no"),
        ({"tree_depth": 8}, "lower tree_depth"),
        ({"sub_graphs": 40}, "too few"),
        ({"nodes_per_function": 5000}, "lower nodes_per_function"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(gnpkit.InputError, match=message):
        gnpkit.train("tileworld", method="gnp", workers=1, **settings)
