"""neat-python, set up as its pole-balancing example on CartPole and as its lunar lander elsewhere."""

import re
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import neat

from benchmarks.peers.contest import Point
from benchmarks.peers.trial import Act, Timed, Trial, episode_return

EPISODES = 5


def configuration(environment: Timed, balancing: bool) -> Any:
    text = Path(__file__).with_name("neat.ini").read_text()
    text = re.sub(r"= (.*) \| (.*)", r"= \1" if balancing else r"= \2", text)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "neat.ini")
        path.write_text(text.format(inputs=environment.inputs, actions=environment.actions))
        parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        return neat.Config(*parts, str(path))


def controller(genome: Any, config: Any) -> Act:
    activate = neat.nn.FeedForwardNetwork.create(genome, config).activate

    def act(observation: Any) -> int:
        outputs = activate(observation.tolist())
        return int(outputs[0] > 0.5) if len(outputs) == 1 else int(outputs.index(max(outputs)))

    return act


def train(trial: Trial) -> None:
    environment, balancing = Timed(trial), trial.world == "CartPole-v1"
    population = neat.Population(configuration(environment, balancing), seed=trial.seed)

    def judge(numbered: list[tuple[int, Any]], config: Any) -> None:
        seeds = trial.training_seeds(population.generation, EPISODES)
        genomes = [genome for _, genome in numbered]
        for genome in genomes:
            act = controller(genome, config)
            genome.fitness = (min if balancing else fmean)(
                [episode_return(environment, act, s) for s in seeds]
            )
        best = controller(max(genomes, key=lambda genome: genome.fitness), config)
        trial.offer(lambda: best)

    population.run(judge, 10**9)


def attempt(world: str, seed: int) -> list[Point]:
    return Trial(world, seed).run(train)
