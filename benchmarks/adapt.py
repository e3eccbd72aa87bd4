"""After the Tile-world's turns are swapped: `adapt` beside training afresh, on one worker.

python -m benchmarks.adapt
"""

import time
from collections import defaultdict
from statistics import median

import gnpkit

SEEDS, STEPS, SWAPPED = range(5), (1_000_000, 5_000_000), {"swap_turns": True}


def timed(function, source, **settings):
    began = time.process_time()
    result = function(source, workers=1, test_episodes=2000, **settings)
    return result, time.process_time() - began


def spread(values, form):
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


if __name__ == "__main__":
    gnpkit.adapt(gnpkit.train("tileworld", steps=300_000, workers=1).policy, steps=300_000, workers=1)
    rows = defaultdict(list)
    for seed in SEEDS:
        first, seconds = timed(gnpkit.train, "tileworld", seed=seed)
        rows["the default run, before the swap"].append((first.mean, 1.0, seconds))
        for steps in STEPS:
            for function, source in ((gnpkit.adapt, first.policy), (gnpkit.train, "tileworld")):
                result, seconds = timed(function, source, seed=seed, steps=steps, world_settings=SWAPPED)
                name = f"`{function.__name__} --steps {steps}`"
                rows[name].append((result.mean, result.mean / first.mean, seconds))
    print("| run | score | share of the old score | CPU seconds |\n|---|---|---|---|")
    for name, runs in rows.items():
        columns = map(spread, zip(*runs, strict=True), (".0f", ".0%", ".1f"))
        print(f"| {name} | {' | '.join(columns)} |")
