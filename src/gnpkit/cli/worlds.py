"""Commands about worlds: check and worlds."""

import sys
import traceback
from contextlib import redirect_stdout
from typing import Annotated

import typer

import gnpkit
from gnpkit.cli.app import Assignments, Json, WorldName, app, print_json, world_settings


@app.command()
def check(
    world: WorldName,
    seconds: Annotated[float, typer.Option(help="How long to play at random.")] = 1.0,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Say what gnpkit sees in a world, its speed and its faults."""
    with redirect_stdout(sys.stderr):
        checkup = gnpkit.check(world, seconds=seconds, world_settings=world_settings(assignments))
    if checkup.error is not None:
        traceback.print_exception(checkup.error)
    if as_json:
        print_json(checkup.summary())
    else:
        print(checkup)
    if not checkup.ok:
        raise typer.Exit(2)


@app.command()
def worlds(as_json: Json = False) -> None:
    """List the worlds that come ready, and the ways to name others."""
    from gnpkit.worlds.catalogue import WORLDS

    if as_json:
        print_json({"worlds": WORLDS})
        return
    width = max(map(len, WORLDS))
    for name, summary in WORLDS.items():
        print(f"{name:{width}}  {summary}")
