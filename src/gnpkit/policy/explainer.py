"""Reading what the acting code left behind: its notes, its scratch space and its frame."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gnpkit.arrays import Array, Floats
from gnpkit.baselines.table import Table
from gnpkit.engine.frame import ACTION, OBSERVATION
from gnpkit.engine.turn import MEMORY, TURNS, Scene
from gnpkit.graph.genome import MAX_BRANCHES, Graph
from gnpkit.judgments import ABOVE, Judgment
from gnpkit.policy.explanation import Explanation, Firing, Visit, percent
from gnpkit.policy.policy import Policy
from gnpkit.policy.text import idling
from gnpkit.policy.words import Words, counted
from gnpkit.rules import matching, voting
from gnpkit.rules.index import passes
from gnpkit.rules.pool import Pool


class Explainer:
    def __init__(self, policy: Policy) -> None:
        self.policy, self.words = policy, Words(policy.interface)
        self._conditions: dict[int, str] = {}

    def explain(self, scene: Scene, notes: Array, agent: int = 0, most: int | None = None) -> Explanation:
        """The decision that `agent` has just made in this scene, with at `most` so many rules."""
        interface, program, words = self.policy.interface, self.policy.program, self.words
        action, values = int(scene.frame[ACTION]), scene.frame[OBSERVATION : interface.layout.allowed]
        role = interface.role_with(action)
        allowed = scene.frame[interface.layout.allowed :]
        features = range(role.first_feature, role.first_feature + role.observation.size)
        basis = Explanation(
            words.actions[action],
            "",
            {words.feature(feature): words.value(feature, values[feature]) for feature in features},
            {words.actions[a]: self._ban(a, scene, agent) for a in role.action_numbers if not allowed[a]},
        )
        if isinstance(program, Graph):
            found = self._walk(basis, program, notes, values)
        elif isinstance(program, Table):
            found = self._look_up(basis, program, notes, role.action_numbers)
        elif program.matching == "sum":
            found = self._vote(basis, program, notes, scene.scratch, role.action_numbers, most)
        else:
            found = self._classify(basis, program, scene.scratch, role.action_numbers, most)
        meaning = words.action_values(action)
        return replace(found, reason=f"{found.reason} The world gets {meaning}.") if meaning else found

    @cached_property
    def rules_of_note(self) -> list[list[int]]:
        """For each condition that a summing pool can note, its rules."""
        assert isinstance(self.policy.program, Pool)
        places: dict[object, list[int]] = {}
        for place, rule in enumerate(self.policy.program.rules):
            places.setdefault(rule.condition, []).append(place)
        return list(places.values())

    @cached_property
    def row_of_notes(self) -> dict[tuple[int, ...], int]:
        assert isinstance(self.policy.program, Table)
        return {row.results: place for place, row in enumerate(self.policy.program.rows)}

    def _ban(self, action: int, scene: Scene, agent: int) -> str:
        steps = scene.history.reshape(len(scene.memory) // MEMORY, scene.depth, scene.features + 1)[agent]
        for guard in self.policy.guards:
            if action in guard.forbidden and all(
                test.lag < scene.memory[agent * MEMORY + TURNS]
                and passes(test, np.array([_measure(test.judgment, steps[test.lag])]))[0]
                for test in guard.condition
            ):
                return f"a guard says: {self.words.guard(guard)}"
        return "the action mask forbids it"

    def _idled(self, basis: Explanation, cause: str) -> str:
        return f"{cause}, so the agent {idling(self.policy)}{', if that is allowed' * bool(basis.forbidden)}."

    def _walk(self, basis: Explanation, graph: Graph, notes: Array, values: Floats) -> Explanation:
        path, words, acted, count = [], self.words, False, len(graph.nodes[0])
        for note in notes.tolist():
            place, result = divmod(note, MAX_BRANCHES)
            node, choice = divmod(place, count)
            links, judgment, action = graph.nodes[node][choice]
            onward, acted = links[result if judgment else 0], action is not None and not result
            if judgment is not None:
                measured = f" (it is {_measure(judgment, values):.5g})" if judgment.form == ABOVE else ""
                text = f"{words.outcome(judgment, [result])}{measured}, so go to node {onward}"
            elif action is None:
                text = f"skip to node {onward}"
            elif acted:
                then = "" if graph.tree else f"; the next step starts at node {onward}"
                text = f"do {words.actions[action]}{then}"
            else:
                text = f"{words.actions[action]} is not allowed"
                text += "" if graph.tree else f", so go on to node {onward}"
            path.append(Visit(node, onward, f"choice {choice + 1} of {count}: {text}" if count > 1 else text))
        first, last = path[0].node, path[-1].node
        if not acted:
            late = f"The step ran out of time after {counted(len(path), 'node')}"
            reason = self._idled(basis, "The tree's action is not allowed" if graph.tree else late)
        elif len(path) == 1:
            reason = f"This step started at node {first}, which takes this action without looking."
        else:
            reason = f"This step started at node {first}, and what the agent saw led to node {last}."
        if graph.samples:
            reason += " A node usually makes its best-valued choice, and sometimes a random one."
        return replace(basis, reason=reason, path=tuple(path))

    def _firings(
        self, pool: Pool, places: Array, matches: Floats, own: range, most: int | None
    ) -> list[Firing]:
        actions, strengths = self._rule_arrays
        gifts = matches * strengths[places]
        order = np.flatnonzero((actions[places] >= own.start) & (actions[places] < own.stop))
        if most is not None and most < len(order):
            order = order[np.argpartition(-abs(gifts[order]), most)[:most]]
        order = order[np.lexsort((places[order], -abs(gifts[order])))]
        firings = []
        for place, gives, match in zip(
            *(part[order].tolist() for part in (places, gifts, matches)), strict=True
        ):
            condition, action, _ = pool.rules[place]
            if place not in self._conditions:
                self._conditions[place] = self.words.condition(condition, pool.matching == "sum")
            firings.append(
                Firing(place + 1, self._conditions[place], self.words.actions[action], gives, match)
            )
        return firings

    @cached_property
    def _rule_arrays(self) -> tuple[Array, Floats]:
        """Each rule's action, and its strength as the acting code rounds it."""
        pool = self.policy.program
        assert isinstance(pool, Pool)
        actions = np.array([rule.action for rule in pool.rules])
        strengths = np.array([rule.strength for rule in pool.rules])
        if pool.matching == "sum":
            return actions, voting.in_hundredths(strengths) / voting.UNIT
        return actions, matching.whole_strengths(strengths) / matching.UNIT

    def _scored(self, basis: Explanation, rules: list[Firing], scores: dict[int, float]) -> Explanation:
        """For a policy that takes the allowed action with the highest score."""
        named = {self.words.actions[action]: float(score) for action, score in scores.items()}
        rivals = [score for name, score in named.items() if name not in (basis.action, *basis.forbidden)]
        reason = f"It has the highest score{' of the allowed actions' * bool(basis.forbidden)}"
        return replace(
            basis,
            reason=reason + (", and comes first among equals." if named[basis.action] in rivals else "."),
            rules=tuple(rules),
            scores=named,
            probabilities={name: float(name == basis.action) for name in named},
        )

    def _vote(
        self, basis: Explanation, pool: Pool, notes: Array, scratch: Array, own: range, most: int | None
    ) -> Explanation:
        places = np.array([place for note in notes.tolist() for place in self.rules_of_note[note]], int)
        rules = self._firings(pool, places, np.ones(len(places)), own, most)
        found = self._scored(basis, rules, {action: scratch[action] / voting.UNIT for action in own})
        opening = "Each rule that holds adds its strength to its action's score."
        if not pool.samples:
            return replace(found, reason=f"{found.reason} {opening}", summed=True)
        weights = scratch[voting.padded(len(self.words.actions)) :][own]
        chances = {self.words.actions[a]: float(w) for a, w in zip(own, weights / weights.sum(), strict=True)}
        reason = f"It was drawn with a chance of {percent(chances[basis.action])}. {opening[:-1]}"
        reason += ", and a higher score gives a higher chance."
        return replace(found, reason=reason, probabilities=chances, summed=True)

    def _classify(
        self, basis: Explanation, pool: Pool, scratch: Array, own: range, most: int | None
    ) -> Explanation:
        tables, unit = self.policy.controller.tables, matching.UNIT
        verdict = matching.verdict(getattr(tables, "tables", tables), self._by_action, scratch)
        rules = self._firings(pool, verdict.counted, verdict.degrees / unit, own, most)
        found = self._scored(basis, rules, {action: verdict.scores[action] / unit**2 for action in own})
        if not (found.scores or {})[basis.action]:
            return replace(found, reason=self._idled(basis, "No rule of an allowed action matches"))
        if type(self.policy) is not Policy:
            return replace(found, reason=f"{found.reason} Your own function ranked them.", scores=None)
        how = (
            " A score is the mean of what the action's best-matching rules give: how far each matches, "
            "times its strength as a share of the strongest rule's."
        )
        return replace(found, reason=found.reason + how)

    @cached_property
    def _by_action(self) -> Array:
        return np.argsort(self._rule_arrays[0], kind="stable")

    def _look_up(self, basis: Explanation, table: Table, notes: Array, own: range) -> Explanation:
        place = self.row_of_notes.get(tuple(notes.tolist()))
        if place is None:
            return replace(basis, reason=self._idled(basis, "The table has no row for this observation"))
        row, action = table.rows[place], self.words.actions.index(basis.action)
        firing = Firing(
            place + 1, self.words.condition(table.condition(row), False), basis.action, row[1][action]
        )
        found = self._scored(basis, [firing], {action: row.q_values[action] for action in own})
        return replace(found, reason=f"{found.reason} The scores are those of the table's row {place + 1}.")


def _measure(judgment: Judgment, values: Floats) -> float:
    total = 0.0
    for feature, weight in zip(judgment.features, judgment.weights, strict=True):
        total += weight * float(values[feature])
    return total
