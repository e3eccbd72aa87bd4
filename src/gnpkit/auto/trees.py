"""Small decision trees that imitate a pool, as a start for evolution.

A tree grows one split at a time. After each, every split in turn is fitted again to what the rest of
the tree now does with either side (tree alternating optimisation).
"""

from dataclasses import dataclass

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.auto.options import AutoOptions
from gnpkit.auto.strategy import judgment_from
from gnpkit.graph.genome import Choice, Delays, Graph

DIRECTIONS = 24  # tried at a time
ATTEMPTS = 3


@dataclass
class _Node:
    action: int
    numbers: Floats | None = None  # of a split: a weight for each standardised feature, and the threshold
    sides: tuple["_Node", ...] = ()


class TreeFitter:
    """`gains` [sample, action] say what each action is worth in each of `observations`."""

    def __init__(
        self,
        observations: Floats,
        gains: Array,
        features: list[int],
        options: AutoOptions,
        random: np.random.Generator,
    ) -> None:
        chosen = observations[:, features]
        self._moments = np.array([chosen.mean(axis=0), chosen.std(axis=0)])
        self._points, self._gains = (chosen - self._moments[0]) / self._moments[1], gains.astype(np.float64)
        self._features, self._options, self._random = tuple(features), options, random

    def graphs(self) -> list[Graph]:
        """A tree of each size that fits."""
        everything = np.arange(len(self._points))
        root, found = _Node(int(self._gains.sum(axis=0).argmax())), list[Graph]()
        while True:
            splits = [(*self._first_split(rows), leaf) for leaf, rows in self._leaves(root, everything)]
            gain, numbers, leaf = max(splits, key=lambda split: split[0])
            if gain < 1e-3 * len(everything):
                return found
            leaf.numbers, leaf.sides = numbers, (_Node(leaf.action), _Node(leaf.action))
            for _ in range(2):
                self._refit(root, everything)
            graph = self._graph(root)
            if len(graph.nodes) > self._options.max_nodes:
                return found
            found.append(graph)

    def _parts(self, node: _Node, rows: Ints) -> list[tuple[_Node, Ints]]:
        assert node.numbers is not None
        above = self._points[rows] @ node.numbers[:-1] > node.numbers[-1]
        return [(node.sides[0], rows[~above]), (node.sides[1], rows[above])]

    def _leaves(self, node: _Node, rows: Ints) -> list[tuple[_Node, Ints]]:
        if not node.sides:
            return [(node, rows)]
        return [leaf for part in self._parts(node, rows) for leaf in self._leaves(*part)]

    def _earned(self, node: _Node, rows: Ints) -> Floats:
        earned = np.zeros(len(self._points))
        for leaf, reached in self._leaves(node, rows):
            earned[reached] = self._gains[reached, leaf.action]
        return earned[rows]

    def _first_split(self, rows: Ints) -> tuple[float, Floats]:
        """The split that best parts the samples that want the leaf's action from those that do not."""
        if len(rows) < 8:
            return 0.0, np.zeros(0)
        gains = self._gains[rows]
        wish = gains[:, gains.sum(axis=0).argmax()]
        wish = wish - wish.mean()
        directions = np.vstack([np.eye(self._points.shape[1]), self._near(self._points[rows].T @ wish, 1.0)])
        sums, places = self._cumulated(rows, directions, wish)
        below = np.arange(1, len(rows))[:, None]
        return self._best(sums[:-1] ** 2 * len(rows) / (below * (len(rows) - below)), places, directions)

    def _refit(self, node: _Node, rows: Ints) -> None:
        if not node.sides:
            node.action = int(self._gains[rows].sum(axis=0).argmax()) if len(rows) else node.action
            return
        for part in self._parts(node, rows):
            self._refit(*part)
        for_below = self._earned(node.sides[0], rows) - self._earned(node.sides[1], rows)
        caring = np.abs(for_below) > 0.02
        for attempt in range(ATTEMPTS if caring.sum() > 1 else 0):
            assert node.numbers is not None
            directions = self._near(node.numbers[:-1], 0.5 / 3**attempt)
            sums, places = self._cumulated(rows[caring], directions, for_below[caring])
            node.numbers = self._best(sums[:-1], places, directions)[1]

    def _near(self, direction: Floats, spread: float) -> Floats:
        """The direction itself, and others about it, each with no more terms than allowed."""
        noise = (
            self._random.standard_normal((DIRECTIONS, len(direction)))
            * np.linspace(0, spread, DIRECTIONS)[:, None]
        )
        near: Floats = direction / (np.linalg.norm(direction) + 1e-12) + noise + 1e-9
        np.put_along_axis(near, np.argsort(-np.abs(near), axis=1)[:, self._options.terms :], 0, axis=1)
        return near

    def _cumulated(self, rows: Ints, directions: Floats, wish: Floats) -> tuple[Floats, Floats]:
        """[sample, direction], in order along each direction: the wishes so far, and the places."""
        places = directions @ self._points[rows].T
        order = np.argsort(places, axis=1)
        return np.cumsum(wish[order], axis=1).T, np.take_along_axis(places, order, axis=1).T

    def _best(self, merits: Floats, places: Floats, directions: Floats) -> tuple[float, Floats]:
        row, column = np.unravel_index(merits.argmax(), merits.shape)
        return float(merits[row, column]), np.append(directions[column], places[row : row + 2, column].mean())

    def _graph(self, root: _Node) -> Graph:
        splits = [root]
        for node in splits:
            splits += [side for side in node.sides if side.sides]
        actions = sorted({side.action for node in splits for side in node.sides if not side.sides})
        numbers = {id(node): number for number, node in enumerate(splits)}
        choices = []
        for node in splits:
            assert node.numbers is not None
            links = [numbers[id(s)] if s.sides else len(splits) + actions.index(s.action) for s in node.sides]
            judgment, turned = judgment_from(node.numbers, self._features, self._moments, self._options.terms)
            choices.append(Choice(tuple(links[::-1] if turned else links), judgment))
        choices += [Choice((0,), action=action) for action in actions]
        return Graph(0, tuple((choice,) for choice in choices), Delays(processing=self._options.max_nodes))
