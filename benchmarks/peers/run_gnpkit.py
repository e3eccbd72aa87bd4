"""gnpkit with its default settings, on one worker, stepping Gymnasium's own environments."""

import time

import gnpkit
from benchmarks.peers.contest import EVENTS, Point
from benchmarks.peers.trial import point


def run_for(seconds: float, world: str, seed: int) -> Point:
    event, stamps = EVENTS[world], []
    result = gnpkit.train(
        world,
        seconds=seconds,
        seed=seed,
        workers=1,
        compiled=False,
        max_rules=event.max_rules,
        target=event.target,
        test_episodes=event.episodes // (1 if seconds == event.our_seconds[-1] else 4),
        callback=lambda generation: stamps.append(time.process_time()),
    )
    # No stamp comes before the first generation, so that one is charged its time on the wall clock.
    cpu_seconds = result.log[0]["seconds"] + stamps[-1] - stamps[0]
    facts = {"budget": seconds, "kind": result.policy.kind, "size": result.policy.size, "steps": result.steps}
    return point(cpu_seconds, result.evaluation.scores, **facts)


def attempt(world: str, seed: int) -> list[Point]:
    return [run_for(seconds, world, seed) for seconds in EVENTS[world].our_seconds]
