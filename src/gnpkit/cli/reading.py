"""Commands that read a policy: show, explain, replay, report, export and shrink."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import gnpkit
from gnpkit.cli.app import Json, PolicyPath, app, print_json

Guards = Annotated[
    list[str] | None, typer.Option("--guard", metavar="RULE", help="Add a rule that must always hold.")
]


@app.command()
def show(
    policy: PolicyPath,
    top: Annotated[int | None, typer.Option(min=1, help="List only this many rules.")] = None,
) -> None:
    """Print the graph or the rules, in the world's own words."""
    from gnpkit.policy.text import describe

    print(describe(gnpkit.load(policy), top))


@app.command()
def explain(
    policy: PolicyPath,
    observations: Annotated[
        list[str],
        typer.Option(
            "--obs", metavar="V,V,...", help="Numbers or names. Repeat it for a history, oldest first."
        ),
    ],
    seed: Annotated[int, typer.Option(min=0, help="The agent's seed, if the policy samples.")] = 0,
    agent: Annotated[str | None, typer.Option(help="Its name, where agents have different spaces.")] = None,
    top: Annotated[int | None, typer.Option(min=1, help="List only this many rules for each action.")] = None,
    as_json: Json = False,
) -> None:
    """Say why the policy takes its action on an observation."""
    from gnpkit.policy.typed import parse_observation

    acting, earlier = gnpkit.load(policy).agent(seed, agent), []
    for text in observations:
        action = acting.act(parse_observation(text, acting.policy.interface, acting.role))
        earlier.append(acting.explain().action)
    explanation = acting.explain()
    if as_json:
        value = action.tolist() if hasattr(action, "tolist") else action
        print_json({**explanation.to_dict(), "value": value, "earlier_actions": earlier[:-1]})
        return
    if earlier[:-1]:
        print(f"Earlier actions: {', '.join(earlier[:-1])}\n")
    print(explanation.text(top))


@app.command()
def export(
    policy: PolicyPath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="For C, a header is written beside it.")],
    to: Annotated[
        str | None,
        typer.Option(metavar="python|c|dot|svg|csv|json", help="[default: as the file's suffix says]"),
    ] = None,
    guards: Guards = None,
    as_json: Json = False,
) -> None:
    """Write the policy as Python, C, a picture, or rules to edit in a spreadsheet."""
    loaded = gnpkit.load(policy)
    _refuse_to_replace(policy, out)
    files = [str(file) for file in (loaded.guarded(guards) if guards else loaded).export(out, to)]
    if loaded.program.learns:
        print("Note: this policy learns as it acts; as Python or C it is frozen.", file=sys.stderr)
    if as_json:
        print_json({"files": files})
    else:
        print(f"Wrote {' and '.join(files)}")


def _refuse_to_replace(policy: Path, out: Path) -> None:
    if out.resolve() in (policy.resolve(), (policy / "policy.json").resolve()):
        raise gnpkit.InputError(f"{out} is the policy itself; name another file")
