"""What can be measured of a trained variant. docs/reproduction.md lists these for users."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.engine.frame import ACTION
from gnpkit.engine.turn import Scene
from gnpkit.errors import InputError
from gnpkit.experiments.subject import Subject
from gnpkit.published.ledger import ANY
from gnpkit.published.options import EvolutionOptions
from gnpkit.rules.matching import UNIT, MatchingTables
from gnpkit.rules.own_matching import degrees_in, visited
from gnpkit.validation import Options
from gnpkit.worlds.base import World
from gnpkit.worlds.tileworld.world import TileWorld

POINTS = 25  # of a curve


class Measure(NamedTuple):
    label: str
    take: Callable[[Subject], Any]
    needs: str = ""  # one of the keys in `check_measures`


def binned(values: Iterable[float]) -> Floats:
    """The means of POINTS equal stretches; with fewer values, some repeat."""
    numbers = np.fromiter(values, float)
    ends = -(-np.arange(1, POINTS + 1) * len(numbers) // POINTS)
    return np.array(
        [numbers[min(first, end - 1) : end].mean() for first, end in zip([0, *ends], ends, strict=False)]
    )


def _training_curve(subject: Subject) -> Floats:
    return binned(row["best"] for row in subject.log)


def _known_score(subject: Subject) -> float:
    return float(subject.runners.training.play(subject.controller, subject.training_seeds).scores.mean())


def _size(subject: Subject) -> int:
    return (
        subject.policy.size if subject.rules is None else min(len(subject.rules), subject.options.max_rules)
    )


def _overlap(subject: Subject) -> int:
    return int(subject.ledger(worst=True).find(subject.ledger(worst=False).keys)[1].sum())


def _rule_length(subject: Subject) -> float:
    rules = subject.ledger(worst=False).rules
    return float((rules[:, :, :-1] != ANY).sum() / max(len(rules), 1))


def _match_shares(subject: Subject) -> tuple[float, float]:
    """The rules that ever match completely in the test, and those above the threshold in a situation."""
    complete = np.zeros(_size(subject), bool)
    above: list[int] = []

    def visit(tables: MatchingTables, scene: Scene) -> None:
        degrees, thresholds = degrees_in(tables, scene), scene.scratch[scene.actions : 2 * scene.actions]
        complete[degrees == UNIT] = True
        above.append(int((degrees > thresholds.repeat(np.diff(tables.class_bounds))).sum()))

    subject.runners.test.play(visited(subject.controller, visit), subject.test_seeds)
    return complete.sum() / max(len(complete), 1), float(np.mean(above)) / max(len(complete), 1)


def _skips(subject: Subject) -> float:
    visits = subject.visits(test=False)
    return float(visits[:, subject.options.sub_nodes :].sum() / visits.sum())


def _evenness(subject: Subject) -> float:
    usage = subject.usage(test=False)
    return float(-(usage[usage > 0] * np.log(usage[usage > 0])).sum() / np.log(len(usage)))


def _updated(subject: Subject) -> int:
    if subject.changing[1] is None:
        return 0
    before, after = subject.changing[1]
    return len(after) - int((after.strengths[after.find(before.keys)[0]] == before.strengths).sum())


def _traces(subject: Subject) -> list[Any]:
    """For the first training world and the first test world: the map, the agents' paths, and the score."""
    drawings = []
    for runner, seeds in (
        (subject.runners.training, subject.training_seeds),
        (subject.runners.test, subject.test_seeds),
    ):
        assert isinstance(runner.world, TileWorld)
        played, seed = runner.play(subject.controller, seeds[:1], record=True), int(seeds[0])
        actions = played.trace.frames[played.trace.acting, ACTION].astype(int).tolist()
        drawings.append([runner.world.map_of(seed), runner.world.paths(seed, actions), played.scores[0]])
    return drawings


