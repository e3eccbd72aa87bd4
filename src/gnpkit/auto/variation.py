"""New and changed small graphs. Each change is made at a decision that the parent really took."""

from collections.abc import Sequence
from dataclasses import replace
from math import floor
from random import Random
from typing import NamedTuple

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.auto.options import AutoOptions
from gnpkit.graph.genome import MAX_BRANCHES, Choice, Delays, Graph
from gnpkit.graph.simplify import merged, renumbered
from gnpkit.judgments import ABOVE, EQUALS, SWITCH, Judgment
from gnpkit.rounding import rounded, weighted_sum
from gnpkit.rules.questions import FEW_VALUES
from gnpkit.worlds.interface import Interface

Values = tuple[tuple[float, ...], ...]  # what the world gets for each action
Path = Sequence[tuple[int, int]]  # the nodes that one step visited, each with its result


class Individual(NamedTuple):
    graph: Graph
    values: Values


class Decision(NamedTuple):
    observation: list[float]
    allowed: list[int]
    path: Path


def result_of(judgment: Judgment, observation: Sequence[float]) -> int:
    total = _total(judgment, observation)
    if judgment.form == SWITCH:
        return int(total)
    return int(total > judgment.threshold if judgment.form == ABOVE else total == judgment.threshold)


def _total(judgment: Judgment, observation: Sequence[float]) -> float:
    return sum(observation[place] * weight for place, weight in zip(*judgment[1:3], strict=True))


