"""The thesis's ways to act from a pool, worked by hand."""

from types import SimpleNamespace

import numpy as np
import pytest
from random_policies import policy_of

from gnpkit.engine.frame import ACTION, OBSERVATION
from gnpkit.engine.runner import Runner
from gnpkit.judgments import ABOVE, SWITCH, Judgment
from gnpkit.judgments import Test as Check
from gnpkit.rules.matching import UNIT
from gnpkit.rules.own_matching import degrees_in
from gnpkit.rules.pool import Pool, Rule
from gnpkit.worlds.tileworld.world import TileWorld

SEEN, STAY, DID = np.zeros(8, int), 3, 8


def check(feature, value, lag=0):
    return Check(lag, Judgment(SWITCH, (feature,)), (value,))


def rule(action, strength, holding, failing=0):
    """So many of its judgments agree with SEEN, and so many do not."""
    tests = [check(feature, int(feature >= holding)) for feature in range(holding + failing)]
    return Rule(tuple(tests), action, strength)


def decided(rules, matching, steps=1, spread=0.1):
    """The action, and the workings in the units of the strengths."""
    pool = Pool(tuple(rules), matching, threshold_spread=spread)
    agent = policy_of(pool).agent()
    action = [agent.act(SEEN) for _ in range(steps)][-1]
    scores, thresholds = agent.scene.scratch[:8].reshape(2, 4) / UNIT
    degrees = degrees_in(agent.policy.controller.tables, agent.scene) / UNIT
    found = SimpleNamespace(thresholds=thresholds, degrees=degrees)
    return action, scores / UNIT * max(rule.strength for rule in rules), found


def near(values):
    return pytest.approx(values, rel=1e-3, abs=1e-3)


def test_average_strength_is_over_the_rules_that_match():
    rules = [rule(0, 10, 1), rule(0, 30, 2), rule(0, 100, 1, 1), rule(1, 25, 1), rule(2, 4, 0)]
    action, scores, _ = decided(rules, "average")
    assert action == 1 and scores == near([20, 25, 4, 0])


def test_ties_go_to_the_lowest_action_and_no_match_idles():
    assert decided([rule(2, 5, 1), rule(1, 5, 2)], "average")[0] == 1
    assert decided([rule(0, 5, 1, 1)], "average")[0] == decided([rule(0, 5, 0, 1)], "partial")[0] == STAY


@pytest.mark.parametrize(
    ("matching", "degrees"),
    [
        ("partial", [1, 3 / 4, 2 / 3, 0]),
        ("complete", [1, 0, 0, 0]),
        ("complete-past", [1, 1 / 2, 0, 0]),
    ],
)
def test_matching_degrees_count_judgments_and_past_actions(matching, degrees):
    past = (check(0, 0, lag=1), check(DID, STAY, lag=1))
    conditions = [
        (check(5, 0), *past),
        (check(5, 0), check(6, 1), *past),
        (check(5, 0), past[0], check(DID, 1, lag=1)),
        (),
    ]
    found = decided([Rule(condition, STAY, 1) for condition in conditions], matching, steps=2)[2]
    assert found.degrees == near(degrees)


@pytest.mark.parametrize(
    ("spread", "threshold", "score"), [(0.1, 0.5 + 0.1 * 0.3536, (10 + 0.75 * 40) / 2), (1, 0.8536, 10)]
)
def test_the_threshold_is_the_mean_plus_lambda_deviations(spread, threshold, score):
    # The degrees 1, 3/4, 1/2, 1/4 and 0 have the mean 1/2 and the deviation sqrt(1/8).
    rules = [rule(0, strength, 4 - n, n) for n, strength in enumerate([10, 40, 80, 80, 80])]
    _, scores, found = decided(rules, "partial", spread=spread)
    assert [found.thresholds[0], scores[0]] == near([threshold, score])


def test_with_no_rule_above_the_threshold_the_best_matching_count():
    assert decided([rule(0, 10, 1, 1), rule(0, 30, 2, 2)], "partial")[1][0] == near(10)


def test_the_weighted_variant_takes_the_threshold_over_the_products():
    # The products 10, 30, 40, 20 and 0 have the mean 20 and the deviation sqrt(200).
    rules = [rule(0, strength, 4 - n, n) for n, strength in enumerate([10, 40, 80, 80, 80])]
    _, scores, found = decided(rules, "weighted")
    assert [found.thresholds[0] * 80, scores[0]] == near([21.414, 35])


def test_with_negative_strengths_a_better_match_still_counts_for_a_rule():
    assert decided([rule(0, -10, 1, 1), rule(1, -10, 2), rule(2, -50, 2)], "partial")[0] == 1


def test_the_memo_of_episodes_changes_no_action():
    random = np.random.default_rng(0)
    rules = [
        Rule(
            tuple(check(int(f), int(random.integers(4)), n % 3) for f in range(n % 5, 8, 2)), n % 3, 5 + n % 2
        )
        for n in range(300)
    ]
    policy = policy_of(Pool(tuple(rules), "partial"))
    with Runner(TileWorld(options={"agents": 1, "steps": 3000}), 1) as runner:
        frames = runner.play(policy.controller, np.array([3]), record=True).trace.frames
    agent = policy.agent()
    actions = [agent.act(frame[OBSERVATION : OBSERVATION + 8].astype(int)) for frame in frames]
    assert actions == frames[:, ACTION].tolist() and len(set(actions)) > 1


def test_tests_of_one_feature_that_hold_together_both_count():
    either = Check(0, Judgment(SWITCH, (0,)), (0, 1))
    conditions = [(check(0, 0), either), (check(0, 1), check(0, 2), either), (check(0, 2), check(1, 0))]
    found = decided([Rule(condition, 0, 1) for condition in conditions], "partial")[2]
    assert found.degrees == near([1, 1 / 3, 1 / 2])


def test_a_pool_with_hundreds_of_distinct_tests():
    def above(feature, threshold):
        return Check(0, Judgment(ABOVE, (feature,), threshold=threshold), (1,))

    condition = tuple(above(0, threshold) for threshold in range(-200, 100))
    assert decided([Rule(condition, 0, 1)], "partial")[2].degrees == near([2 / 3])
    rules = [Rule(condition, 0, 1), Rule(condition[:200], 0, 1)]
    assert decided(rules, "complete")[2].degrees == near([0, 1])
