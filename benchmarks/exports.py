"""The size and speed of a policy's exports, of `agent.act` and of its report.

    python -m benchmarks.exports [RUN]...

Without a run, it trains the default policies for tileworld and CartPole-v1. Decisions are timed in CPU
time on observations that the policy met in play, and the median of several rounds counts.
"""

import runpy
import subprocess
import sys
import time
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

import gnpkit
from gnpkit.engine.frame import AGENT, OBSERVATION
from gnpkit.engine.runner import Runner
from gnpkit.policy.text import size_text
from gnpkit.worlds.resolve import world_for

ROUNDS, STEPS = 7, 10_000
TIMER = """
#include <stdio.h>
#include <time.h>
#include "policy.h"
static policy_value seen[STEPS][POLICY_FEATURES];
int main(void)
{
    policy_agent agent;
    long total = 0;
    for (int cell = 0; cell < STEPS * POLICY_FEATURES; cell++) {
        double value;
        if (fread(&value, sizeof value, 1, stdin) != 1) return 1;
        seen[cell / POLICY_FEATURES][cell % POLICY_FEATURES] = (policy_value)value;
    }
    policy_reset(&agent, 0);
    const clock_t began = clock();
    for (int step = 0; step < 20 * STEPS; step++) total += policy_act(&agent, seen[step % STEPS], NULL);
    printf("%f", (double)(clock() - began) / CLOCKS_PER_SEC * 1e6 / (20 * STEPS));
    return total < 0 || policy_self_check();
}
"""


def observations_of(policy):
    world = world_for(policy.world, policy.interface, compiled=True)
    with Runner(world, 1, guards=policy.guards) as runner:
        trace = runner.play(policy.controller, np.arange(200 if world.compiled else 20), record=True).trace
    turns = trace.frames[trace.acting]
    seen = turns[turns[:, AGENT] == 0, OBSERVATION : policy.interface.layout.allowed]
    return np.resize(seen, (STEPS, seen.shape[1]))


def microseconds(agent, observations):
    rounds = []
    for _ in range(ROUNDS):
        began = time.process_time()
        for observation in observations:
            agent.act(observation)
        rounds.append((time.process_time() - began) / len(observations) * 1e6)
    return median(rounds)


def measure_c(folder, observations, level):
    def run(*command, given=None):
        return subprocess.run(command, cwd=folder, input=given, stdout=subprocess.PIPE, check=True).stdout

    (folder / "timer.c").write_text(TIMER)
    run("gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", level, "-c", "policy.c")
    run("gcc", "-O2", f"-DSTEPS={STEPS}", "timer.c", "policy.o", "-o", "timer")
    size = int(run("size", "policy.o").splitlines()[1].split()[3])
    return size, median(float(run("./timer", given=observations.tobytes())) for _ in range(ROUNDS))


def measure(run, folder):
    policy = gnpkit.load(run)
    observations = observations_of(policy)
    print(f"{policy.world.name}, {size_text(policy)}")
    policy.export(folder / "policy.c")
    for level in ("-O2", "-Os"):
        size, taken = measure_c(folder, observations, level)
        print(f"  C, gcc {level}      {taken:6.3f} us a decision, {size:,} bytes with its self-check")
    native = list(observations.astype(policy.interface.roles[0].observation.dtype))
    print(f"  agent.act       {microseconds(policy.agent(), native):6.2f} us")
    exported = runpy.run_path(str(policy.export(folder / "agent.py")[0]))["Agent"]()
    print(f"  exported Python {microseconds(exported, observations[:1000].tolist()):6.2f} us")
    command = [sys.executable, "-m", "gnpkit", "report", str(run), "--out", str(folder / "report.html")]
    for occasion in ("first", "again"):
        before, began = sum(getrusage(RUSAGE_CHILDREN)[:2]), time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        used, wall = sum(getrusage(RUSAGE_CHILDREN)[:2]) - before, time.perf_counter() - began
        kilobytes = (folder / "report.html").stat().st_size / 1000
        print(f"  report, {occasion}   {used:6.1f} s of CPU, {wall:.1f} s of wall clock, {kilobytes:,.0f} KB")


def main():
    with TemporaryDirectory() as name:
        folder = Path(name)
        trained = (gnpkit.train(world, out=folder / world).out for world in ("tileworld", "CartPole-v1"))
        for run in sys.argv[1:] or trained:
            measure(run, folder)


if __name__ == "__main__":
    main()
