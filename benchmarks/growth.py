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


def train(method: str, side: int = 12, **settings: Any) -> int:
    with TemporaryDirectory() as out:
        settings |= {"world_settings": {"width": side, "height": side}, "test_episodes": 20}
        return gnpkit.train("tileworld", method=method, out=out, workers=1, **settings).policy.size


def random_pool(rules: int) -> gnpkit.Policy:
    random, world = np.random.default_rng(0), TileWorld()
    tests = [
        Test(lag, Judgment(SWITCH, (n,)), (value,))
        for lag in range(3)
        for n in range(8)
        for value in range(4)
    ]
    drawn = random.integers(len(tests), size=(rules, 4)).tolist()
    pool = Pool(tuple(Rule(tuple(tests[n] for n in row), row[0] % 4, 0.25) for row in drawn))
    return gnpkit.Policy(pool, world.interface, world.reference)


def use_pool(rules: int) -> int:
    """Save, load, show and score a pool of random rules."""
    with TemporaryDirectory() as out:
        random_pool(rules).save(Path(out, "policy.json"))
        policy = gnpkit.load(out)
    str(policy)
    gnpkit.evaluate(policy, episodes=100, workers=1)
    return policy.size


# The work, the size that grows, and a tiny, the usual and the tenfold value of that size.
CASES: dict[str, tuple[Callable[..., int], str, tuple[int, int, int]]] = {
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
    work(**{size: values[0]})  # loads the kernels
    figures = []
    for value in values[1:]:
        began = time.process_time()
        result = work(**{size: value})
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        figures.append((value, round(time.process_time() - began, 2), peak, result))
    cells = [f"{usual:,} to {tenfold:,}" for usual, tenfold in zip(*figures, strict=True)]
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.growth", description=__doc__)
    parser.add_argument("--only", default="", help="the cases whose names contain this")
    only = parser.parse_args().only
    print("| case | size | CPU seconds | peak MB | nodes or rules in the result |\n|---|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for row in pool.map(measure, [name for name in CASES if only in name]):
            print(row, flush=True)


if __name__ == "__main__":
    main()
