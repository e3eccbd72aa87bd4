"""The application, and the arguments and options that commands share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import gnpkit

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)

PolicyPath = Annotated[Path, typer.Argument(metavar="POLICY", help="A policy file, or the folder of a run.")]
WorldName = Annotated[
    str,
    typer.Argument(
        metavar="WORLD", help="A built-in world, a map file, a Gymnasium id, or FILE.py:FUNCTION."
    ),
]
OtherWorld = Annotated[
    str | None, typer.Option("--world", help="The world, if it is your own code or not the one trained on.")
]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any setting, such as world.agents=1.")
]
Workers = Annotated[int | None, typer.Option(min=1, help="Threads or processes.  [default: the cores]")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, or 'local'.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gnpkit {gnpkit.__version__}")
        raise typer.Exit


@app.callback()
def _describe(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Evolve controllers that a person can read. Try: gnpkit train tileworld"""


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value))


@contextmanager
def output_folder(out: Path | None, stem: str) -> Iterator[Path]:
    """`out`, or else a new folder in runs/, which goes again if nothing is put in it."""
    from gnpkit.training.folder import RunFolder

    folder = out or RunFolder.numbered(Path("runs"), stem).path
    try:
        yield folder
    finally:
        if out is None:
            with suppress(OSError):
                folder.rmdir()
                folder.parent.rmdir()


def world_settings(assignments: list[str] | None) -> dict[str, Any]:
    """The `--set world.NAME=VALUE` options of a command that has no other settings."""
    from gnpkit.training.settings import merged, parse_assignments

    values = merged(parse_assignments(assignments or ()))
    settings: dict[str, Any] = values.pop("world", {})
    if values:
        raise gnpkit.InputError(f"this command sets only the world; did you mean world.{next(iter(values))}?")
    return settings
