"""Running every kernel of `auto` once on made-up turns, so that none is compiled on the search's clock."""

from random import Random

import numpy as np

from gnpkit.auto.breeding import Breeder
from gnpkit.auto.draft import empty_draft
from gnpkit.auto.tuner import Lesson, Tuner
from gnpkit.auto.variation import Variation
from gnpkit.engine.frame import CHANCE, NOTES_END, OBSERVATION
from gnpkit.engine.results import Trace
from gnpkit.rules.distil import Distiller
from gnpkit.rules.pool import Rule
from gnpkit.rules.samples import Samples


def rehearse(breeder: Breeder, tuner: Tuner) -> None:
    runner, interface, random = tuner.runner, tuner.interface, np.random.default_rng(0)
    frames = np.tile(runner.world.new_frame(), (2, 1))
    frames[:, CHANCE], frames[:, NOTES_END] = 1, (1, 2)
    trace = Trace(frames, np.zeros(2, np.int32), np.array([2]))
    observations = frames[:, OBSERVATION : interface.layout.allowed]
    runner.warm_up(
        breeder.controller([Variation(interface, breeder.options, observations, Random(0)).seedling()])
    )
    draft = empty_draft(interface, np.array(interface.action_values, np.float64))
    runner.warm_up(tuner.controller(draft))
    tuner.learn(draft, trace, Lesson(0.1, 0.1, 0.9), random)
    samples = Samples(trace, trace.acting, interface, 1)
    distiller = Distiller(
        samples, samples.probabilities(np.zeros(samples.allowed.shape, np.float32)), (), 1, random
    )
    distiller.rules(distiller.resize(distiller.start([Rule((), 0, 1.0)]), 2))
