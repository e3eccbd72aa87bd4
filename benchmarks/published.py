"""The CPU cost of the published methods, on one worker.

    python -m benchmarks.published [gnp] [mra] [matching] [steps] [--reference COMMAND]

COMMAND is another implementation to time in turn with `gnp`. It is called with `static 500` and with
`dynamic 100`, and must print its CPU seconds for a run of so many generations.
"""

import argparse
import shlex
import subprocess
import time

import numpy as np

import gnpkit
from gnpkit.engine.runner import Runner
from gnpkit.published.breeding import create
from gnpkit.published.population import Breeding
from gnpkit.published.repertoire import Repertoire, find_sensors
from gnpkit.training.settings import settings_from
from gnpkit.worlds.resolve import open_world

SEEDS = range(3)


def cpu_seconds(function, *arguments, **keywords):
    began = time.process_time()
    function(*arguments, **keywords)
    return time.process_time() - began


def training_seconds(world, **settings):
    gnpkit.train(world, **settings | {"generations": 2}, workers=1, test_episodes=1)
    return np.mean([cpu_seconds(gnpkit.train, world, **settings, seed=seed, workers=1) for seed in SEEDS])


def gnp(reference):
    for world, kind, generations in (("tileworld", "static", 500), ("tileworld-dynamic", "dynamic", 100)):
        ours = training_seconds(world, method="gnp", generations=generations)
        line = f"gnp, {kind}, {generations} generations: {ours:.2f} s"
        if reference:
            theirs = float(subprocess.check_output([*shlex.split(reference), kind, str(generations)]))
            line += f"; the reference {theirs:.2f} s; ratio {ours / theirs:.2f}"
        print(line, flush=True)


def mra(_):
    print(f"gnp-mra, order 3, with its test: {training_seconds('tileworld', method='gnp-mra'):.2f} s")


def matching(_):
    """An agent scores every rule in every decision. In episodes, a memo answers what comes again."""
    observations = np.random.default_rng(0).integers(4, size=(2000, 8))
    for settings in ({"generations": 30}, {"sub_nodes": 2, "generations": 12}):
        policy = gnpkit.train("tileworld", method="gnp-mra", workers=1, test_episodes=1, **settings).policy
        asked = cpu_seconds(list, map(policy.agent().act, observations)) / len(observations)
        with Runner(open_world("tileworld"), 1) as runner:
            played = cpu_seconds(runner.play, policy.controller, np.arange(100)) / runner.steps
        rates = (f"{policy.size / seconds / 1e6:,.0f} million a second" for seconds in (asked, played))
        print("partial matching of {:,} rules: {} by an agent, {} in episodes".format(policy.size, *rates))


def steps(_):
    for name, episodes in (("tileworld", 10), ("tileworld-dynamic", 2)):
        with Runner(open_world(name), 1) as runner:
            seeds = np.arange(episodes)
            repertoire = Repertoire(find_sensors(runner, seeds, 1), runner.world.interface)
            controllers, costs = {}, {}
            for method in ("gnp", "gnp-sarsa", "credit-gnp"):
                options = settings_from({"method": method}).options
                population = create(300, Breeding(options, repertoire, np.random.default_rng(0)))
                controllers[method], costs[method] = population.controller(repertoire, options), []
                runner.warm_up(controllers[method])
            for _ in range(9):
                for method, controller in controllers.items():
                    runner.steps = 0
                    costs[method].append(cpu_seconds(runner.scores, controller, seeds) / runner.steps * 1e9)
        plain = np.median(costs["gnp"])
        print(
            name,
            *(f"{m} {np.median(c):.0f} ns ({np.median(c) / plain:.2f})" for m, c in costs.items()),
            sep="; ",
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gnp, mra, matching, steps)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--reference", metavar="COMMAND")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.reference)