NUMBERS = {
    "test": Measure("test score", lambda subject: subject.tested[0].mean()),
    "test_spread": Measure("deviation across test worlds", lambda subject: subject.tested[0].std()),
    "new_worlds": Measure(
        "score on wholly new worlds",
        lambda subject: subject.runners.new.play(subject.controller, subject.test_seeds).scores.mean(),
    ),
    "known_worlds": Measure("the policy's score on its training worlds", _known_score),
    "training": Measure("best training score", lambda subject: _training_curve(subject)[-1]),
    "size": Measure("rules or nodes", _size),
    "steps": Measure("simulated steps", lambda subject: subject.log[-1]["steps"]),
    "seconds": Measure("CPU seconds of training", lambda subject: subject.seconds),
    "test_seconds": Measure("CPU seconds of the test", lambda subject: subject.tested[1]),
    "rule_length": Measure("judgments in a rule", _rule_length, "a published pool"),
    "complete_share": Measure(
        "share of rules that match completely", lambda subject: _match_shares(subject)[0], "a published pool"
    ),
    "partial_share": Measure(
        "share of rules above the threshold", lambda subject: _match_shares(subject)[1], "a published pool"
    ),
    "good_rules": Measure("rules in GOOD", lambda subject: len(subject.ledger(False)), "a published pool"),
    "bad_rules": Measure("rules in BAD", lambda subject: len(subject.ledger(True)), "pruning"),
    "overlap": Measure("rules in both pools", _overlap, "pruning"),
    "overlap_share": Measure(
        "share of GOOD that is also in BAD",
        lambda subject: _overlap(subject) / max(len(subject.ledger(False)), 1),
        "pruning",
    ),
    "skips": Measure("share of choices that are skips", _skips, "an evolved graph"),
    "used_nodes": Measure(
        "nodes used in training", lambda subject: subject.visits(False).any(axis=1).sum(), "an evolved graph"
    ),
    "start_rate": Measure(
        "mean start rate", lambda subject: subject.log[-1]["start_rate"], "an evolved graph"
    ),
    "evenness": Measure("entropy of node usage, as a share of the most", _evenness, "an evolved graph"),
    "usage_shift": Measure(
        "share of node usage that moves from training to test",
        lambda subject: np.abs(subject.usage(True) - subject.usage(False)).sum() / 2,
        "an evolved graph",
    ),
    "changing": Measure(
        "score in the changing world", lambda subject: subject.changing[0].mean(), "a dynamic Tile-world"
    ),
    "renewed": Measure(
        "score on a new board in each episode", lambda subject: subject.renewed.mean(), "a dynamic Tile-world"
    ),
    "final_size": Measure(
        "rules after the changing world",
        lambda subject: len(pools[1]) if (pools := subject.changing[1]) else _size(subject),
        "a dynamic Tile-world",
    ),
    "updated": Measure("rules added or strengthened by updating", _updated, "a dynamic Tile-world"),
}
# These are taken POINTS times during training, and the others once, after it.
WATCHED = {f"{name}_curve": NUMBERS[name] for name in ("test", "size", "skips", "start_rate")}
CURVES = WATCHED | {
    "training_curve": NUMBERS["training"]._replace(take=_training_curve),
    "changing_curve": NUMBERS["changing"]._replace(take=lambda subject: binned(subject.changing[0])),
    "renewed_curve": NUMBERS["renewed"]._replace(take=lambda subject: binned(subject.renewed)),
}
LISTS = {
    "by_world": Measure("test score", lambda subject: subject.tested[0]),
    "training_usage": Measure("share of usage", lambda subject: subject.usage(False), "an evolved graph"),
    "test_usage": Measure("share of usage", lambda subject: subject.usage(True), "an evolved graph"),
    "traces": Measure("agents' traces", _traces, "a Tile-world"),
}
MEASURES = NUMBERS | CURVES | LISTS
ALWAYS = ("test", "test_spread", "training", "size", "steps", "seconds")


def check_measures(names: Iterable[str], readings: bool, options: Options, world: World) -> None:
    evolves = isinstance(options, EvolutionOptions)
    pools = isinstance(options, EvolutionOptions) and options.order > 0 and not callable(options.matching)
    offers = {
        "": True,
        "an evolved graph": evolves,
        "a published pool": pools,
        "pruning": getattr(options, "pruning", "none") != "none",
        "a Tile-world": isinstance(world, TileWorld),
        "a dynamic Tile-world": isinstance(world, TileWorld) and world.options.dynamic,
    }
    for name in names:
        if not offers[MEASURES[name].needs]:
            raise InputError(f"the measure {name} needs {MEASURES[name].needs}")
    if readings and not pools:
        raise InputError("random_ties and random_idling need a published pool")
