"""What the episodes so far have shown of a world. `auto` takes its scales from this."""

from dataclasses import dataclass, replace

import numpy as np

from gnpkit.engine.frame import REWARD, STATUS, TRUNCATED
from gnpkit.engine.results import Episodes


@dataclass(frozen=True)
class Survey:
    random_score: float  # the mean score of random play
    sparse: bool  # nearly all random episodes tie, so a gradient sees little
    steps: float  # of a recent episode, over all its agents
    longest: int = 1
    cut_short: bool = False  # episodes have a time limit, and `longest` has met it
    top_reward: float = 0.0  # the highest of one turn
    random_spread: float = 0.0  # the standard deviation of random play's scores

    def after(self, episodes: Episodes) -> "Survey":
        """With what some recorded episodes add."""
        frames = episodes.trace.frames
        return replace(
            self,
            steps=max(1.0, float(episodes.steps.mean()), 0.6 * self.steps),  # a few short ones prove little
            longest=max(self.longest, int(episodes.steps.max())),
            cut_short=self.cut_short or bool((frames[:, STATUS] == TRUNCATED).any()),
            top_reward=max(self.top_reward, float(frames[:, REWARD].max(initial=0))),
        )

    def is_beaten_by(self, score: float) -> bool:
        """Whether this is clearly better than random play's. To do nothing is often a little better."""
        return score - self.random_score > self.random_spread / 2

    @property
    def ceiling(self) -> float:
        """The score of an episode that earns the highest reward in every step up to its time limit."""
        known = self.cut_short and self.top_reward > 0
        return self.longest * self.top_reward * (1 - 1e-9) if known else np.inf


def survey_of(random_play: Episodes) -> Survey:
    scores = random_play.scores
    ties = np.unique(scores, return_counts=True)[1].max()
    fixed_length = len(scores) >= 8 and np.ptp(random_play.steps) == 0
    sparse = len(scores) > 1 and ties >= 0.85 * len(scores)
    first = Survey(float(scores.mean()), bool(sparse), 1.0, cut_short=bool(fixed_length))
    return replace(first, random_spread=float(scores.std())).after(random_play)
