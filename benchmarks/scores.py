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
UNTUNED = {  # no constant of `auto` was set by looking at these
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


def results_of(one: dict[str, Any], path: Path) -> list[dict[str, Any]]:
    rows = map(json.loads, path.read_text().splitlines() if path.exists() else [])
    own = (row for row in rows if (row["world"], row["settings"]) == (one["world"], one["settings"]))
    return sorted(own, key=lambda row: row["seed"])


def table_row(one: dict[str, Any], rows: list[dict[str, Any]]) -> str:
    given = {name: one["settings"][name] for name in ("seconds", "max_rules") if name in one["settings"]}
    asked = " ".join(f"`--{name.replace('_', '-')} {value:g}`" for name, value in given.items())
    means = [row["mean"] for row in rows]
    scores = f"{median(means):.4g} | {min(means):.4g} to {max(means):.4g}"
    sizes = " ".join(f"{row['size']}{'n' if row['kind'] == 'graph' else 'r'}" for row in rows)
    steps, seconds = (median(row[name] for row in rows) for name in ("steps", "search_seconds"))
    return f"| {one['world']} | {asked} | {scores} | {sizes} | {steps / 1e6:.3g} | {seconds:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.scores", description=__doc__)
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("--worlds", nargs="+", help="only these")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument("--results", type=Path, default=RESULTS, help="the file that keeps them")
    options = parser.parse_args()
    cases = [one for group in options.groups for one in GROUPS[group]]
    cases = [one for one in cases if one["world"] in (options.worlds or [one["world"]])]
    missing = [
        (one["world"], one["settings"], seed)
        for seed in range(max(one["seeds"] for one in cases))
        for one in cases
        if seed < one["seeds"] and seed not in [row["seed"] for row in results_of(one, options.results)]
    ]
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        for done in as_completed([pool.submit(run, *arguments) for arguments in missing]):
            with options.results.open("a") as file:
                print(json.dumps(done.result()), file=file)
    print("| world | options | median | range | sizes | million steps | seconds |\n" + "|---" * 7 + "|")
    for one in cases:
        print(table_row(one, results_of(one, options.results)))


if __name__ == "__main__":
    main()
