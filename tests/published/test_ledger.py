"""Taking rules from episodes, their strengths and their pruning, worked by hand."""

import numpy as np
import pytest
from random_policies import TILES

from gnpkit.engine.frame import ACTING, AGENT, NOTES_END, OBSERVATION, STATUS, TRUNCATED
from gnpkit.engine.results import Trace
from gnpkit.graph.genome import MAX_BRANCHES
from gnpkit.judgments import SWITCH, Judgment
from gnpkit.published.ledger import ANY, harvest, ledger_of, pruned
from gnpkit.published.options import EvolutionOptions
from gnpkit.published.pools import ledger_from, pool_of
from gnpkit.published.repertoire import Repertoire

REPERTOIRE = Repertoire(((Judgment(SWITCH, (0,)),), (Judgment(SWITCH, (1,)),)), TILES)
AHEAD, BEHIND, FORWARD, LEFT, RIGHT, STAY, SKIP = range(7)  # node `n` has function `n`


def harvested(*episodes, later=True):
    """An episode is a list of turns: the agent, then each node visited, with its result if it has one."""
    frames, notes, ends = [], [], []
    for turns in episodes:
        for agent, *visits in [*turns, (0, STAY)]:
            notes += [
                v[0] * MAX_BRANCHES + v[1] if isinstance(v, tuple) else v * MAX_BRANCHES for v in visits
            ]
            frames.append(np.zeros(OBSERVATION))
            frames[-1][[STATUS, AGENT, NOTES_END]] = ACTING, agent, len(notes)
        frames[-1][STATUS] = TRUNCATED
        ends.append(len(frames))
    trace = Trace(np.array(frames), np.array(notes, np.int32), np.array(ends))
    functions = np.tile(np.arange(7, dtype=np.int32)[:, None], (len(episodes), 1, 1))
    return harvest(trace, functions, REPERTOIRE, 2, later)


def contents(ledger):
    return {
        tuple(map(tuple, rule)): s for rule, s in zip(ledger.rules.tolist(), ledger.strengths, strict=True)
    }


def test_a_rule_is_the_judgments_since_the_agents_last_action():
    turns = [
        (0, (AHEAD, 2), (BEHIND, 1)),  # no action in this step
        (1, LEFT),
        (0, SKIP, (AHEAD, 3), (RIGHT, 1), FORWARD),  # RIGHT was not allowed
        (0, (BEHIND, 4), STAY),
    ]
    assert harvested(turns).steps.tolist() == [[ANY, ANY, 1], [3, 1, 0], [ANY, 4, 3]]
    assert harvested(turns, later=False).steps[1].tolist() == [2, 1, 0]


def test_strength_is_the_best_authors_fitness_plus_mu_times_the_count():
    push, turn = (0, (AHEAD, 2), FORWARD), (0, (AHEAD, 1), LEFT)
    found = harvested([push, push], [push, turn]).ledger(1, np.array([100.0, 40.0]), mu=0.5)
    assert contents(found) == {((2, ANY, 0),): 101.5, ((1, ANY, 1),): 40.5}
    later = harvested([push, turn, (0, STAY)]).ledger(1, np.array([70.0]), mu=0.5)
    assert contents(found.merged(later)) == {
        ((2, ANY, 0),): 101.5,
        ((1, ANY, 1),): 70.5,
        ((ANY, ANY, 3),): 70.5,
    }


def test_rules_of_order_two_cross_neither_agents_nor_episodes():
    found = harvested([(0, (AHEAD, 1), LEFT), (1, STAY), (0, (BEHIND, 2), FORWARD)], [(0, RIGHT)])
    ledger = found.ledger(2, np.array([9.0, 1.0]), mu=0)
    assert contents(ledger) == {((ANY, 2, 0), (1, ANY, 1)): 9}
    assert not len(found.ledger(3, np.array([9.0, 1.0]), mu=0))
    pool = pool_of(ledger, REPERTOIRE, EvolutionOptions())
    tests = [(test.lag, *test.judgment.features, *test.results) for test in pool.rules[0].condition]
    assert tests == [(0, 1, 2), (1, 0, 1), (1, 8, 1)]  # feature 8 is the action taken
    assert np.array_equal(ledger_from(pool, 2, REPERTOIRE).keys, ledger.keys)


@pytest.mark.parametrize(
    ("pruning", "overlap"),
    [
        ("delete", {}),
        ("subtract", {0: 8, 1: 16, 2: 44, 3: 22, 4: -10}),
        ("average", {0: 6, 1: 12, 2: 28, 3: 19, 4: 45}),
        ("rank", {2: 50}),
    ],
)
def test_prunings(pruning, overlap):
    def ledger(strengths):
        rules = np.array([[[ahead, ANY, 0]] for ahead in strengths], np.int16)
        return ledger_of(rules, np.array(list(strengths.values()), float))

    good = ledger({0: 10, 1: 20, 2: 50, 3: 30, 4: 40, ANY: 7})
    bad = ledger({0: 2, 1: 4, 2: 6, 3: 8, 4: 50, 5: 1})
    left = {rule[0][0]: strength for rule, strength in contents(pruned(good, bad, pruning)).items()}
    assert left == overlap | {ANY: 7}