class Variation:
    """`observations` [turn, feature] give the scales of the features."""

    def __init__(
        self, interface: Interface, options: AutoOptions, observations: Floats, random: Random
    ) -> None:
        self.interface, self.options, self.random = interface, options, random
        self._observations = observations[:: len(observations) // 256 + 1]
        spans, whole = np.ptp(observations, axis=0), (observations == np.rint(observations)).all(axis=0)
        self._spreads: list[float] = np.where(spans > 0, observations.std(axis=0), 0).tolist()
        self._varying = [place for place, spread in enumerate(self._spreads) if spread] or [0]
        self._coded = set(
            np.flatnonzero((whole & (spans < FEW_VALUES)) | (interface.categories > 0)).tolist()
        )
        self._whole = whole.tolist()
        self.real = [place for place in self._varying if place not in self._coded]

    def judgment(self, at: Sequence[float]) -> Judgment:
        """A random one; its threshold is 0 or else passes through the observation `at`."""
        random, feature = self.random, self.random.choice(self._varying)
        if 0 < self.interface.categories[feature] <= MAX_BRANCHES:
            return Judgment(SWITCH, (feature,))
        if feature in self._coded:
            ordered = not self.interface.categories[feature] and random.random() < 0.3
            return Judgment(ABOVE if ordered else EQUALS, (feature,), threshold=at[feature])
        count = min(random.choice((1, 1, 2, 2, 3, 4)), self.options.terms, len(self.real))
        terms = {
            place: random.gauss(0, 1) / self._spreads[place] for place in random.sample(self.real, count)
        }
        judgment = weighted_sum(terms, self._spreads)[0]
        sums = self._sums(judgment)
        return (
            judgment if random.random() < 0.5 and sums.min() < 0 < sums.max() else self._through(judgment, at)
        )

    def tidied(self, individual: Individual) -> Individual:
        """Without unreachable or equal nodes, and with whole thresholds for whole numbers."""
        graph = merged(renumbered(individual.graph))
        nodes = list(graph.nodes)
        for number, (node,) in enumerate(nodes):
            if node.judgment and node.judgment.weights == (1,) and self._whole[node.judgment.features[0]]:
                whole = node.judgment._replace(threshold=float(floor(node.judgment.threshold)))
                nodes[number] = (node._replace(judgment=whole),)
        return Individual(replace(graph, nodes=tuple(nodes)), individual.values)

    def seedling(self) -> Individual:
        """One judgment, and an action for each of its results."""
        judgment = self.judgment(self.random.choice(self._observations).tolist())
        count, known = self.interface.result_count(judgment), range(len(self.interface.actions))
        actions = (
            self.random.sample(known, 2) if count == 2 <= len(known) else self.random.choices(known, k=count)
        )
        if 1 < len(self.interface.roles) <= MAX_BRANCHES:
            judgment = Judgment(SWITCH, (0,))
            actions = [self.random.choice(role.action_numbers) for role in self.interface.roles]
        distinct = list(dict.fromkeys(actions))[: self.options.max_nodes - 1]
        links = tuple(1 + distinct.index(action) if action in distinct else 1 for action in actions)
        nodes = [Choice(links, judgment), *(Choice((0,), action=action) for action in distinct)]
        graph = Graph(0, tuple((node,) for node in nodes), Delays(processing=self.options.max_nodes))
        return Individual(graph, self.interface.action_values)

    def mutant(self, parent: Individual, decision: Decision, mate: Graph) -> Individual:
        random, nodes, start = self.random, [node[0] for node in parent.graph.nodes], parent.graph.start
        asked = [(node, result) for node, result in decision.path if nodes[node].judgment is not None]
        taken = nodes[decision.path[-1][0]].action
        other = random.choice([action for action in decision.allowed if action != taken] or [0])
        node, result = random.choice(asked or decision.path)
        judgment, roll = nodes[node].judgment, random.random()
        if self.interface.learns_values and taken is not None and random.random() < 0.25:
            return Individual(parent.graph, self._moved(parent.values, taken))
        if (
            judgment is not None
            and judgment.form == ABOVE
            and judgment.features[0] in self.real
            and roll < 0.45
        ):
            nodes[node] = nodes[node]._replace(judgment=self._adjusted(judgment))
        elif (roll := random.random()) < 0.5 or judgment is None:
            start = self._split(nodes, start, asked, decision.observation, other)
        elif roll < 0.65:
            _relink(nodes, *asked[-1], _action_node(nodes, start, other))
        elif roll < 0.75:
            new = self.judgment(decision.observation)
            links = nodes[node].links * MAX_BRANCHES
            nodes[node] = Choice(links[: self.interface.result_count(new)], new)
        elif roll < 0.85:
            start = _bypass(nodes, start, node, random.choice(nodes[node].links))
        elif roll < 0.95:  # this is what gives a graph memory
            _relink(nodes, *random.choice(decision.path), random.randrange(len(nodes)))
        else:
            _relink(nodes, node, result, _graft(nodes, start, mate, random.randrange(len(mate.nodes))))
        return Individual(
            replace(parent.graph, start=start, nodes=tuple((node,) for node in nodes)), parent.values
        )

    def _split(self, nodes: list[Choice], start: int, asked: Path, at: list[float], action: int) -> int:
        """Put a judgment on the path, one result of which leads to another action. Gives the new start."""
        place = len(asked) if self.random.random() < 0.6 else self.random.randint(0, len(asked))
        judgment, target = self.judgment(at), _action_node(nodes, start, action)
        onward = nodes[asked[place - 1][0]].links[asked[place - 1][1]] if place else start
        links = [onward] * self.interface.result_count(judgment)
        links[self.random.randrange(2) if judgment.form == ABOVE else result_of(judgment, at)] = target
        if place:
            _relink(nodes, *asked[place - 1], len(nodes))
        else:
            for number, node in enumerate(nodes):
                if node.links == (start,):
                    _relink(nodes, number, 0, len(nodes))
        nodes.append(Choice(tuple(links), judgment))
        return start if place else len(nodes) - 1

    def _adjusted(self, judgment: Judgment) -> Judgment:
        """With its threshold moved, or turned about a point on it."""
        random, sums, size = self.random, self._sums(judgment), 10 ** self.random.uniform(-1.5, -0.2)
        terms, spread = dict(zip(judgment.features, judgment.weights, strict=True)), float(sums.std())
        if random.random() < 0.35 or len(self.real) < 2 or self.options.terms < 2 or not spread:
            moved = judgment.threshold + size * spread * random.gauss(0, 1)
            return judgment._replace(threshold=rounded(moved, 0.02 * spread))
        terms = {place: weight for place, weight in terms.items() if self._spreads[place]}
        if len(terms) > 1 and random.random() < 0.15:
            del terms[random.choice(list(terms))]
        else:
            if len(terms) < self.options.terms and (len(terms) == 1 or random.random() < 0.4):
                terms.setdefault(random.choice([p for p in self.real if p not in terms] or self.real), 0.0)
            for place in terms:
                terms[place] += size * spread / self._spreads[place] * random.gauss(0, 1)
        # The sign stays, so that the links keep their meaning.
        turned, factor = weighted_sum(terms, self._spreads)
        if factor < 0:
            turned = turned._replace(weights=tuple(-weight for weight in turned.weights))
        if judgment.threshold == 0:
            return turned
        nearest = np.argsort(np.abs(sums - judgment.threshold), kind="stable")[:8].tolist()
        at = self._observations[random.choice(nearest)].tolist()
        return self._through(turned, at, (judgment.threshold - _total(judgment, at)) * abs(factor))

    def _sums(self, judgment: Judgment) -> Floats:
        sums: Floats = (self._observations[:, judgment.features] * judgment.weights).sum(axis=1)
        return sums

    def _through(self, judgment: Judgment, at: Sequence[float], offset: float = 0.0) -> Judgment:
        resolution = 0.02 * self._spreads[judgment.features[0]]
        return judgment._replace(threshold=rounded(_total(judgment, at) + offset, resolution))

    def _moved(self, values: Values, action: int) -> Values:
        size, row = 10 ** self.random.uniform(-1.5, -0.4), []
        for value, low, high in zip(
            values[action], *(b[action] for b in self.interface.value_bounds), strict=True
        ):
            moved = rounded(value + size * (high - low) * self.random.gauss(0, 1), 0.01 * (high - low))
            row.append(float(min(max(moved, low), high)))
        return (*values[:action], tuple(row), *values[action + 1 :])


def _action_node(nodes: list[Choice], start: int, action: int) -> int:
    nodes.append(Choice((start,), action=action))
    return len(nodes) - 1


def _relink(nodes: list[Choice], node: int, result: int, target: int) -> None:
    links = list(nodes[node].links)
    links[min(result, len(links) - 1)] = target
    nodes[node] = nodes[node]._replace(links=tuple(links))


def _bypass(nodes: list[Choice], start: int, node: int, target: int) -> int:
    """Lead whatever led to `node` to `target` instead. Gives the new start."""
    for number, choice in enumerate(nodes):
        nodes[number] = choice._replace(
            links=tuple(target if link == node else link for link in choice.links)
        )
    return target if start == node else start


def _graft(nodes: list[Choice], start: int, mate: Graph, entry: int) -> int:
    """Add a copy of the mate whose actions lead back to `start`, and say where its node `entry` is."""
    first = len(nodes)
    for (choice,) in mate.nodes:
        links = (start,) if choice.judgment is None else tuple(first + link for link in choice.links)
        nodes.append(choice._replace(links=links))
    return first + entry
