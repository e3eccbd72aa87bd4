import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_policies import (
    AWKWARD,
    MIXED,
    TILES,
    actions_of,
    policy_of,
    random_condition,
    random_graph,
    random_observations,
    random_pool,
)

from gnpkit import InputError
from gnpkit.engine.controller import Guard
from gnpkit.policy.guards import parse_guards
from gnpkit.policy.parsing import Parser
from gnpkit.policy.words import Words
from gnpkit.regions import region_of
from gnpkit.worlds.interface import Space


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.sampled_from([TILES, MIXED, AWKWARD]), st.booleans())
def test_printed_words_read_back_with_the_same_meaning(seed, interface, merged):
    random = np.random.default_rng(seed)
    condition = random_condition(random, interface, order=3, longest=6)
    read = Parser(interface).condition(Words(interface).condition(condition, merged))
    before, after = region_of(condition, interface), region_of(read, interface)
    assert before == after or not (all(before.values()) or all(after.values()))
    assert merged or len(read) == len(condition)


@pytest.mark.parametrize(
    ("interface", "typed", "shown"),
    [
        (TILES, "never forward when ahead is hole", None),
        (TILES, "never forward or stay when ahead is (tile or hole) and left is not floor", None),
        (TILES, "always turn_left when ahead is obstacle, and 1 step ago I did not turn_right", None),
        (TILES, " Never do stay  IF ahead is tile or hole ", "never stay when ahead is tile or hole"),
        (
            TILES,
            "never stay when 1 step ago I did stay and left is hole",
            "never stay when left is hole, and 1 step ago I did stay",
        ),
        (MIXED, "never left when speed>=-1e-3 and speed<2", "never left when -0.001 <= speed < 2"),
        (MIXED, "never left when angle - 0.25*speed > 1.5 and cell is not 7", None),
        (MIXED, "never left when -angle > 2", "never left when angle < -2"),
        (MIXED, "never coast", None),
    ],
)
def test_a_guard_is_shown_as_it_was_meant(interface, typed, shown):
    (guard,) = parse_guards([typed], interface)
    assert Words(interface).guard(guard) == (shown or typed)


@pytest.mark.parametrize(
    ("interface", "text", "message"),
    [
        (TILES, "never froward when ahead is hole", "did you mean 'forward'"),
        (TILES, "never forward when ahaed is hole", "did you mean 'ahead'"),
        (TILES, "never forward when ahead is holes", "did you mean 'hole'"),
        (TILES, "forward when ahead is hole", "expected 'never' or 'always'"),
        (TILES, "never forward when", "expected the feature"),
        (TILES, "never forward when ahead = 3", "write 'is'"),
        (TILES, "never forward when I did stay", "say when"),
        (TILES, "never forward when 9 steps ago I did stay", "the limit is 7"),
        (TILES, "never forward when ahead is hole and ahead is tile", "can never hold"),
        (MIXED, "never left when speed is 3", "is a number"),
        (MIXED, "never left when speed > 1 or angle > 1", "two rules"),
        (MIXED, "never left when 1 step ago speed > 1 and angle > 1", "put 'now'"),
    ],
)
def test_a_bad_guard_is_refused_with_its_cause(interface, text, message):
    with pytest.raises(InputError, match=message):
        parse_guards([text], interface)


@pytest.mark.parametrize(
    ("interface", "texts"),
    [
        (TILES, ["always forward when left is tile", "never forward when ahead is hole"]),
        (MIXED, ["always left when speed >= 1", "always right when speed <= 1"]),
        (
            MIXED,
            [
                "never left when angle + speed > 1",
                "never right when angle < 0",
                "never coast when speed < 1.5",
            ],
        ),
    ],
)
def test_guards_that_forbid_everything_are_refused_with_an_observation(interface, texts):
    with pytest.raises(InputError, match="forbid every action") as refusal:
        parse_guards(texts, interface)
    observation = [
        float(value) for value in re.search(r"observation (\S+):", str(refusal.value))[1].split(",")
    ]
    guards = tuple(Parser(interface).guard(text) for text in texts)
    policy = policy_of(random_pool(np.random.default_rng(0), interface), interface, guards)
    with pytest.raises(InputError, match="leave no action"):
        policy.agent().act(observation)


@pytest.mark.parametrize(
    "texts",
    [
        ["always left when speed > 1", "always right when speed <= 1"],
        ["never left when angle + speed > 1", "never right when angle <= 0", "never coast when speed <= 1"],
    ],
)
def test_guards_that_cannot_meet_are_accepted(texts):
    assert len(parse_guards(texts, MIXED)) == len(texts)


def test_inherited_guards_count():
    with pytest.raises(InputError, match="at every step"):
        parse_guards(["never left"], MIXED, (Guard((), (1, 2)),))


def test_a_box_action_is_refused():
    role = replace(MIXED.roles[0], action=Space("box", (1,), "float32", (-2.0,), (2.0,)))
    with pytest.raises(InputError, match="need discrete actions"):
        parse_guards(["never torque > 1 when speed > 1"], replace(MIXED, roles=(role,)))


@pytest.mark.parametrize("make", [random_graph, random_pool])
def test_a_policy_obeys_its_guard(make):
    random = np.random.default_rng(5)
    free, observations = policy_of(make(random, TILES)), random_observations(random, TILES, 500)
    at_hole = observations[:, 0] == 3
    usual = np.bincount(np.array(actions_of(free, observations))[at_hole]).argmax()
    guarded = free.guarded([f"never {TILES.actions[usual]} when ahead is hole"])
    assert usual not in np.array(actions_of(guarded, observations))[at_hole]
