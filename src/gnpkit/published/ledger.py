"""Accumulating rules: taking them from episodes, keeping their strengths, and pruning them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.frame import ACTING, AGENT, NOTES_END, STATUS
from gnpkit.engine.jit import kernel
from gnpkit.engine.results import Trace
from gnpkit.errors import InputError
from gnpkit.graph.genome import MAX_BRANCHES
from gnpkit.published.repertoire import Repertoire
from gnpkit.training.checkpoint import StoredArray

ANY = -1
RANK_SHARE = 0.2

Pruning = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Ledger:
    """Distinct rules of one order. A rule's step holds each judgment's result or ANY, then the action."""

    keys: StoredArray  # 64-bit hashes of the rules, ascending
    rules: StoredArray  # int16 [rule, lag, judgment]
    strengths: StoredArray

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, rows: Array) -> "Ledger":
        return Ledger(self.keys[rows], self.rules[rows], self.strengths[rows])

    def find(self, keys: Array) -> tuple[Ints, Array]:
        """Where each key stands or would stand, and whether it does."""
        places = np.searchsorted(self.keys, keys)
        return places, self.keys.take(places, mode="clip") == keys if len(self) else np.zeros(len(keys), bool)

    def merged(self, other: "Ledger") -> "Ledger":
        """New rules are added, and a known one keeps the higher strength."""
        places, known = self.find(other.keys)
        strengths = self.strengths.copy()
        strengths[places[known]] = np.maximum(strengths[places[known]], other.strengths[known])
        if known.all():
            return Ledger(self.keys, self.rules, strengths)
        new, places = other[~known], places[~known]
        whole = np.dtype((np.void, new.rules[0].nbytes))  # a rule moves as one item, which is far quicker
        rules = [part.reshape(-1, new.rules[0].size).view(whole).ravel() for part in (self.rules, new.rules)]
        return Ledger(
            np.insert(self.keys, places, new.keys),
            np.insert(rules[0], places, rules[1]).view(np.int16).reshape(-1, *new.rules.shape[1:]),
            np.insert(strengths, places, new.strengths),
        )


def ledger_of(rules: Array, strengths: Floats) -> Ledger:
    """Of equal rules, the first stays."""
    factors = _factors(rules.shape[1], rules.shape[2])
    keys, first = np.unique((rules.astype(np.uint64) * factors).sum(axis=(1, 2)), return_index=True)
    return Ledger(keys, rules[first], strengths[first])


def empty_ledger(order: int, repertoire: Repertoire) -> Ledger:
    return ledger_of(np.zeros((0, order, len(repertoire.judgments) + 1), np.int16), np.zeros(0))


@cache
def _factors(order: int, width: int) -> Array:
    """The hash is linear: each step's own sum, times a factor for its lag."""
    drawn = np.random.SeedSequence(0).generate_state(width + order, np.uint64) | np.uint64(1)
    return np.outer([np.uint64(1), *drawn[width + 1 :]], drawn[:width])


class Harvest(NamedTuple):
    """The first-order rules of some episodes, in the order in which they were made."""

    steps: Array  # [rule, judgment], as in `Ledger.rules`
    previous: Ints  # the same agent's rule before it in its episode, or -1
    episodes: Ints

    def ledger(self, order: int, fitness: Floats, mu: float) -> Ledger:
        """`fitness` is that of each episode's player, and must not rise from one episode to the next."""
        chains = [np.arange(len(self.steps))]
        for _ in range(order - 1):
            continues = self.previous[chains[-1]] >= 0
            chains = [chain[continues] for chain in chains]
            chains.append(self.previous[chains[-1]])
        factors = _factors(order, self.steps.shape[1])
        keys = np.zeros(len(chains[0]), np.uint64)
        for chain, factor in zip(chains, factors, strict=True):
            _add_hashes(self.steps, chain, factor, keys)
        ascending = np.argsort(keys)
        keys, counts = np.unique(keys[ascending], return_counts=True)
        first = np.minimum.reduceat(ascending, np.cumsum(counts) - counts)
        rules = np.stack([self.steps[chain[first]] for chain in chains], axis=1)
        return Ledger(keys, rules, fitness[self.episodes[chains[0][first]]] + mu * counts)


