"""How much faster each stage of `auto` is on several workers than on one. Needs an idle machine."""

import argparse
import time
from collections import defaultdict
from functools import partial
from itertools import count
from typing import Any

import gymnasium

import gnpkit
from gnpkit.training.loop import Generation


class Waiting(gymnasium.Wrapper):
    def __init__(self, name: str, seconds: float) -> None:
        super().__init__(gymnasium.make(name))
        self.seconds = seconds

    def step(self, action: Any) -> Any:
        time.sleep(self.seconds)
        return self.env.step(action)


def stage_seconds(log: list[dict[str, Any]]) -> dict[str, float]:
    seconds, before = defaultdict[str, float](float), 0.0
    for row in log:
        seconds[row["stage"]] += row["seconds"] - before
        before = row["seconds"]
    return {**seconds, "all": before}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.workers", description=__doc__)
    parser.add_argument("--world", default="Pendulum-v1")
    parser.add_argument("--wait", type=float, default=0.001, help="seconds added to each step")
    parser.add_argument("--workers", type=int, default=16)
    parser.add_argument("--steps", type=int, help="the budget, if not the default")
    parser.add_argument("--tuning", type=int, default=20, help="stop after so many generations of tuning")
    parser.add_argument("--cluster", help="run the several workers on this Dask cluster, such as local")
    options = parser.parse_args()
    world = partial(Waiting, options.world, options.wait) if options.wait else options.world

    def train(**resources: Any) -> gnpkit.Result:
        tuned = count(1)

        def enough(generation: Generation) -> bool:
            return generation.row["stage"] == "tune" and next(tuned) == options.tuning

        return gnpkit.train(
            world, steps=options.steps, compiled=False, test_episodes=1, callback=enough, **resources
        )

    many, one = train(workers=options.workers, cluster=options.cluster), train(workers=1)
    print("The policies are", "equal." if one.policy == many.policy else "DIFFERENT.")
    print(f"| stage | seconds on 1 | on {options.workers} | times as fast |\n|---|---|---|---|")
    together = stage_seconds(many.log)
    for stage, seconds in stage_seconds(one.log).items():
        print(f"| {stage} | {seconds:.1f} | {together[stage]:.2f} | {seconds / together[stage]:.1f} |")


if __name__ == "__main__":
    main()
