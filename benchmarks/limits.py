"""How long the command takes to refuse input past each limit, with 2 GB of address space."""

import json
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from gnpkit import Policy, limits
from gnpkit.policy.export.sheet import sheet_text
from gnpkit.policy.file import policy_text
from gnpkit.rules.pool import Pool
from gnpkit.worlds.tileworld.world import TileWorld

CAMERA = """
import gymnasium

class Camera(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 255, (2160, 3840, 3), "uint8")
    action_space = gymnasium.spaces.Discrete(2)
"""


def write_inputs(folder: Path) -> None:
    world = TileWorld()
    policy = Policy(Pool(()), world.interface, world.reference)
    empty = json.loads(policy_text(policy))
    nodes = [[[[0], None, 0]]] * 1_000_000
    features = [{"name": "x", "values": []}] * 2_000_000
    files = {
        "rules.json": json.dumps(
            empty | {"pool": empty["pool"] | {"rules": [[[0, 1, 2], 0, 1.0]] * (limits.RULES + 1)}}
        ),
        "nodes.json": json.dumps(empty | {"pool": None, "graph": {"start": 0, "nodes": nodes}}),
        "features.json": json.dumps(empty | {"interface": empty["interface"] | {"features": features}}),
        "lists.json": json.dumps([[]] * 30_000_000),
        "rules.csv": sheet_text(policy) + "always,do stay,1\n" * (limits.RULES + 1),
        "wide.xsb": ("#" * 4000 + "\n") * 4000,
        "tall.xsb": "#\n" * 8_000_000,
        "camera.py": CAMERA,
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    for name in "huge.json", "huge.xsb", "huge.toml":
        with (folder / name).open("wb") as file:
            file.truncate(10 * 2**30)


COMMANDS = [
    *(f"show {name}.json" for name in ("rules", "nodes", "features", "lists", "huge")),
    *(f"train {name}.xsb" for name in ("wide", "tall", "huge")),
    "show rules.csv",
    "train camera.py:Camera",
    "train tileworld --config huge.toml",
    "train tileworld --set world.width=100000",
    "train tileworld --max-rules 1000000000",
    "train tileworld --method gnp --set nodes_per_function=10000",
    "train tileworld --method gnp --set population=100000 --set nodes_per_function=1000",
]


def main() -> None:
    with TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        for command in COMMANDS:
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            ended = subprocess.run(
                [sys.executable, "-m", "gnpkit", *command.split()],
                cwd=folder,
                capture_output=True,
                text=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
            )
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            print(f"{seconds:4.1f} CPU s, exit {ended.returncode}: {command}")
            print("    ", ended.stderr.splitlines()[-1])


if __name__ == "__main__":
    main()
