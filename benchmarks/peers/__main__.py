"""Run the trials that have no result yet, then print the table and draw score against CPU time."""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor, as_completed
from itertools import product
from multiprocessing import get_context
from pathlib import Path

from benchmarks.peers.contest import EVENTS, RESULTS, TOOLS, read_results, results_file, run_trial
from benchmarks.peers.report import draw, table


def run_missing(options: argparse.Namespace) -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    RESULTS.mkdir(exist_ok=True)
    with ProcessPoolExecutor(options.jobs, get_context("spawn"), max_tasks_per_child=1) as pool:
        trials = {
            pool.submit(run_trial, tool, world, seed): tool
            for seed, world, tool in product(options.seeds, options.worlds, options.tools)
            if world in TOOLS[tool].worlds and (options.again or (world, seed) not in read_results(tool))
        }
        for trial in as_completed(trials):
            result = trial.result()
            with results_file(trials[trial]).open("a") as file:
                print(json.dumps(result), file=file)
            print(trials[trial], result["world"], "seed", result["seed"], result["points"][-1], flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--tools", nargs="*", choices=TOOLS, default=list(TOOLS), help="none: only report")
    parser.add_argument("--worlds", nargs="+", choices=EVENTS, default=list(EVENTS))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--jobs", type=int, default=1, help="trials at a time, one core each")
    parser.add_argument("--again", action="store_true", help="also run the trials that have a result")
    parser.add_argument("--plot", type=Path, default=RESULTS / "peers.png")
    options = parser.parse_args()
    run_missing(options)
    print(table())
    draw(options.plot)


if __name__ == "__main__":
    main()
