"""An evolution strategy on the numbers of one graph: its weights, thresholds and action values.

It moves a mean and a covariance toward the better half of each batch, as CMA-ES does. Since it averages
many trials, it finds its way through far more noise than picking the best of them does.
"""

from dataclasses import dataclass, replace

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.auto.variation import Individual
from gnpkit.graph.genome import Choice, Graph
from gnpkit.judgments import ABOVE, Judgment
from gnpkit.rounding import rounded, weighted_sum
from gnpkit.training.checkpoint import StoredArray
from gnpkit.worlds.interface import Interface

MOST_FEATURES = 10  # that the strategy weighs; a judgment keeps the weightiest of them
FIRST_SPREAD = 0.25
MEAN_RATE, COVARIANCE_RATE = 1.0, 0.2


@dataclass(frozen=True)
class Strategy:
    """`mean` holds, for each of `nodes`, a weight for each standardised feature and then a threshold;
    and for each of `actions` its values, as shares of their range."""

    template: Individual
    nodes: tuple[int, ...]
    features: tuple[int, ...]
    actions: tuple[int, ...]
    moments: StoredArray  # [2, feature]: their means and standard deviations
    mean: StoredArray
    covariance: StoredArray

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """Steps from the mean, in opposite pairs."""
        factor = np.linalg.cholesky(self.covariance + 1e-10 * np.eye(len(self.mean)))
        half = random.standard_normal((count // 2, len(self.mean))) @ factor.T
        return np.vstack([half, -half])

    def after(self, steps: Floats, scores: Floats) -> "Strategy":
        better = (np.sign(scores[None] - scores[:, None]) + 1).sum(axis=1) / 2  # a tie counts half
        weights = np.maximum(np.log((len(scores) + 1) / 2 / (better + 0.5)), 0)
        if weights.sum() < 1e-9:
            return self
        weights /= weights.sum()
        rate = COVARIANCE_RATE * min(1.0, 8 / len(self.mean))
        covariance = (1 - rate) * self.covariance + rate * (steps.T * weights) @ steps
        return replace(self, mean=self.mean + MEAN_RATE * weights @ steps, covariance=covariance)

    def individual(self, numbers: Floats, interface: Interface, terms: int) -> Individual:
        graph, values = self.template.graph, list(self.template.values)
        nodes, width = list(graph.nodes), len(self.features) + 1
        for place, node in enumerate(self.nodes):
            part, links = numbers[place * width : (place + 1) * width], nodes[node][0].links
            judgment, turned = judgment_from(part, self.features, self.moments, terms)
            nodes[node] = (Choice(links[::-1] if turned else links, judgment),)
        shares = numbers[len(self.nodes) * width :].reshape(len(self.actions), len(values[0]))
        for action, row in zip(self.actions, shares, strict=True):
            low, high = (bound[action] for bound in interface.value_bounds)
            exact = np.vectorize(rounded, otypes=[float])(low + row * (high - low), 0.01 * (high - low))
            values[action] = tuple(np.clip(exact, low, high).tolist())
        return Individual(replace(graph, nodes=tuple(nodes)), tuple(values))


def judgment_from(
    numbers: Floats, features: tuple[int, ...], moments: Floats, terms: int
) -> tuple[Judgment, bool]:
    """From weights of standardised features and a threshold. And whether it was turned round."""
    (*weights, bias), (centres, spreads) = numbers.tolist(), moments.tolist()
    kept = sorted(range(len(weights)), key=lambda place: -abs(weights[place]))[:terms]
    judgment, factor = weighted_sum({place: weights[place] / spreads[place] for place in kept}, spreads)
    middle = sum(centres[place] * weight for place, weight in zip(*judgment[1:3], strict=True))
    threshold = rounded(middle + bias * factor, 0.02 * spreads[judgment.features[0]])
    named = tuple(features[place] for place in judgment.features)
    return judgment._replace(features=named, threshold=threshold), factor < 0


def strategy_for(
    individual: Individual,
    interface: Interface,
    observations: Floats,
    real: list[int],
    random: np.random.Generator,
) -> Strategy | None:
    """One that starts at this individual, unless it has no numbers to tune."""
    graph = individual.graph
    judgments = {
        number: node.judgment
        for number, (node,) in enumerate(graph.nodes)
        if node.judgment and node.judgment.form == ABOVE and set(node.judgment.features) <= set(real)
    }
    used = sorted({feature for judgment in judgments.values() for feature in judgment.features})
    others = [feature for feature in random.permutation(real).tolist() if feature not in used]
    features = sorted(used + others[: max(0, MOST_FEATURES - len(used))])
    centres, spreads = observations[:, features].mean(axis=0), observations[:, features].std(axis=0)
    parts: list[Floats] = [np.zeros(0)]
    for judgment in judgments.values():
        weights = np.zeros(len(features))
        weights[[features.index(feature) for feature in judgment.features]] = judgment.weights
        part = np.append(weights * spreads, judgment.threshold - weights @ centres)
        parts.append(part / np.linalg.norm(part[:-1]))
    actions = _actions_of(graph) if interface.learns_values else ()
    for action in actions:
        low, high = (bound[action] for bound in interface.value_bounds)
        parts.append((individual.values[action] - low) / np.maximum(high - low, 1e-30))
    mean = np.concatenate(parts)
    if not len(mean):
        return None
    covariance = FIRST_SPREAD**2 / max(len(judgments), 1) * np.eye(len(mean))
    moments = np.array([centres, spreads])
    return Strategy(individual, tuple(judgments), tuple(features), actions, moments, mean, covariance)


def _actions_of(graph: Graph) -> tuple[int, ...]:
    return tuple(sorted({node.action for (node,) in graph.nodes if node.action is not None}))
