import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from random_policies import (
    MIXED,
    TILES,
    actions_of,
    policy_of,
    random_masks,
    random_observations,
    random_pool,
    random_table,
)

from gnpkit.policy.parsing import Parser
from gnpkit.rules.pool import Pool, Rule


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.sampled_from(["sum", "sampled", "average", "partial", "table"]))
def test_simplifying_never_changes_an_action(seed, kind):
    random, interface = np.random.default_rng(seed), TILES if seed % 3 == 0 else MIXED
    if kind == "table":
        program = random_table(random, interface)
    else:
        program = random_pool(random, interface, 60, 2, kind == "sampled", kind.replace("sampled", "sum"))
    policy = policy_of(program, interface)
    simple = policy.simplified()
    observations, masks = random_observations(random, interface, 150), random_masks(random, interface, 150)
    assert actions_of(simple, observations, masks) == actions_of(policy, observations, masks)
    assert simple.size <= policy.size and simple.simplified() == simple


def test_duplicates_add_up_and_impossible_or_cancelling_rules_go():
    def pool(*rules):
        return Pool(tuple(Rule(Parser(MIXED).condition(text), *rest) for text, *rest in rules))

    before = pool(
        ("angle > 1 and gear is low", 0, 0.1),
        ("angle > 1 and angle < 0", 1, 5.0),
        ("gear is not mid or high and angle > 1 and angle > 0", 0, 0.2),
        ("always", 2, 1.0),
        ("gear is anything", 2, -1.0),
        ("1 step ago gear was anything", 2, 1.0),
    )
    after = pool(("angle > 1 and gear is low", 0, 0.3), ("1 step ago gear was anything", 2, 1.0))
    assert policy_of(before, MIXED).simplified().program == after
