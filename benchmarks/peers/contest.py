"""The worlds and tools of the contest, and the file that keeps each tool's results."""

import json
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

RESULTS = Path(__file__).parents[1] / "results"
Point = dict[str, Any]  # seconds, score, stderr and episodes; for gnpkit also kind and size


class Event(NamedTuple):
    peer_seconds: float
    our_seconds: tuple[float, ...]  # gnpkit plans for its budget, so each of these is a run of its own
    episodes: int  # behind the last score; earlier ones get a quarter
    max_rules: int | None = None
    target: float | None = None  # where set, what counts is the time to reach it


EVENTS = {
    "tileworld": Event(60, (3, 10, 30), 4000, 2000),
    "tileworld-dynamic": Event(60, (3, 10, 30), 400, 2000),
    "CartPole-v1": Event(60, (60,), 100, target=475),
    "MountainCar-v0": Event(60, (3, 10, 30), 200),
    "Acrobot-v1": Event(60, (10, 30), 200, 50),
    "LunarLander-v3": Event(90, (15, 45), 200, 200),
}
GYMNASIUM = [name for name in EVENTS if not name.startswith("tileworld")]


class Tool(NamedTuple):
    module: str
    package: str
    worlds: list[str]


TOOLS = {
    "gnpkit": Tool("run_gnpkit", "gnpkit", list(EVENTS)),
    "ppo": Tool("run_ppo", "stable-baselines3", list(EVENTS)),
    "neat-python": Tool("run_neat", "neat-python", GYMNASIUM),
    "fracnetics": Tool("run_fracnetics", "fracnetics", GYMNASIUM),
}


def results_file(tool: str) -> Path:
    return RESULTS / f"{tool}.jsonl"


def read_results(tool: str) -> dict[tuple[str, int], dict[str, Any]]:
    """The latest trial for each world and seed."""
    path = results_file(tool)
    trials = map(json.loads, path.read_text().splitlines() if path.exists() else [])
    return {(trial["world"], trial["seed"]): trial for trial in trials}


def run_trial(tool: str, world: str, seed: int) -> dict[str, Any]:
    points = import_module(f"benchmarks.peers.{TOOLS[tool].module}").attempt(world, seed)
    return {"world": world, "seed": seed, "version": version(TOOLS[tool].package), "points": points}
