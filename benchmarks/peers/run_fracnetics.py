"""fracnetics, set up as its CartPole tutorial on that task and as its MountainCar tutorial elsewhere."""

from copy import deepcopy
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import fracnetics

from benchmarks.peers.contest import Point
from benchmarks.peers.trial import Act, Timed, Trial

POPULATION, ACTIONS_IN_A_ROW = 1000, 10
POLE_BOUNDS = [4.8, 5, 0.418, 10]  # the space itself leaves the speeds unbounded


class Tutorial(NamedTuple):
    judgments: int
    depth: int
    tournament: int
    junk: float
    crossover: float
    start_mutation: float
    boundary_mutation: float


POLE, CAR = Tutorial(1, 10, 5, 1, 0.05, 0.05, 0), Tutorial(2, 20, 4, 0.5, 0.1, 0.01, 0.05)


def controller(network: Any, depth: int) -> Act:
    network.initPathTraversal()
    return lambda observation: network.act(observation.tolist(), depth, ACTIONS_IN_A_ROW)


def train(trial: Trial) -> None:
    timed, settings = Timed(trial), POLE if trial.world == "CartPole-v1" else CAR
    space = timed.environment.observation_space
    bounds = [space.low.tolist(), space.high.tolist()]
    if settings is POLE:
        bounds = [[-bound for bound in POLE_BOUNDS], POLE_BOUNDS]
    population = fracnetics.Population(
        seed=trial.seed,
        ni=POPULATION,
        jn=settings.judgments,
        jnf=timed.inputs,
        pn=timed.actions,
        pnf=timed.actions,
        fractalJudgment=False,
        nFeatureValues=[0] * timed.inputs,
    )
    population.setAllNodeBoundaries(*bounds)
    for generation in count():
        seeds = trial.training_seeds(generation, 1)
        population.gymnasium(
            timed, seeds=seeds, dMax=settings.depth, maxSteps=1000, maxConsecutiveP=ACTIONS_IN_A_ROW
        )
        population.tournamentSelection(N=settings.tournament, E=1)
        best = deepcopy(population.individuals[population.indicesElite[0]])
        trial.offer(partial(controller, best, settings.depth))
        population.callAddDelNodes(*bounds, settings.junk)
        population.crossover(probability=settings.crossover, type="uniform")
        population.callEdgeMutation(probInnerNodes=0.05, probStartNode=settings.start_mutation)
        if settings.boundary_mutation:
            population.callBoundaryMutationUniform(settings.boundary_mutation)


def attempt(world: str, seed: int) -> list[Point]:
    return Trial(world, seed).run(train)
