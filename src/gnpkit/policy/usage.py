"""How much each node, rule or row is used in play."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from gnpkit.arrays import Floats, Ints
from gnpkit.baselines.table import Table
from gnpkit.engine.frame import ACTING, ACTION, STATUS
from gnpkit.engine.results import Trace
from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.graph.genome import MAX_BRANCHES, Graph
from gnpkit.policy.policy import Policy
from gnpkit.rules.matching import pool_tests
from gnpkit.rules.pool import Pool

_MOST_EPISODES = 200
_MOST_RULE_STEPS = 500_000_000


@dataclass(frozen=True)
class Usage:
    """All are shares of the steps played."""

    steps: int
    shares: Floats  # in which each node was visited, each rule held in full, or each row was used
    actions: Floats
    links: dict[tuple[int, int], float] = field(default_factory=dict)


def enough_seeds(
    policy: Policy, runner: Runner, purpose: Purpose, steps: int, most: int, least: int = 3
) -> Ints:
    """Seeds for about this many steps in all, or for fewer if a huge pool makes each step slow."""
    steps = min(steps, _MOST_RULE_STEPS // (policy.size + 1)) if policy.kind == "rules" else steps
    length = runner.play(policy.controller, episode_seeds(purpose, 0, 3)).steps.mean()
    return episode_seeds(purpose, 0, int(np.clip(steps / max(length, 1), least, most)))


def measure_usage(policy: Policy, runner: Runner, seeds: Ints | None = None) -> Usage:
    if seeds is None:
        steps = min(20_000 if runner.world.compiled else 5_000, 20_000_000 // (policy.size + 1))
        seeds = enough_seeds(policy, runner, Purpose.TRAINING, steps, _MOST_EPISODES, 1)
    trace = runner.play(policy.controller, seeds, record=True).trace
    steps, program = max(len(trace.acting), 1), policy.program
    turns = np.repeat(np.arange(len(trace.frames)), np.diff(trace.note_bounds))
    acted = trace.frames[:, STATUS][turns] == ACTING
    turns, notes = turns[acted], trace.notes[acted].astype(np.int64)
    taken = trace.frames[trace.acting, ACTION].astype(int)
    actions = np.bincount(taken, minlength=len(policy.interface.actions)) / steps
    if isinstance(program, Graph):
        count = len(program.nodes)
        visits = np.unique(turns * count + notes // MAX_BRANCHES // len(program.nodes[0])) % count
        links = {link: times / steps for link, times in _link_counts(program, notes).items()}
        return Usage(steps, np.bincount(visits, minlength=count) / steps, actions, links)
    if isinstance(program, Table):
        seen = Counter(map(tuple, notes.reshape(len(trace.acting), len(program.judgments)).tolist()))
        return Usage(steps, np.array([seen[row.results] for row in program.rows]) / steps, actions)
    if program.matching != "sum":
        return Usage(steps, _full_matches(program, trace, turns, notes) / steps, actions)
    held, shares = np.bincount(notes, minlength=program.size) / steps, np.zeros(program.size)
    for note, places in enumerate(policy.explainer.rules_of_note):
        shares[places] = held[note]
    return Usage(steps, shares, actions)


def _link_counts(graph: Graph, notes: Ints) -> Counter[tuple[int, int]]:
    counts: Counter[tuple[int, int]] = Counter()
    for note, times in zip(*(part.tolist() for part in np.unique(notes, return_counts=True)), strict=True):
        node, choice = divmod(note // MAX_BRANCHES, len(graph.nodes[0]))
        links, judgment, _ = graph.nodes[node][choice]
        counts[node, links[note % MAX_BRANCHES if judgment else 0]] += times
    return counts


def _full_matches(pool: Pool, trace: Trace, turns: Ints, notes: Ints) -> Ints:
    tests = pool_tests(pool)
    held = np.zeros((len(tests), len(trace.frames)), bool)
    held[notes, turns] = True
    when = {test: int.from_bytes(np.packbits(row).tobytes()) for test, row in zip(tests, held, strict=True)}
    counts = []
    for rule in pool.rules:
        common = -1
        for test in rule.condition:
            common &= when[test]
        counts.append(common.bit_count() if rule.condition else len(trace.acting))
    return np.array(counts, np.int64)
