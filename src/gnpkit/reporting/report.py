"""The report: one HTML file that needs no network and no other file."""

import json
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import gnpkit
from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.errors import InputError
from gnpkit.evaluation import Evaluation
from gnpkit.files import PathLike, write_atomically
from gnpkit.graph.genome import Graph
from gnpkit.policy import text
from gnpkit.policy.explanation import percent
from gnpkit.policy.export.source import policy_hash
from gnpkit.policy.export.svg import graph_svg
from gnpkit.policy.file import load
from gnpkit.policy.policy import Policy
from gnpkit.policy.shrinking import size_curve
from gnpkit.policy.usage import enough_seeds, measure_usage
from gnpkit.policy.words import Words
from gnpkit.reporting import charts
from gnpkit.reporting.player import player_data
from gnpkit.reporting.watching import ranked_episodes
from gnpkit.templating import render
from gnpkit.training.folder import RunFolder
from gnpkit.training.result import Result
from gnpkit.worlds.resolve import world_for
from gnpkit.worlds.tileworld.drawing import LEGEND

MOST_RULES = 3000


def report(
    run: Result | Policy | PathLike,
    out: PathLike | None = None,
    *,
    world: Any = None,
    shrink: bool = True,
    workers: int | None = None,
    world_settings: Mapping[str, Any] | None = None,
) -> Path:
    """Write the report of a result, a run's folder or a policy; by default beside it.

    Without `shrink` it has no score-against-size curve, which takes most of its episodes.
    """
    result, policy, place = _opened(run)
    path = Path(out or (place / "report.html" if place.is_dir() else place.with_suffix(".html")))
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a report is an HTML file, so {path} needs a name that ends in .html")
    real = world_for(policy.world, policy.interface, world, world_settings)
    quick = world_for(policy.world, policy.interface, world, world_settings, compiled=True)
    with Runner(quick, workers, guards=policy.guards) as runner:
        usage, curve = measure_usage(policy, runner), size_curve(policy, runner) if shrink else None
    if result is not None and real.reference == policy.world:
        evaluation = result.evaluation
    else:
        with Runner(real, workers, guards=policy.guards) as runner:
            steps = 1_000_000 if real.compiled else 20_000
            seeds = enough_seeds(policy, runner, Purpose.TEST, steps, 1000, 20)
            evaluation = Evaluation(runner.play(policy.controller, seeds).scores)
    seeds = episode_seeds(Purpose.TEST, evaluation.seed, evaluation.episodes)
    words, program = Words(policy.interface), policy.program
    page = render(
        "report/page.html",
        policy=policy,
        result=result,
        name=real.reference.name,
        source=_as_argument(place) if place.name else "RUN",
        world=_as_argument(Path(world if isinstance(world, str) else real.reference.name)),
        text=text,
        words=words,
        percent=percent,
        version=gnpkit.__version__,
        hash=policy_hash(policy),
        evaluation=evaluation,
        middle=np.quantile(evaluation.scores, (0.05, 0.95), method="inverted_cdf").tolist(),
        usage=usage,
        curve=curve,
        suggested=curve and curve.reaching(max(one.mean - 2 * one.stderr for _, one in curve.points)),
        graph=graph_svg(policy, usage) if isinstance(program, Graph) else None,
        rules=[] if isinstance(program, Graph) else text.rule_texts(program, words, MOST_RULES),
        learning_chart=charts.learning_chart(result.log, result.mean) if result and result.log else None,
        spread_chart=charts.spread_chart(evaluation),
        size_chart=curve and charts.size_chart(curve),
        settings=list(_flattened(result.settings if result else {"method": policy.method})),
        legend=LEGEND if real.reference.source == "tileworld" else (),
        player=player_data(policy, real, seeds[list(ranked_episodes(evaluation.scores).values())]),
    )
    write_atomically(path, page)
    return path


def _opened(run: Result | Policy | PathLike) -> tuple[Result | None, Policy, Path]:
    if isinstance(run, Result):
        return run, run.policy, run.out or Path()
    if isinstance(run, Policy):
        return None, run, Path()
    path = Path(run)
    folder = RunFolder(path.parent if path.name == "policy.json" else path)
    if folder.result.is_file():
        result = folder.read_result()
        return result, result.policy, folder.path
    return None, load(path), path


def _as_argument(path: Path) -> str:
    """For a command on the page, which may be shared, and so names no place on this machine."""
    return shlex.quote(path.name if path.is_absolute() else str(path))


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            shown = value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
            yield prefix + name, shown if len(shown) <= 200 else f"{shown[:200]}…"
