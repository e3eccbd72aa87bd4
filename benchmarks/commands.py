"""The CPU time of each command and of its Python counterpart, on small and on large inputs.

The first run after installing includes compilation, so run it twice.
"""

import argparse
import resource
import shlex
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium
import numpy as np

import gnpkit

BOARD = {"width": 128, "height": 128, "agents": 32, "tiles": 200, "obstacles": 800}
WIDE = f"{Path(__file__).resolve()}:Wide"
SEEN = [0] * 8


class Wide(gymnasium.Env):
    """Two of 200 noisy features say which action pays."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (200,), np.float64)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.rows = list(self.np_random.normal(size=(51, 200)))
        return self.rows[-1], {}

    def step(self, action):
        seen = self.rows.pop()
        return self.rows[-1], float(action == (seen[17] + seen[130] > 0)), False, len(self.rows) == 1, {}


def explain(policy: gnpkit.Policy) -> str:
    agent = policy.agent()
    agent.act(SEEN)
    return str(agent.explain())


# For each use of a run: the command's arguments, and the same in Python.
USES = {
    "show": ("show RUN", lambda run: str(gnpkit.load(run))),
    "eval": ("eval RUN --workers 1", lambda run: gnpkit.evaluate(run, workers=1)),
    "explain": (f"explain RUN --obs {','.join(map(str, SEEN))}", lambda run: explain(gnpkit.load(run))),
    "replay": ("replay RUN --out out.gif", lambda run: gnpkit.replay(run, out="out.gif")),
    "report": ("report RUN --workers 1", lambda run: gnpkit.report(run, workers=1)),
    "shrink": ("shrink RUN --workers 1", lambda run: gnpkit.shrink(run, workers=1)),
} | {
    f"export {end}": (
        f"export RUN --out out.{end}",
        lambda run, end=end: gnpkit.load(run).export(f"out.{end}"),
    )
    for end in ("py", "c", "svg", "csv")
}
# For each input: its world, how it is trained, and its uses.
INPUTS = {
    "tileworld": ("tileworld", {"steps": 1_000_000}, "eval, report"),
    "128 x 128, 32 agents": ("tileworld", {"steps": 1_000_000}, "eval, replay, report"),
    "128 x 128, 32 agents, gnp": ("tileworld", {"method": "gnp", "generations": 2}, "eval, report"),
    "200 features": (WIDE, {"steps": 100_000}, "show, export py, export c"),
    "600 nodes": (
        "tileworld",
        {"method": "gnp", "nodes_per_function": 50, "generations": 20},
        "show, export svg, export c, shrink, report",
    ),
    "100,000 rules": (None, {}, "show, explain, eval, export py, export c, export csv, report"),
}


def command_seconds(arguments: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "gnpkit", *shlex.split(arguments)], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def print_row(name: str, job: str, arguments: str, call, /, *given, **keywords) -> None:
    as_command, began = command_seconds(arguments), time.process_time()
    call(*given, **keywords)
    print(f"| {name} | {job} | {as_command:.2f} | {time.process_time() - began:.2f} |", flush=True)


def measure(name: str) -> None:
    world, settings, uses = INPUTS[name]
    if world is None:
        from benchmarks.growth import random_pool  # a command that loads `Wide` cannot import it

        random_pool(100_000).save("RUN/policy.json")
    else:
        board = BOARD if name.startswith("128") else {}
        assigned = settings | {f"world.{key}": value for key, value in board.items()}
        arguments = f"train {shlex.quote(world)} --out RUN --workers 1"
        arguments += "".join(f" --set {key}={value}" for key, value in assigned.items())
        print_row(name, "train", arguments, gnpkit.train, world, workers=1, **assigned)
    for use in uses.split(", "):
        print_row(name, use, *USES[use], "RUN")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.commands", description=__doc__)
    parser.add_argument("--only", default="", help="the inputs whose names contain this")
    only = parser.parse_args().only
    print("| input | job | command, s | in a running Python, s |\n|---|---|---|---|")
    print(f"| | --help | {command_seconds('--help'):.2f} | |")
    for name in INPUTS:
        if only in name:
            with TemporaryDirectory() as folder, chdir(folder):
                measure(name)


if __name__ == "__main__":
    main()
