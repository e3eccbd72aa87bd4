"""Life after training, in a world whose board carries over from each episode to the next, or is laid anew.

Each contender has a board of its own, and all start alike. What can learn keeps learning. The graph of
`gnp-ura` plays on one more such board, and its pool is scored after each of the graph's episodes.
"""

from dataclasses import replace

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.baselines.sarsa import Sarsa
from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import episode_seeds
from gnpkit.experiments.subject import Subject
from gnpkit.published.evolution import Evolution
from gnpkit.published.ledger import Ledger
from gnpkit.published.updating import Updating
from gnpkit.training.method import Search
from gnpkit.worlds.tileworld.world import TileWorld


def live_in_changing_world(subject: Subject, carry_over: bool) -> tuple[Floats, tuple[Ledger, Ledger] | None]:
    """The score of each episode, and an updated pool as it was before and after."""
    trial, method, state, world = subject.trial, subject.method, subject.state, subject.runners.test.world
    assert isinstance(world, TileWorld)
    # A run that is cut short is followed by as few episodes.
    seeds = episode_seeds(trial.purpose, 0, min(trial.changing_episodes, trial.generations or 10**9))
    world = world.carrying_over() if carry_over else world
    scores, guards = np.zeros(len(seeds)), method.runner.guards
    with Runner(world, 1, guards=guards) as board:
        if isinstance(method, Sarsa):
            for number in range(len(seeds)):
                state, scores[number] = method.learn(state, board, seeds[number], 0)
            return scores, None
        if trial.settings.run.method != "gnp-ura":
            return board.play(subject.controller, seeds, carry=True).scores, None
        assert isinstance(method, Evolution)
        graph = state.champion.graph(method.repertoire(state.sensors), subject.options)
        with Runner(world, 1, guards=guards) as graphs_board:
            search = Search(graphs_board, trial.settings.run, replace(subject.policy, source_graph=graph))
            updating = Updating(search, subject.options)
            update = first = updating.start()
            for number in range(len(seeds)):
                update, _ = updating.learn(update, seeds[number])
                scores[number] = board.play(updating.controller(update), seeds[[number]]).scores[0]
        return scores, (first.ledger, update.ledger)
