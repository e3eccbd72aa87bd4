"""Commands that read a policy: show, explain, replay, report, export and shrink."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

import gnpkit
from gnpkit.cli.app import Assignments, Json, OtherWorld, PolicyPath, Workers, app, print_json, world_settings

Guards = Annotated[
    list[str] | None, typer.Option("--guard", metavar="RULE", help="Add a rule that must always hold.")
]


@app.command()
def show(
    policy: PolicyPath,
    top: Annotated[int | None, typer.Option(min=1, help="List only this many rules.")] = None,
    as_json: Json = False,
) -> None:
    """Print the graph or the rules, in the world's own words."""
    from gnpkit.policy.text import describe

    loaded = gnpkit.load(policy)
    text = describe(loaded, top)
    if as_json:
        print_json({"kind": loaded.kind, "size": loaded.size, "samples": loaded.samples, "text": text})
    else:
        print(text)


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
    """Write the policy as Python, C, a picture or a spreadsheet."""
    loaded = gnpkit.load(policy)
    _refuse_to_replace(policy, out)
    files = [str(file) for file in (loaded.guarded(guards) if guards else loaded).export(out, to)]
    if loaded.program.learns and (to or out.suffix) in ("python", "c", ".py", ".c", ".h"):
        print("Note: this policy learns as it acts. The export is frozen, and does not.", file=sys.stderr)
    if as_json:
        print_json({"files": files})
    else:
        print(f"Wrote {' and '.join(files)}")


@app.command()
def replay(
    policy: PolicyPath,
    out: Annotated[Path | None, typer.Option(metavar="FILE.gif", help="Write a GIF instead.")] = None,
    world: OtherWorld = None,
    episode: Annotated[
        str, typer.Option(metavar="best|typical|worst|N", help="Which unseen episode.")
    ] = "typical",
    seed: Annotated[int | None, typer.Option(help="The world's own seed, in place of --episode.")] = None,
    fps: Annotated[float | None, typer.Option(help="Steps a second.  [default: the world's]")] = None,
    why: Annotated[bool, typer.Option("--why", help="Explain each decision in the terminal.")] = False,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Play an episode in the terminal, or save it as a GIF."""
    loaded, settings = gnpkit.load(policy), world_settings(assignments)
    with redirect_stdout(sys.stderr if out or as_json else sys.stdout):
        shown = gnpkit.replay(
            loaded, world, out=out, episode=episode, seed=seed, fps=fps, why=why, world_settings=settings
        )
    if as_json:
        print_json({"seed": shown.seed, "score": shown.score, "steps": shown.steps, "out": out and str(out)})
    else:
        written = f"Wrote {out}. " if out else ""
        print(f"{written}The episode with seed {shown.seed} scored {shown.score:.5g} in {shown.steps} steps.")


@app.command()
def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The folder of a run, or a policy file.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE.html", help="[default: RUN/report.html]")] = None,
    world: OtherWorld = None,
    shrink: Annotated[bool, typer.Option(help="Score smaller versions too; slow in a costly world.")] = True,
    assignments: Assignments = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Write an HTML page with the policy, its scores and a player."""
    with redirect_stdout(sys.stderr):
        path = gnpkit.report(
            run, out, world=world, shrink=shrink, workers=workers, world_settings=world_settings(assignments)
        )
    if as_json:
        print_json({"out": str(path)})
    else:
        print(f"Wrote {path}")


@app.command()
def shrink(
    policy: PolicyPath,
    size: Annotated[int | None, typer.Option(min=1, help="Pick the best of at most this size.")] = None,
    score: Annotated[float | None, typer.Option(help="Pick the smallest that scores this.")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Only drop what cannot change an action.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE.json", help="Save the pick.")] = None,
    world: OtherWorld = None,
    episodes: Annotated[int | None, typer.Option(min=1, help="For each point.  [default: by cost]")] = None,
    assignments: Assignments = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Show what smaller versions of the policy score, and save one."""
    picks = (size is not None) + (score is not None) + exact
    if picks > 1 or (out and not picks):
        raise gnpkit.InputError("pick a policy with one of --size, --score and --exact")
    if out and (out.exists() or out.suffix != ".json"):
        raise gnpkit.InputError(f"--out must name a new .json file, which {out} is not")
    loaded, lines = gnpkit.load(policy), []
    playing: dict[str, Any] = {"workers": workers, "world_settings": world_settings(assignments)}
    answer: dict[str, Any] = {"out": out and str(out)}
    chosen = loaded.simplified() if exact else None
    with redirect_stdout(sys.stderr):
        if not exact:
            curve = gnpkit.shrink(loaded, world, sizes=[size] if size else [], episodes=episodes, **playing)
            chosen = curve.at(size) if size else None if score is None else curve.reaching(score)
            answer["curve"], lines = curve.summary(), [f"{curve}\n"]
        if chosen and not exact:
            count = min(1000, 5 * curve.points[0].evaluation.episodes)
            unseen = gnpkit.evaluate(chosen, world, count, **playing)
            answer |= unseen.summary()
    if chosen is None:
        lines.append("Save one with --size N --out FILE.json")
    else:
        from gnpkit.policy.text import size_text

        answer |= {"kind": chosen.kind, "size": chosen.size}
        outcome = "which take exactly the same actions" if exact else f"with an unseen score of {unseen}"
        lines.append(f"From {size_text(loaded)} to {size_text(chosen)}, {outcome}")
        lines.append(f"Saved in {out}" if out else "Save it with --out FILE.json")
        if out:
            chosen.save(out)
    if as_json:
        print_json(answer)
    else:
        print(*lines, sep="\n")


def _refuse_to_replace(policy: Path, out: Path) -> None:
    if out.resolve() in (policy.resolve(), (policy / "policy.json").resolve()):
        raise gnpkit.InputError(f"{out} is the policy itself; name another file")
