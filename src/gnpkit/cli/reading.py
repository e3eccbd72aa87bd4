"""Commands that read a policy: show, explain, replay, report, export and shrink."""

from typing import Annotated

import typer

import gnpkit
from gnpkit.cli.app import PolicyPath, app


@app.command()
def show(
    policy: PolicyPath,
    top: Annotated[int | None, typer.Option(min=1, help="List only this many rules.")] = None,
) -> None:
    """Print the graph or the rules, in the world's own words."""
    from gnpkit.policy.text import describe

    print(describe(gnpkit.load(policy), top))
