"""All that `auto` knows between two generations, and what its stages work with."""

from dataclasses import dataclass
from random import Random
from typing import Literal

import numpy as np

from gnpkit.arrays import Ints
from gnpkit.auto.breeding import Breeder, Brood
from gnpkit.auto.charting import Chart
from gnpkit.auto.choosing import Candidate, Judge
from gnpkit.auto.draft import Draft
from gnpkit.auto.options import AutoOptions
from gnpkit.auto.plan import Plan, Round
from gnpkit.auto.survey import Survey
from gnpkit.auto.tuner import Tuner
from gnpkit.engine.controller import Controller
from gnpkit.engine.results import Episodes
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.training.checkpoint import StoredArray
from gnpkit.training.method import Search

Stage = Literal[
    "survey",
    "inherit",
    "chart",
    "evolve",
    "accumulate",
    "tune",
    "imitate",
    "shrink",
    "polish",
    "choose",
    "done",
]


@dataclass(frozen=True)
class Ladder:
    """Pools of rising size that imitate the teacher."""

    aim: StoredArray  # the teacher's validation scores
    samples: bool  # it does better by sampling its actions
    lags: int  # how many steps back it looks
    sizes: tuple[int, ...]  # those still to try
    first_episode: int  # of the training episodes whose decisions are imitated
    episodes: int
    pools: tuple[Candidate, ...] = ()


@dataclass(frozen=True)
class Peak:
    """The teacher when it trained best, to go back to if it collapses."""

    teacher: Draft
    level: float
    caution: float = 1.0  # a factor on the rate, halved by each collapse


@dataclass(frozen=True)
class State:
    stage: Stage
    round: Round
    best: Candidate
    survey: Survey = Survey(0.0, False, 1.0)  # noqa: RUF009
    pace: float = 0.0  # steps a second
    chart: Chart | None = None  # until a pool has been fitted to its plan
    brood: Brood | None = None
    hard_seeds: tuple[int, ...] = ()  # on which a graph that looked perfect failed
    teacher: Draft | None = None  # the large pool
    peak: Peak | None = None
    ladder: Ladder | None = None
    student: Draft | None = None  # the small one
    finalists: tuple[Candidate, ...] = ()
    audited: float = 0.0  # the round's progress when the teacher was last validated
    levels: tuple[float, float] = (0.0, 0.0)  # its recent training score, now and then
    imitated: bool = False  # graphs have been fitted to it in this round
    graphs_lead: bool = False  # tuning has had its turn in this round, and was no better
    before: Candidate | None = None  # the result of the round before


@dataclass(frozen=True)
class Workshop:
    """Made anew for each generation."""

    search: Search
    options: AutoOptions
    plan: Plan
    judge: Judge
    breeder: Breeder
    tuner: Tuner
    random: np.random.Generator

    def fresh_seeds(self, count: int) -> Ints:
        """The step count only grows, and by at least one an episode, so no seed comes twice."""
        return episode_seeds(Purpose.TRAINING, self.search.settings.seed, count, self.search.runner.steps)

    def record(self, controller: Controller, steps: float, share: float) -> Episodes:
        """New episodes, as many as `Plan.episodes` gives, with their trace."""
        seeds = self.fresh_seeds(self.plan.episodes(steps, share))
        return self.search.runner.play(controller, seeds, record=True)

    def dice(self) -> Random:
        """Much quicker than NumPy's generator at drawing one thing at a time."""
        return Random(int(self.random.integers(2**63)))

    def validation_episodes(self, share: float) -> int:
        share *= 2 if self.search.runner.world.compiled else 1  # there, to play is cheaper than to learn
        return min(self.plan.episodes(share * self.plan.steps, 2 * share), 8000)
