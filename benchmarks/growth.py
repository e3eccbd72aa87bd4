"""How CPU time and memory grow when one size at a time is made ten times as large."""

import argparse
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import gnpkit
from gnpkit.judgments import SWITCH, Judgment, Test
from gnpkit.rules.pool import Pool, Rule
from gnpkit.worlds.tileworld.world import TileWorld


def train(method: str, side: int = 12, **settings: Any) -> None:
    with TemporaryDirectory() as out:
        world = {"width": side, "height": side}
        gnpkit.train(
            "tileworld", method=method, world_settings=world, out=out, workers=1, test_episodes=20, **settings
        )


def use_pool(rules: int) -> None:
    """Save, load, show and score a pool of random rules."""
    random, world = np.random.default_rng(0), TileWorld()
    tests = [
        Test(lag, Judgment(SWITCH, (n,)), (value,))
        for lag in range(3)
        for n in range(8)
        for value in range(4)
    ]
    drawn = random.integers(len(tests), size=(rules, 4)).tolist()
    pool = Pool(tuple(Rule(tuple(tests[n] for n in row), row[0] % 4, 0.25) for row in drawn))
    with TemporaryDirectory() as out:
        gnpkit.Policy(pool, world.interface, world.reference).save(Path(out, "policy.json"))
        policy = gnpkit.load(out)
    str(policy)
    gnpkit.evaluate(policy, episodes=100, workers=1)


# The work, the size that grows, and a tiny, the usual and the tenfold value of that size.
CASES: dict[str, tuple[Callable[..., None], str, tuple[int, int, int]]] = {
    "gnp, population": (partial(train, "gnp", generations=20), "population", (20, 300, 3000)),
    "gnp, generations": (partial(train, "gnp", population=30), "generations", (2, 500, 5000)),
    "gnp, map area": (partial(train, "gnp", generations=20), "side", (12, 12, 38)),
    "gnp-mra, population": (partial(train, "gnp-mra", generations=20), "population", (20, 300, 3000)),
    "gnp-mra, generations": (
        partial(train, "gnp-mra", population=30, fresh_worlds=True),
        "generations",
        (2, 50, 500),
    ),
    "auto, steps": (partial(train, "auto"), "steps", (20_000, 2_000_000, 20_000_000)),
    "auto, map area": (partial(train, "auto", steps=2_000_000), "side", (12, 12, 38)),
    "auto, max_rules": (partial(train, "auto", steps=2_000_000), "max_rules", (50, 500, 5000)),
    "a policy, rules": (use_pool, "rules", (10, 10_000, 100_000)),
}


def measure(name: str) -> str:
    work, size, values = CASES[name]
    seconds, peaks = [], []
    for value in values:  # the tiny one loads the kernels
        began = time.process_time()
        work(**{size: value})
        seconds.append(time.process_time() - began)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    cells = (
        f"{seconds[1]:.2f} to {seconds[2]:.2f}",
        f"{seconds[2] / seconds[1]:.1f}",
        f"{peaks[1]:.0f} to {peaks[2]:.0f}",
    )
    return f"| {name} | {size} {values[1]:,} to {values[2]:,} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.growth", description=__doc__)
    parser.add_argument("--only", default="", help="the cases whose names contain this")
    only = parser.parse_args().only
    print("| case | size | CPU seconds | times | peak MB |\n|---|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for row in pool.map(measure, [name for name in CASES if only in name]):
            print(row, flush=True)


if __name__ == "__main__":
    main()
