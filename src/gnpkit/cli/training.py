"""Commands that train and score: train, resume, adapt and eval."""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import gnpkit
from gnpkit.cli.app import (
    Assignments,
    Cluster,
    Json,
    OtherWorld,
    PolicyPath,
    Workers,
    WorldName,
    app,
    output_folder,
    print_json,
    world_settings,
)

if TYPE_CHECKING:
    from gnpkit.training.result import Result
    from gnpkit.worlds.base import WorldReference

Seed = Annotated[int | None, typer.Option(help="The same seed gives the same policy.  [default: 0]")]
Seconds = Annotated[float | None, typer.Option(help="The wall-clock budget of the search.")]
Steps = Annotated[int | None, typer.Option(help="The budget in simulated steps.")]
Generations = Annotated[int | None, typer.Option(help="The budget in generations.")]
Out = Annotated[
    Path | None, typer.Option(metavar="RUN", help="A new folder for the run.  [default: in runs/]")
]
NoCompiled = Annotated[bool, typer.Option("--no-compiled", help="Step the real environment, not its twin.")]
Target = Annotated[float | None, typer.Option(help="Stop at this validation score.")]
Guards = Annotated[
    list[str] | None, typer.Option(metavar="RULE", help="Such as 'never forward when ahead is hole'.")
]
Config = Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Settings; options win.")]

NOT_SETTINGS = {"out", "config", "workers", "cluster", "callback", "progress", "world_settings", "policy"}
SHOWN_LINES = 14


@app.command()
def train(
    world: WorldName,
    method: Annotated[str | None, typer.Option(help="See `gnpkit methods`.  [default: auto]")] = None,
    seed: Seed = None,
    seconds: Seconds = None,
    steps: Steps = None,
    generations: Generations = None,
    target: Target = None,
    max_rules: Annotated[
        int | None, typer.Option(help="The most rules in the result.  [default: 500]")
    ] = None,
    deterministic: Annotated[bool, typer.Option("--deterministic", help="Never sample actions.")] = False,
    guard: Guards = None,
    no_compiled: NoCompiled = False,
    workers: Workers = None,
    cluster: Cluster = None,
    config: Config = None,
    assignments: Assignments = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Evolve a controller for a world."""
    options = {
        "method": method,
        "seed": seed,
        "seconds": seconds,
        "steps": steps,
        "generations": generations,
        "target": target,
        "max_rules": max_rules,
        "deterministic": deterministic or None,
        "guards": guard or None,
        "compiled": False if no_compiled else None,
    }
    keywords = _keywords(assignments, options)
    with _run_folder(out, world) as folder:
        result = gnpkit.train(world, out=folder, config=config, workers=workers, cluster=cluster, **keywords)
    _print_result(result, world, as_json)


@app.command()
def adapt(
    policy: PolicyPath,
    world: OtherWorld = None,
    seed: Seed = None,
    seconds: Seconds = None,
    steps: Steps = None,
    generations: Generations = None,
    target: Target = None,
    max_rules: Annotated[int | None, typer.Option(help="The most rules in the result.")] = None,
    guard: Guards = None,
    no_compiled: NoCompiled = False,
    workers: Workers = None,
    cluster: Cluster = None,
    config: Config = None,
    assignments: Assignments = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Let a policy go on learning in a changed world.

    The result never validates worse.
    """
    options = {
        "seed": seed,
        "seconds": seconds,
        "steps": steps,
        "generations": generations,
        "target": target,
        "max_rules": max_rules,
        "guards": guard or None,
        "compiled": False if no_compiled else None,
    }
    origin, keywords = gnpkit.load(policy), _keywords(assignments, options)
    with _run_folder(out, world or origin.world.name) as folder:
        result = gnpkit.adapt(
            origin, world, out=folder, config=config, workers=workers, cluster=cluster, **keywords
        )
    _print_result(result, world, as_json)


def _keywords(assignments: list[str] | None, options: dict[str, Any]) -> dict[str, Any]:
    from gnpkit.training.settings import merged, parse_assignments

    settings = merged(parse_assignments(assignments or ()), options)
    for name in settings.keys() & NOT_SETTINGS:
        raise gnpkit.InputError(f"{name!r} is not a setting; see `gnpkit train --help`")
    return {"world_settings": settings.pop("world", None), "progress": True, **settings}


@app.command()
def resume(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The folder of a run.")],
    world: OtherWorld = None,
    seconds: Seconds = None,
    steps: Steps = None,
    generations: Generations = None,
    workers: Workers = None,
    cluster: Cluster = None,
    step_timeout: Annotated[float | None, typer.Option(help="Seconds until a step counts as hung.")] = None,
    as_json: Json = False,
) -> None:
    """Go on with a stopped run, or give a run more budget."""
    with _run_folder(run, world or ""):
        result = gnpkit.resume(
            run,
            world,
            seconds=seconds,
            steps=steps,
            generations=generations,
            workers=workers,
            cluster=cluster,
            progress=True,
            step_timeout=step_timeout,
        )
    _print_result(result, world, as_json)


@app.command("eval")
def evaluate(
    policy: PolicyPath,
    world: OtherWorld = None,
    episodes: Annotated[int, typer.Option(min=1, help="How many to play.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="Picks the episodes; `train` reports on those of 0.")] = 0,
    assignments: Assignments = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Score a policy on episodes that training never uses."""
    loaded, settings = gnpkit.load(policy), world_settings(assignments)
    with redirect_stdout(sys.stderr):
        evaluation = gnpkit.evaluate(loaded, world, episodes, seed, workers=workers, world_settings=settings)
    if as_json:
        print_json({**evaluation.summary(), "kind": loaded.kind, "size": loaded.size, "seed": seed})
    else:
        print(f"Score {evaluation}")


@contextmanager
def _run_folder(out: Path | None, world: str) -> Iterator[Path]:
    """The run's folder. What a world prints goes to standard error, and a stopped run says how to go on."""
    from gnpkit.training.folder import RunFolder

    stem = re.sub(r"[^\w-]+", "-", Path(world).name)
    with output_folder(out, stem) as path, redirect_stdout(sys.stderr):
        try:
            yield path
        except (KeyboardInterrupt, gnpkit.WorldError):
            if (folder := RunFolder(path)).checkpoint.exists():
                quoted = _run_and_world(path, folder.read_world(), world)
                print(f"Stopped. The best so far is saved; go on with: gnpkit resume {quoted}")
            raise


def _print_result(result: "Result", world: str | None, as_json: bool) -> None:
    if as_json:
        print_json(result.summary())
        return
    lines = str(result.policy).splitlines()
    shown = lines if len(lines) <= 2 * SHOWN_LINES else [*lines[:SHOWN_LINES], "  ..."]
    print(*shown, "", sep="\n")
    if result.before is not None:
        print(f"Before adapting {result.before:.5g}")
    print(f"Unseen score {result.evaluation}")
    print(f"Searched {result.steps:,} steps in {result.search_seconds:.1f} s; saved in {result.out}")
    for remark in result.remarks:
        print(f"Note: {remark}")
    print(f"\nNext: gnpkit show {shlex.quote(str(result.out))}")
    print(f"      gnpkit report {_run_and_world(result.out, result.policy.world, world)}")


def _run_and_world(run: Path | None, trained_on: "WorldReference", world: str | None) -> str:
    """A later command's arguments. The user's own code is named as it was typed, with its folder."""
    named = ["--world", world or trained_on.name] if trained_on.source == "code" else []
    return shlex.join([str(run), *named])
