"""Turning accumulated rules into a pool that acts, and back."""

from dataclasses import replace
from typing import Any

import numpy as np

from gnpkit.arrays import Array, Ints
from gnpkit.engine.controller import Controller
from gnpkit.engine.jit import kernel
from gnpkit.errors import InputError
from gnpkit.judgments import SWITCH, Judgment, Test
from gnpkit.published.ledger import ANY, Ledger, ledger_of
from gnpkit.published.options import EvolutionOptions
from gnpkit.published.repertoire import Repertoire
from gnpkit.rules.matching import RuleArrays, bulk_controller
from gnpkit.rules.own_matching import with_own_matching
from gnpkit.rules.pool import Pool, Rule


def _strongest(ledger: Ledger, most: int) -> Ledger:
    return ledger[np.argsort(-ledger.strengths, kind="stable")[:most]]


@kernel
def _list_parts(rules: Array, conclusion: int, results: int, owners: Ints, codes: Ints) -> int:
    """Each part's rule, and its place and result as one code. The present action is no part."""
    count = 0
    for rule in range(len(rules)):
        for place in range(rules.shape[1]):
            owners[count], codes[count] = rule, place * results + rules[rule, place]
            count += (rules[rule, place] != ANY) & (place != conclusion)
    return count


def _arrays(ledger: Ledger, repertoire: Repertoire) -> RuleArrays:
    asked = [*repertoire.judgments, Judgment(SWITCH, (len(repertoire.interface.features),))]
    results, most = int(ledger.rules.max(initial=0)) + 1, np.count_nonzero(ledger.rules != ANY)
    owners, codes = np.empty((2, most + 1), np.int64)
    cells = np.ascontiguousarray(ledger.rules).reshape(len(ledger), ledger.rules.shape[1] * len(asked))
    count = _list_parts(cells, len(asked) - 1, results, owners, codes)
    owners, codes = owners[:count], codes[:count]
    used = np.bincount(codes) > 0
    lags, judgments, values = np.unravel_index(np.flatnonzero(used), (*ledger.rules.shape[1:], results))
    triples = zip(lags.tolist(), judgments.tolist(), values.tolist(), strict=True)
    tests = [Test(lag, asked[judgment], (value,)) for lag, judgment, value in triples]
    actions = ledger.rules[:, 0, -1].astype(np.int64)
    return RuleArrays(tests, owners, (np.cumsum(used) - 1)[codes], actions, ledger.strengths)


def _manner(options: EvolutionOptions) -> Pool:
    matching: Any = "partial" if callable(options.matching) else options.matching
    return Pool((), matching, threshold_spread=options.threshold_spread)


def pool_of(ledger: Ledger, repertoire: Repertoire, options: EvolutionOptions) -> Pool:
    arrays = _arrays(_strongest(ledger, options.max_rules), repertoire)
    tests = tuple([arrays.tests[part] for part in arrays.parts.tolist()])
    bounds = np.searchsorted(arrays.owners, np.arange(len(arrays.actions) + 1)).tolist()
    rows = zip(bounds, bounds[1:], arrays.actions.tolist(), arrays.strengths.tolist(), strict=False)
    rules = tuple(Rule(tests[first:end], action, strength) for first, end, action, strength in rows)
    return replace(_manner(options), rules=rules)


def pool_controller(ledger: Ledger, repertoire: Repertoire, options: EvolutionOptions) -> Controller:
    """Acts as `pool_of` does, and is much quicker to make."""
    acting = ledger if len(ledger) <= options.max_rules else _strongest(ledger, options.max_rules)
    controller = bulk_controller(_arrays(acting, repertoire), _manner(options), repertoire.interface)
    return with_own_matching(controller, options.matching) if callable(options.matching) else controller


def ledger_from(pool: Pool, order: int, repertoire: Repertoire) -> Ledger:
    """The inverse of `pool_of`."""
    places = {judgment: place for place, judgment in enumerate(repertoire.judgments)}
    rules: Array = np.full((pool.size, order, len(places) + 1), ANY, np.int16)
    for number, rule in enumerate(pool.rules):
        rules[number, 0, -1] = rule.action
        for lag, judgment, results in rule.condition:
            if len(results) != 1:
                raise InputError("this pool was not accumulated from a graph: a test accepts several results")
            rules[number, lag, places.get(judgment, -1)] = results[0]
    return ledger_of(rules, np.array([rule.strength for rule in pool.rules], np.float64))
