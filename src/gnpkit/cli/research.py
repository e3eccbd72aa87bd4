"""Commands for research: methods, compare and reproduce."""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

import gnpkit
from gnpkit.cli.app import Assignments, Cluster, Json, Workers, WorldName, app, output_folder, print_json


@app.command()
def methods(
    method: Annotated[
        str | None, typer.Argument(metavar="[METHOD]", help="Show this one's settings.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the methods, or the settings of one."""
    from gnpkit.training.presets import PRESETS

    lines = {name: preset.summary for name, preset in PRESETS.items()}
    if method is not None:
        from gnpkit.training.settings import settings_from

        options = settings_from({"method": method}).options
        values, fields = options.model_dump(mode="json"), type(options).model_fields
        if as_json:
            print_json({"settings": values})
            return
        lines = {
            f"{name} = {json.dumps(value)}": fields[name].description or "" for name, value in values.items()
        }
    if as_json:
        print_json({"methods": lines})
        return
    width = min(max(map(len, lines)), 28)
    for name, summary in lines.items():
        print(f"{name:{width}}  {summary}".rstrip())


@app.command()
def compare(
    world: WorldName,
    methods: Annotated[
        list[str],
        typer.Option(
            "--methods", "--method", metavar="A,B,...", help="Such as 'gnp,gnp-mra[order=2],mine.py:make'."
        ),
    ],
    runs: Annotated[int, typer.Option(min=1, help="Seeds for each method.")] = 30,
    episodes: Annotated[int, typer.Option(min=1, help="Test episodes, the same for every run.")] = 200,
    seed: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    steps: Annotated[int | None, typer.Option(help="The same budget in simulated steps for all.")] = None,
    seconds: Annotated[float | None, typer.Option(help="The same wall-clock budget for all.")] = None,
    generations: Annotated[int | None, typer.Option(help="The same number of generations for all.")] = None,
    no_compiled: Annotated[bool, typer.Option("--no-compiled", help="Step the real environment.")] = False,
    assignments: Assignments = None,
    workers: Workers = None,
    cluster: Cluster = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Its finished runs are kept.  [default: in runs/]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train methods with many seeds, and test whether they differ."""
    from gnpkit.training.settings import merged, parse_assignments

    options = {"steps": steps, "seconds": seconds, "generations": generations}
    settings = merged(
        parse_assignments(assignments or ()), options, {"compiled": False} if no_compiled else {}
    )
    of_world = settings.pop("world", None)
    for name in settings.keys() & {*(gnpkit.compare.__kwdefaults__ or ()), "methods"}:
        raise gnpkit.InputError(f"{name!r} is not a setting; see `gnpkit compare --help`")
    with output_folder(out, "compare") as folder, _continuable(folder):
        comparison = gnpkit.compare(
            world,
            ",".join(methods),
            runs=runs,
            episodes=episodes,
            seed=seed,
            out=folder,
            workers=workers,
            cluster=cluster,
            progress=True,
            world_settings=of_world,
            **settings,
        )
    if as_json:
        print_json(comparison.summary())
    else:
        print(f"{comparison}\n\nA row for each run, the tests and the plots are in {folder}")


@app.command()
def reproduce(
    experiments: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME|FILE.toml|all...",
            help="accumulation, multi-order, matching, pruning, updating, credit or start-node, which are "
            "'all'; stages, readings or readings-dynamic; or an experiment of your own.",
        ),
    ],
    runs: Annotated[int | None, typer.Option(min=1, help="Seeds.  [default: the experiment's]")] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="All of it, very small, to see that it works.")
    ] = False,
    generations: Annotated[int | None, typer.Option(min=1, help="Cut every run to this length.")] = None,
    report_only: Annotated[bool, typer.Option("--report-only", help="Use only finished runs.")] = False,
    workers: Workers = None,
    cluster: Cluster = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Its finished runs are kept.  [default: runs/reproduce]"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Run the published experiments, and judge each published claim."""
    with _continuable(out):
        result = gnpkit.reproduce(
            experiments,
            runs=runs,
            generations=generations,
            quick=quick,
            report_only=report_only,
            out=out,
            workers=workers,
            cluster=cluster,
            progress=True,
        )
    if as_json:
        print_json(result.summary())
    else:
        print(f"{result}\nEach experiment's report.md, CSV files and plots are in {result.out}")


@contextmanager
def _continuable(out: Path | None) -> Iterator[None]:
    """What a world prints goes to standard error, and a stopped command says how to go on."""
    from gnpkit.training.loop import terminate_as_interrupt

    try:
        with terminate_as_interrupt(), redirect_stdout(sys.stderr):
            yield
    except KeyboardInterrupt:
        where = f" with --out {shlex.quote(str(out))}" if out else ""
        print(f"Stopped. Finished runs are kept; to go on, repeat the command{where}", file=sys.stderr)
        raise
