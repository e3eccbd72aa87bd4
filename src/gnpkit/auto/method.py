"""`auto`: the order of its stages, the last choice, and the rounds that a large budget is spent in."""

from dataclasses import replace

from threadpoolctl import ThreadpoolController

from gnpkit.auto import evolving, handover, opening, pool_stages, shrinking
from gnpkit.auto.breeding import Breeder
from gnpkit.auto.choosing import Judge, lead_of, untried
from gnpkit.auto.options import AutoOptions
from gnpkit.auto.plan import Plan, Round, used
from gnpkit.auto.rehearsal import rehearse
from gnpkit.auto.soundness import check_state
from gnpkit.auto.state import State, Workshop
from gnpkit.auto.tuner import Tuner
from gnpkit.baselines.table import Table
from gnpkit.policy.policy import Policy
from gnpkit.rules.pool import Pool
from gnpkit.training.method import Budget, Method, Report, Search

COMPILED_STEPS, PYTHON_STEPS = 20_000_000, 2_000_000
FIRST_ROUND, LATER_ROUNDS = 5, 3  # times the default budget; times the round before
ADAPTING = 4  # a policy that only adapts gets this many times less
CHOICE_SHARE = 0.04
_STAGES = {
    "survey": opening.survey,
    "inherit": opening.inherit,
    "chart": pool_stages.chart,
    "evolve": evolving.evolve,
    "accumulate": handover.accumulate_rules,
    "tune": pool_stages.tune,
    "imitate": handover.imitate,
    "shrink": shrinking.shrink,
    "polish": pool_stages.polish,
}


class Auto(Method[State]):
    state_type = State
    plans_ahead = True

    def __init__(self, search: Search, options: AutoOptions) -> None:
        super().__init__(search, options)
        self._breeder, self._tuner = Breeder(self.runner, options), Tuner(self.runner, options)
        self._default_steps = COMPILED_STEPS if self.world.compiled else PYTHON_STEPS
        self._libraries = ThreadpoolController()

    def default_budget(self) -> Budget:
        return Budget(steps=self._default_steps // (1 if self.search.origin is None else ADAPTING))

    def warm_up(self) -> None:
        rehearse(self._breeder, self._tuner)

    def start(self) -> State:
        origin = self.search.origin
        best = untried(Pool(()), (origin or self.world).interface.action_values)
        if origin is not None and not isinstance(origin.program, Table):
            best = replace(best, program=origin.program)
        return State("survey", Round(FIRST_ROUND * self._default_steps), best)

    def advance(self, state: State) -> tuple[State, Report]:
        search, seconds, steps = self.search, self.search.clock(), self.runner.steps
        if state.round.number and not any(state.round.began):
            state = replace(state, round=replace(state.round, began=(seconds, steps, search.generation)))
        shop = self._workshop(state)
        ends = state.stage == "choose" or shop.plan.progress() >= pool_stages.POLISH_ENDS
        # One thread, so that sums are added in the same order on any number of cores.
        with self._libraries.limit(limits=1):
            stage = self._choose if ends and state.stage != "survey" else _STAGES[state.stage]
            after, report = stage(shop, state)
        if after.stage != "done" and search.generation + 1 == search.budget.generations:
            after = replace(after, stage="done")
        if report.stage not in ("shrink", "imitate"):  # these mostly think
            pace = max((self.runner.steps - steps) / max(search.clock() - seconds, 1e-6), 1)
            after = replace(after, pace=1 / (0.7 / state.pace + 0.3 / pace) if state.pace else pace)
        return after, report

    def _workshop(self, state: State) -> Workshop:
        plan = Plan(self.search, state.round, state.pace, state.survey.steps, self.options.batch)
        judge = Judge(plan, state.round.number, state.survey)
        return Workshop(
            self.search, self.options, plan, judge, self._breeder, self._tuner, self.search.random()
        )

    def _choose(self, shop: Workshop, state: State) -> tuple[State, Report]:
        """Race the finalists on episodes that none has met, which are also the first of the next round."""
        judge = Judge(shop.plan, state.round.number + 1, state.survey)
        finalists = pool_stages.finalists(shop, state)
        steps = min(CHOICE_SHARE * shop.plan.steps, 0.9 * shop.plan.steps_left())
        count = min(int(steps / state.survey.steps / min(len(finalists), 3)), 20_000)
        best = judge.winner([untried(one.program, one.values) for one in finalists], count) or state.best
        ended = replace(state, best=best, stage="done")
        if not len(best.scores):  # the budget was too small to validate anything
            trained = float(state.brood.scores[0].mean()) if state.brood else state.survey.random_score
            return ended, Report("choose", trained, trained, best.program.size)
        report = Report("choose", best.mean, best.mean, best.program.size, best.mean)
        if not self._has_another_round(state):
            return ended, report
        gained = state.before is None or lead_of(best.scores, judge.scored(state.before, count).scores, 1) > 0
        return (self.extended(ended) if gained else ended), report

    def _has_another_round(self, state: State) -> bool:
        """Whether the budget has a quarter as much left as this round took."""
        spans = zip(self.search.budget, used(self.search), state.round.began, strict=True)
        return all(whole - now > (now - began) / 4 for whole, now, began in spans if whole)

    def extended(self, state: State) -> State:
        if state.stage != "done":
            return state
        following = Round(LATER_ROUNDS * state.round.most_steps, state.round.number + 1)
        return State(
            "evolve" if "evolve" in self.options.stages else "tune",
            following,
            state.best,
            state.survey,
            state.pace,
            brood=state.brood,
            teacher=state.teacher,
            before=untried(state.best.program, state.best.values),
        )

    def finished(self, state: State) -> bool:
        return state.stage == "done"

    def policy(self, state: State) -> Policy:
        bounds = {name: getattr(self.options, name) for name in ("max_rules", "max_nodes", "order", "terms")}
        settings = {**bounds, "deterministic": self.search.settings.deterministic}
        return replace(self._workshop(state).judge.policy(state.best), settings=settings)

    def check(self, state: State) -> None:
        check_state(state, self.world.interface)
