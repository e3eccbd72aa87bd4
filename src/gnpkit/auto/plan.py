"""Turning any kind of budget into shares of a round, and shares into numbers of episodes."""

from dataclasses import dataclass

from gnpkit.training.method import Search

TEAM = 16  # episodes come in multiples of this, so that as many workers all have work
_GENERATION_STEPS = {True: 40_000, False: 8_000}  # what a generation is taken to cost, if compiled or not


@dataclass(frozen=True)
class Round:
    """One pass through the stages. It ends with the budget, or after `most_steps`."""

    most_steps: int
    number: int = 0
    began: tuple[float, float, float] = (0, 0, 0)  # the seconds, steps and generations used before it


def used(search: Search) -> tuple[float, float, float]:
    return search.clock(), search.runner.steps, search.generation + 1


class Plan:
    """`pace` is the steps that a second has lately bought, and `episode_steps` what an episode costs."""

    def __init__(self, search: Search, current: Round, pace: float, episode_steps: float) -> None:
        self._search, self._round, self.episode_steps = search, current, episode_steps
        self._lengths = [
            None if whole is None else max(whole - before, 1e-9)
            for whole, before in zip(search.budget, current.began, strict=True)
        ]
        prices = (pace, 1, _GENERATION_STEPS[search.runner.world.compiled])
        in_steps = (length * price for length, price in zip(self._lengths, prices, strict=True) if length)
        self.steps = min([current.most_steps, *in_steps])  # that the whole round can expect

    def progress(self) -> float:
        """The share of the round that will be gone after this generation, as far as is known."""
        since = [now - before for now, before in zip(used(self._search), self._round.began, strict=True)]
        shares = (part / whole for part, whole in zip(since, self._lengths, strict=True) if whole)
        return max([since[1] / self._round.most_steps, *shares])

    def episodes(self, steps: float, share: float, least: int = TEAM) -> int:
        """The episodes that take about `steps`: at least `least`, but at most `share` of the round."""
        affordable = int(share * self.steps / self.episode_steps)
        count = max(1, round(min(affordable, max(least, steps / self.episode_steps))))
        return count if count < TEAM else count // TEAM * TEAM

    def steps_left(self) -> float:
        """Of a budget in steps, which must not be overrun."""
        budget = self._search.budget.steps
        return float("inf") if budget is None else budget - self._search.runner.steps
