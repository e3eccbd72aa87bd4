"""Trading score for size: smaller versions of a policy, and what each scores."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from gnpkit.baselines.table import Table
from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.errors import InputError
from gnpkit.evaluation import MOST_EPISODES, Evaluation
from gnpkit.graph.genome import Graph
from gnpkit.policy.file import PolicySource, as_policy
from gnpkit.policy.policy import Policy
from gnpkit.policy.text import size_text
from gnpkit.policy.usage import enough_seeds, measure_usage
from gnpkit.rules.pool import Pool
from gnpkit.worlds.resolve import world_for

_LADDER = [step * 10**power for power in range(7) for step in (1, 2, 5)]
_LARGEST_RUNG, _LARGEST_REFIT = 500, 2000  # the work of a refit grows with the square of its size
_MOST_POINTS = 7
_SEED = 2**31  # of the validation episodes; a run chose its policy on those of its own seed
_BAR = 30


class Point(NamedTuple):
    policy: Policy
    evaluation: Evaluation


@dataclass(frozen=True, repr=False)
class SizeCurve:
    """The points stand in order of size, and end with the policy itself. All played the same episodes."""

    points: tuple[Point, ...]

    def at(self, size: int) -> Policy:
        """The policy that scores best among those of at most this size."""
        fitting = [point for point in self.points if point.policy.size <= size]
        if not fitting:
            raise InputError(f"the smallest policy found has {size_text(self.points[0].policy)}")
        return max(fitting, key=lambda point: point.evaluation.mean).policy

    def reaching(self, score: float) -> Policy:
        """The smallest policy that scores at least this."""
        for policy, evaluation in self.points:
            if evaluation.mean >= score:
                return policy
        best = max(point.evaluation.mean for point in self.points)
        raise InputError(f"no policy on the curve scores {score:g}; the best scores {best:.5g}")

    def summary(self) -> list[dict[str, Any]]:
        return [{"size": policy.size, **evaluation.summary()} for policy, evaluation in self.points]

    def __str__(self) -> str:
        means = [point.evaluation.mean for point in self.points]
        low, span = min(0, *means), max(means) - min(0, *means)
        lines = [f"Score against size, over {self.points[0].evaluation.episodes:,} validation episodes:", ""]
        for policy, evaluation in self.points:
            bar = "#" * round(_BAR * (evaluation.mean - low) / span if span else _BAR)
            score = f"{evaluation.mean:>9.5g} ± {evaluation.stderr:<7.2g}"
            mark = "this policy" if policy is self.points[-1].policy else ""
            lines.append(f"{size_text(policy):>14} {score} {bar:<{_BAR}}  {mark}".rstrip())
        return "\n".join(lines)

    __repr__ = __str__

    def _repr_svg_(self) -> str:
        from gnpkit.reporting.charts import size_chart

        return size_chart(self)


def shrink(
    policy: PolicySource,
    world: Any = None,
    *,
    sizes: Iterable[int] = (),
    episodes: int | None = None,
    workers: int | None = None,
    world_settings: Mapping[str, Any] | None = None,
) -> SizeCurve:
    """Score smaller versions of a policy: a ladder of sizes, and any `sizes` beside them."""
    policy, sizes = as_policy(policy), list(sizes)
    if min(sizes, default=1) < 1 or not 1 <= (1 if episodes is None else episodes) <= MOST_EPISODES:
        raise InputError(f"a size must be at least 1, and episodes from 1 to {MOST_EPISODES:,}")
    opened = world_for(policy.world, policy.interface, world, world_settings, compiled=True)
    with Runner(opened, workers, guards=policy.guards) as runner:
        return size_curve(policy, runner, sizes, episodes)


def size_curve(
    policy: Policy, runner: Runner, sizes: Iterable[int] = (), episodes: int | None = None
) -> SizeCurve:
    if episodes is None:
        steps = 200_000 if runner.world.compiled else 5_000
        episodes = len(enough_seeds(policy, runner, Purpose.TRAINING, steps, 1000, 10))
    seeds = episode_seeds(Purpose.VALIDATION, _SEED, episodes)
    smaller = {one.size: one for one in _smaller(policy, runner, list(sizes)) if one.size < policy.size}
    policies = [*(smaller[size] for size in sorted(smaller)), policy]
    return SizeCurve(
        tuple(Point(one, Evaluation(runner.play(one.controller, seeds).scores)) for one in policies)
    )


def _smaller(policy: Policy, runner: Runner, asked: list[int]) -> list[Policy]:
    program = policy.program
    if isinstance(program, Graph):
        from gnpkit.graph.prune import smaller_graphs

        graphs = list(smaller_graphs(policy, runner))
        spread = np.geomspace(1, graphs[0].size, _MOST_POINTS * (2 if runner.world.compiled else 1)) + 0.5
        return [next((one for one in graphs if one.size <= size), graphs[-1]) for size in [*spread, *asked]]
    refits = isinstance(program, Pool) and program.matching == "sum"
    ladder = [size for size in _LADDER if size < 0.85 * policy.size and (size <= _LARGEST_RUNG or not refits)]
    sizes = sorted({*ladder[-_MOST_POINTS:], *(size for size in asked if size < policy.size)})
    if isinstance(program, Table):
        order = np.argsort(-measure_usage(policy, runner).shares, kind="stable").tolist()
        rows = tuple(program.rows[place] for place in order)
        return [replace(policy, program=replace(program, rows=rows[:size])) for size in sizes]
    if refits:
        from gnpkit.rules.distil import smaller_pools

        small = [size for size in sizes if size <= _LARGEST_REFIT]
        cut = [
            replace(policy, program=replace(program, rules=program.rules[:n])) for n in sizes[len(small) :]
        ]
        return (smaller_pools(policy, runner, small, 15_000) if small else []) + cut
    strongest = sorted(program.rules, key=lambda rule: -rule.strength)
    classes = [[rule for rule in strongest if rule.action == a] for a in {rule.action for rule in strongest}]
    # Each action keeps its best.
    rules = tuple(rule for rank in zip_longest(*classes) for rule in rank if rule)
    return [replace(policy, program=replace(program, rules=rules[:size])) for size in sizes]
