"""Random policies of every kind, and observations for them."""

from dataclasses import replace

import numpy as np

from gnpkit.baselines.table import Row, Table
from gnpkit.graph.genome import Choice, Delays, Graph, Learning
from gnpkit.judgments import ABOVE, EQUALS, SWITCH, Judgment
from gnpkit.judgments import Test as Check
from gnpkit.policy.policy import Policy
from gnpkit.rules.pool import Pool, Rule
from gnpkit.worlds.base import WorldReference
from gnpkit.worlds.interface import Feature, Interface, Role, Space, discrete_space
from gnpkit.worlds.tileworld.world import TileWorld

TILES = TileWorld().interface
LEVELS = (-1.0, -0.5, -0.1, 0.0, 0.1, 0.5, 1.0)  # few, so that observations fall exactly on thresholds


def interface_of(features, actions, idle=None):
    role = Role(
        ("agent",),
        Space("box", (len(features),), "float64"),
        discrete_space(len(actions)),
        0,
        0,
        len(actions),
    )
    return Interface(
        tuple(features), tuple(actions), tuple((float(a),) for a in range(len(actions))), (role,), idle
    )


MIXED = interface_of(
    [
        Feature("angle"),
        Feature("speed"),
        Feature("gear", ("low", "mid", "high")),
        Feature("cell", tuple(map(str, range(12)))),
    ],
    ("left", "coast", "right"),
)
AWKWARD = interface_of(
    [
        Feature("</script>"),
        Feature('a"b'),
        Feature("*/", ("=1+1", "and", "x\ny\\")),
        Feature("=1+1", ("??/", "é ü", "{{7*7}}")),
    ],
    ("=cmd|'x'", '"""', "<b>&amp;"),
)


def policy_of(program, interface=TILES, guards=()):
    world = TileWorld().reference if interface is TILES else WorldReference("code", "plant.py:make")
    return Policy(program, interface, world, guards)


def pick(random, items):
    return items[random.integers(len(items))]


def random_judgment(random, interface, lag=0):
    features = interface.remembered if lag else interface.features
    feature = int(random.integers(len(features)))
    count = len(features[feature].values)
    if count:
        if count > 8 or random.random() < 0.2:
            return Judgment(EQUALS, (feature,), threshold=float(random.integers(count)))
        return Judgment(SWITCH, (feature,))
    form = random.random()
    if form < 0.15:
        return Judgment(EQUALS, (feature,), threshold=pick(random, LEVELS))
    if form < 0.7:
        return Judgment(ABOVE, (feature,), (pick(random, (1.0, -1.0)),), pick(random, LEVELS))
    reals = tuple(n for n, one in enumerate(features) if not one.values)[:3]
    return Judgment(
        ABOVE, reals, tuple(pick(random, (1.0, -1.0, 0.3, -0.2)) for _ in reals), pick(random, LEVELS)
    )


def random_graph(random, interface, nodes=12, choices=1, delays=Delays(), learning=Learning(), acting=0.4):
    def choice():
        judgment = None if random.random() < acting else random_judgment(random, interface)
        links = random.integers(nodes, size=interface.result_count(judgment) if judgment else 1).tolist()
        skips = judgment or (choices > 1 and random.random() < 0.2)
        return Choice(tuple(links), judgment, None if skips else int(random.integers(len(interface.actions))))

    all_nodes = tuple(tuple(choice() for _ in range(choices)) for _ in range(nodes))
    q_values = (
        tuple(map(tuple, random.normal(size=(nodes, choices)).round(2).tolist())) if choices > 1 else ()
    )
    return Graph(int(random.integers(nodes)), all_nodes, delays, learning, q_values)


def random_tree(random, interface, depth=3):
    nodes = []

    def grow(left):
        number = len(nodes)
        nodes.append(None)
        if left == 0 or (left < depth and random.random() < 0.3):
            nodes[number] = (Choice((0,), action=int(random.integers(len(interface.actions)))),)
        else:
            judgment = random_judgment(random, interface)
            links = tuple(grow(left - 1) for _ in range(interface.result_count(judgment)))
            nodes[number] = (Choice(links, judgment),)
        return number

    grow(depth)
    return Graph(0, tuple(nodes), Delays(processing=depth + 1), tree=True)


def random_condition(random, interface, order=1, longest=3, single=False):
    tests = []
    for _ in range(random.integers(longest + 1)):
        lag = int(random.integers(order))
        judgment = random_judgment(random, interface, lag)
        count = interface.result_count(judgment)
        size = 1 if single or random.random() < 0.6 else random.integers(1, count + 1)
        tests.append(Check(lag, judgment, tuple(sorted(random.choice(count, size, replace=False).tolist()))))
    return tuple(tests)


def random_pool(random, interface, rules=40, order=3, samples=False, matching="sum"):
    def rule():
        condition = random_condition(random, interface, order, single=matching != "sum")
        return Rule(condition, int(random.integers(len(interface.actions))), round(random.normal(), 2))

    return Pool(tuple(rule() for _ in range(rules)), matching, samples)


def random_table(random, interface, rows=12):
    judgments = tuple(dict.fromkeys(random_judgment(random, interface) for _ in range(3)))
    keys = {tuple(int(random.integers(interface.result_count(j))) for j in judgments) for _ in range(rows)}
    values = random.integers(-2, 3, (len(keys), len(interface.actions))) / 3
    return Table(
        judgments, tuple(Row(key, tuple(row)) for key, row in zip(sorted(keys), values.tolist(), strict=True))
    )


def random_observations(random, interface, count):
    columns = [
        random.integers(len(feature.values), size=count)
        if feature.values
        else np.where(random.random(count) < 0.5, random.choice(LEVELS, count), random.normal(size=count))
        for feature in interface.features
    ]
    return np.stack(columns, axis=1)


def random_masks(random, interface, count):
    masks = random.random((count, len(interface.actions))) < 0.6
    masks[:, 1] = True  # tests' guards never forbid this one
    return masks


def actions_of(policy, observations, masks=None, seed=0):
    agent = policy.agent(seed)
    masks = [None] * len(observations) if masks is None else masks
    return [agent.act(observation, mask) for observation, mask in zip(observations, masks, strict=True)]


def with_program(policy, program):
    return replace(policy, program=program)
