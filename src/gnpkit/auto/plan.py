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


@dataclass(frozen=True)
class Plan:
    search: Search
    round: Round
    pace: float  # the steps that a second has lately bought
    episode_steps: float  # what an episode has lately cost
    batch: int | None  # the user's choice of the least episodes at a time

    @property
    def _lengths(self) -> list[float | None]:
        """What the budget had left when the round began."""
        pairs = zip(self.search.budget, self.round.began, strict=True)
        return [None if whole is None else max(whole - before, 1e-9) for whole, before in pairs]

    @property
    def steps(self) -> float:
        """That the whole round can expect."""
        prices = (self.pace, 1, _GENERATION_STEPS[self.search.runner.world.compiled])
        in_steps = (length * price for length, price in zip(self._lengths, prices, strict=True) if length)
        return min([self.round.most_steps, *in_steps])

    def progress(self) -> float:
        """The share of the round that will be gone after this generation, as far as is known."""
        since = [now - before for now, before in zip(used(self.search), self.round.began, strict=True)]
        shares = (part / whole for part, whole in zip(since, self._lengths, strict=True) if whole)
        return max([since[1] / self.round.most_steps, *shares])

    def episodes(self, steps: float, share: float) -> int:
        """The episodes that take about `steps`: at least a batch, but at most `share` of the round."""
        # A budget in seconds gives another policy on another machine anyway, so it may suit the workers.
        batch = self.batch or (TEAM if self.search.budget.seconds is None else 4 * self.search.runner.workers)
        count = min(self.affordable(share), max(batch, round(steps / self.episode_steps)))
        return count if count < batch else count // batch * batch

    def affordable(self, share: float) -> int:
        return max(1, int(share * self.steps / self.episode_steps))

    def steps_left(self) -> float:
        """Of a budget in steps; endless without one."""
        budget = self.search.budget.steps
        return float("inf") if budget is None else budget - self.search.runner.steps
