"""Checking every index in a policy, since compiled code checks none."""

from collections.abc import Iterable
from itertools import chain
from math import isfinite

import numpy as np

from gnpkit import limits
from gnpkit.baselines.table import Table
from gnpkit.errors import InputError
from gnpkit.graph.genome import MAX_BRANCHES, Graph
from gnpkit.judgments import ABOVE, EQUALS, MAX_TERMS, SWITCH, Condition, Judgment, Test
from gnpkit.policy.policy import Policy, Program
from gnpkit.rules.pool import MAX_STRENGTH, Pool
from gnpkit.worlds.interface import Interface, Space

MOST_CHOICES = 16
LONGEST_STEP = 1000


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise InputError(problem)


def check_policy(policy: Policy) -> None:
    check_interface(policy.interface)
    check_program(policy.program, policy.interface)
    if policy.source_graph is not None:
        check_program(policy.source_graph, policy.interface)
    check_conditions((guard.condition for guard in policy.guards), policy.interface)
    _check_actions((action for guard in policy.guards for action in guard.forbidden), policy.interface)


def check_interface(interface: Interface) -> None:
    features, actions = len(interface.features), len(interface.actions)
    _require(1 <= features <= limits.FEATURES, f"it has {features} features; the limit is {limits.FEATURES}")
    _require(1 <= actions <= limits.ACTIONS, f"it has {actions} actions; the limit is {limits.ACTIONS}")
    _require(
        interface.categories.max() <= limits.CATEGORIES, f"a feature has over {limits.CATEGORIES} values"
    )
    widths = {len(row) for row in interface.action_values}
    _require(
        len(interface.action_values) == actions and len(widths) == 1, "the actions' values do not fit them"
    )
    _require(np.isfinite(interface.action_values).all(), "an action's value is not finite")
    _require(interface.idle_action in (None, *range(actions)), "the idle action is not one of the actions")
    _require(interface.roles, "it has no agents")
    for role in interface.roles:
        _check_space(role.observation, bounded=False)
        _check_space(role.action, bounded=True)
        fits = 0 <= role.first_feature <= features - role.observation.size
        _require(fits, "the observation space does not fit the features")
        fits = role.actions > 0 and 0 <= role.first_action <= actions - role.actions
        _require(
            fits and 0 < role.action.size <= min(widths) and not role.action.parts,
            "the action space does not fit",
        )


def _check_space(space: Space, bounded: bool) -> None:
    _require(
        all(side >= 0 for side in space.shape) and len(space.shape) < 32, "a space has an impossible shape"
    )
    numeric = {np.dtype(code).name for code in np.typecodes["AllInteger"] + np.typecodes["Float"] + "?"}
    _require(space.dtype in numeric, f"a space has the unknown type {space.dtype!r}")
    _require(len(space.keys) in (0, len(space.parts)), "a space's keys do not fit its parts")
    if space.kind in ("discrete", "multidiscrete", "multibinary", "box") and (bounded or space.low):
        _require(len(space.low) == len(space.high) == space.size, "a space's bounds do not fit its shape")
    for part in space.parts:
        _check_space(part, bounded)


def check_program(program: Program, interface: Interface) -> None:
    if isinstance(program, Graph):
        _check_graph(program, interface)
    elif isinstance(program, Pool):
        check_conditions((rule.condition for rule in program.rules), interface)
        _check_actions((rule.action for rule in program.rules), interface)
        limit = MAX_STRENGTH if program.matching == "sum" else 1e300
        _require(
            all(abs(rule.strength) <= limit for rule in program.rules), f"a strength is beyond ±{limit:g}"
        )
        _require(program.matching == "sum" or not program.samples, "only a pool that sums can sample")
        _require(0 <= program.threshold_spread <= 100, "the threshold's spread is not from 0 to 100")
    else:
        _check_table(program, interface)


def _check_actions(actions: Iterable[int], interface: Interface) -> None:
    for action in set(actions):
        _require(0 <= action < len(interface.actions), f"there is no action {action}")


def _check_judgment(judgment: Judgment, interface: Interface, lag: int = 0) -> None:
    form, features, weights, threshold = judgment
    known = interface.remembered if lag else interface.features
    _require(form in (SWITCH, ABOVE, EQUALS), f"there is no form of judgment {form}")
    fits = 1 <= len(features) == len(weights) <= MAX_TERMS and (form == ABOVE or weights == (1.0,))
    _require(fits, "a judgment's weights do not fit its features")
    for feature in features:
        _require(0 <= feature < len(known), f"there is no feature {feature}")
    _require(all(map(isfinite, (*weights, threshold))), "a judgment has a number that is not finite")
    _require(form != SWITCH or known[features[0]].values, f"{known[features[0]].name!r} is not a category")


def distinct_tests(conditions: Iterable[Condition]) -> list[Test]:
    """Each object once, in order. Rules share their tests, and identity is far quicker than a hash."""
    tests = list(chain.from_iterable(conditions))
    return list(dict(zip(map(id, tests), tests, strict=True)).values())


def check_conditions(conditions: Iterable[Condition], interface: Interface) -> None:
    for lag, judgment, results in dict.fromkeys(distinct_tests(conditions)):
        _require(0 <= lag < limits.ORDER, f"a test looks {lag} steps back; the limit is {limits.ORDER - 1}")
        _check_judgment(judgment, interface, lag)
        fits = results and min(results) >= 0 and max(results) < interface.result_count(judgment)
        _require(fits, "a test asks for a result that its judgment cannot give")


def _check_graph(graph: Graph, interface: Interface) -> None:
    nodes = len(graph.nodes)
    _require(1 <= nodes <= limits.GRAPH_NODES, f"it has {nodes} nodes; the limit is {limits.GRAPH_NODES}")
    _require(0 <= graph.start < nodes, f"the start leads to node {graph.start}, and there are {nodes}")
    count = len(graph.nodes[0])
    _require(
        1 <= count <= MOST_CHOICES and all(len(node) == count for node in graph.nodes),
        "its nodes' choices differ",
    )
    for number, node in enumerate(graph.nodes):
        for links, judgment, action in node:
            if judgment is not None:
                _check_judgment(judgment, interface)
            if action is not None:
                _require(judgment is None, f"node {number} both judges and acts")
                _check_actions([action], interface)
            branches = 1 if judgment is None else interface.result_count(judgment)
            _require(len(links) == branches <= MAX_BRANCHES, f"node {number} has the wrong number of links")
            _require(all(0 <= link < nodes for link in links), f"node {number} links outside the graph")
    if count > 1 or graph.q_values:
        fits = len(graph.q_values) == nodes and all(len(values) == count for values in graph.q_values)
        _require(fits and np.isfinite(graph.q_values).all(), "the Q values do not fit the nodes")
    judgment_delay, processing, connection = graph.delays
    _require(
        min(judgment_delay, processing, connection + 1) >= 1 and max(graph.delays) <= LONGEST_STEP,
        "bad delays",
    )
    *rates, temperature = graph.learning
    _require(
        all(0 <= rate <= 1 for rate in rates) and 0 <= temperature < 1e300, "a learning rate is out of range"
    )


def _check_table(table: Table, interface: Interface) -> None:
    for judgment in table.judgments:
        _check_judgment(judgment, interface)
    counts = [interface.result_count(judgment) for judgment in table.judgments]
    for results, values in table.rows:
        fits = (
            len(results) == len(counts)
            and len(values) == len(interface.actions)
            and all(map(isfinite, values))
        )
        _require(
            fits and all(0 <= r < n for r, n in zip(results, counts, strict=True)),
            "a row does not fit the table",
        )
