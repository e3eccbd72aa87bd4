"""What `auto` scores with its default settings. Runs what has no result yet, then prints the table.

Budgets are on the wall clock, so give each job a core of its own.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import gnpkit

RESULTS = Path(__file__).parent / "results" / "scores.jsonl"
SECONDS = {
    "CartPole-v1": 2,
    "MountainCar-v0": 30,
    "Acrobot-v1": 30,
    "LunarLander-v3": 90,
    "Pendulum-v1": 60,
    "FrozenLake-v1": 20,
    "Taxi-v4": 60,
    "minigrid:MiniGrid-DoorKey-5x5-v0": 120,
}
TWINS = ["CartPole-v1", "MountainCar-v0", "Acrobot-v1", "Pendulum-v1"]
UNTUNED = {  # no choice in `auto` was made by looking at these
    "mpe2:mpe/simple_spread-v4": 60,
    "MountainCarContinuous-v0": 20,
    "LunarLanderContinuous-v3": 60,
    "Blackjack-v1": 10,
    "FrozenLake8x8-v1": 20,
}


def case(world: str, seeds: int, **settings: Any) -> dict[str, Any]:
    return {"world": world, "seeds": seeds, "settings": {"workers": 1, "test_episodes": 500, **settings}}


GROUPS = {
    "gymnasium": [case(world, 5, seconds=seconds, compiled=False) for world, seconds in SECONDS.items()],
    "twins": [case(world, 5, seconds=SECONDS[world] / 10) for world in TWINS],
    "untuned": [case(world, 3, seconds=seconds) for world, seconds in UNTUNED.items()],
    "tileworld": [
        case("tileworld", 3, workers=2, test_episodes=4000),
        case("tileworld", 3, workers=2, test_episodes=4000, seconds=120),
        case("tileworld", 3, workers=2, test_episodes=4000, max_rules=50),
        case("tileworld-dynamic", 3, workers=2, test_episodes=400, seconds=30),
    ],
}


def run(world: str, settings: dict[str, Any], seed: int) -> dict[str, Any]:
    summary = gnpkit.train(world, seed=seed, **settings).summary()
    facts = {name: summary[name] for name in ("mean", "stderr", "kind", "size", "steps", "search_seconds")}
    return {"world": world, "settings": settings, "seed": seed, **facts}


def results_of(one: dict[str, Any]) -> dict[int, dict[str, Any]]:
    rows = map(json.loads, RESULTS.read_text().splitlines() if RESULTS.exists() else [])
    return {
        row["seed"]: row for row in rows if (row["world"], row["settings"]) == (one["world"], one["settings"])
    }


def table(cases: list[dict[str, Any]]) -> str:
    lines = [
        "| world | settings | median score | range over seeds | sizes | steps | seconds |",
        "|---" * 7 + "|",
    ]
    for one in cases:
        if rows := [row for _, row in sorted(results_of(one).items())]:
            asked = ", ".join(
                f"{name}={one['settings'][name]:g}"
                for name in ("seconds", "max_rules")
                if name in one["settings"]
            )
            means, sizes = (
                [row["mean"] for row in rows],
                " ".join(f"{row['size']}{row['kind'][0]}" for row in rows),
            )
            steps, seconds = (median(row[name] for row in rows) for name in ("steps", "search_seconds"))
            scores = f"{median(means):.4g} | {min(means):.4g} to {max(means):.4g}"
            lines.append(f"| {one['world']} | {asked} | {scores} | {sizes} | {steps:,.0f} | {seconds:.1f} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.scores", description=__doc__)
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time; 0 only prints")
    options = parser.parse_args()
    cases = [one for group in options.groups for one in GROUPS[group]]
    missing = [
        (one, seed)
        for seed in range(5)
        for one in cases
        if seed < one["seeds"] and seed not in results_of(one)
    ]
    if options.jobs:
        with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
            for done in as_completed(
                pool.submit(run, one["world"], one["settings"], seed) for one, seed in missing
            ):
                with RESULTS.open("a") as file:
                    print(json.dumps(done.result()), file=file)
    for group in options.groups:
        print(table(GROUPS[group]), end="\n\n")


if __name__ == "__main__":
    main()