@kernel
def _add_hashes(steps: Array, chain: Ints, factors: Array, keys: Array) -> None:
    for rule in range(len(chain)):
        for place in range(len(factors)):
            keys[rule] += np.uint64(np.int64(steps[chain[rule], place])) * factors[place]


def harvest(trace: Trace, functions: Array, repertoire: Repertoire, agents: int, later: bool) -> Harvest:
    """`functions` [episode, node, choice] are those of each episode's graph. Of two readings of one
    sensor, the `later` stands or else the earlier."""
    turns, width = len(trace.frames), len(repertoire.judgments) + 1
    found = Harvest(np.empty((turns, width), np.int16), np.empty(turns, np.int64), np.empty(turns, np.int64))
    pending = np.empty((agents, width), np.int64)
    flat = np.ascontiguousarray(functions.reshape(len(functions), functions.shape[1] * functions.shape[2]))
    count = _extract(trace.frames, trace.notes, trace.ends, flat, repertoire.skip, later, pending, found)
    return Harvest(*(array[:count] for array in found))


@kernel
def _extract(
    frames: Floats,
    notes: Array,
    ends: Ints,
    functions: Array,
    skip: int,
    later: bool,
    pending: Ints,  # for each agent, the results since its last action, then its last rule
    found: Harvest,
) -> int:
    judgments, count = pending.shape[1] - 1, 0
    for episode in range(len(ends)):
        for agent in range(len(pending)):
            for place in range(judgments + 1):
                pending[agent, place] = ANY
        for turn in range(ends[episode - 1] if episode else 0, ends[episode]):
            agent = int(frames[turn, AGENT])
            if frames[turn, STATUS] != ACTING:
                continue
            for note in range(int(frames[turn - 1, NOTES_END]) if turn else 0, int(frames[turn, NOTES_END])):
                function, result = functions[episode, notes[note] // MAX_BRANCHES], notes[note] % MAX_BRANCHES
                if function < judgments:
                    if later or pending[agent, function] == ANY:
                        pending[agent, function] = result
                elif function < skip and result == 0:
                    for place in range(judgments):
                        found.steps[count, place], pending[agent, place] = pending[agent, place], ANY
                    found.steps[count, judgments], found.episodes[count] = function - judgments, episode
                    found.previous[count], pending[agent, judgments] = pending[agent, judgments], count
                    count += 1
    return count


def _rank(good: Floats, bad: Floats) -> Floats:
    strengths = good.copy()
    strengths[np.argsort(-good, kind="stable")[round(RANK_SHARE * len(good)) :]] = np.nan
    return strengths


# From the strengths of the rules that are in both pools to their new strengths; NaN removes a rule.
PRUNINGS: dict[str, Pruning] = {
    "delete": lambda good, bad: np.full(len(good), np.nan),
    "subtract": lambda good, bad: good - bad,
    "average": lambda good, bad: (good + bad) / 2,
    "rank": _rank,
}


def pruned(good: Ledger, bad: Ledger, pruning: str | Pruning) -> Ledger:
    places, overlap = bad.find(good.keys)
    prune = pruning if callable(pruning) else PRUNINGS[pruning]
    new = np.asarray(prune(good.strengths[overlap], bad.strengths[places[overlap]]), np.float64)
    if new.shape != (overlap.sum(),) or np.isinf(new).any():
        raise InputError("the pruning function must return a finite strength, or NaN, for each rule")
    strengths = good.strengths.copy()
    strengths[overlap] = new
    return Ledger(good.keys, good.rules, strengths)[~np.isnan(strengths)]
