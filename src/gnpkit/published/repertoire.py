"""The functions that a node can have in a world: judgments, actions, and the skip."""

from functools import cached_property
from itertools import combinations

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.frame import OBSERVATION
from gnpkit.engine.runner import Runner
from gnpkit.graph.genome import MAX_BRANCHES, Choice, Graph, Learning, choice_records
from gnpkit.graph.walk import graphs_controller
from gnpkit.judgments import ABOVE, EQUALS, SWITCH, Judgment
from gnpkit.rounding import rounded
from gnpkit.worlds.interface import Interface

Sensor = tuple[Judgment, ...]  # the judgments that differ only in their threshold

MOST_JUDGMENTS = 512  # with many features, each gets fewer thresholds
MOST_FEATURES_TO_PAIR = 4
SENSORS_FOR_A_CATEGORY = 16


class Repertoire:
    """Functions are numbered: the judgments, then the actions, then the skip.
    A family is a sensor's judgments, or one action."""

    def __init__(self, sensors: tuple[Sensor, ...], interface: Interface) -> None:
        self.sensors, self.interface = sensors, interface
        self.judgments = [judgment for sensor in sensors for judgment in sensor]
        actions = len(interface.actions)
        self.skip = len(self.judgments) + actions
        self.family_sizes = np.array([*map(len, sensors), *[1] * actions])
        self.family_firsts = np.cumsum(self.family_sizes) - self.family_sizes
        self.families = np.repeat(np.arange(len(self.family_sizes)), self.family_sizes)
        self.branches = np.array([*map(interface.result_count, self.judgments), *[1] * (actions + 1)])

    @cached_property
    def records(self) -> Array:
        """Each function's CHOICE record, without links."""
        choices = [Choice((), judgment) for judgment in self.judgments]
        choices += [Choice((), action=action) for action in range(len(self.interface.actions))]
        return choice_records([Graph(0, ((*choices, Choice(())),))]).ravel()

    def draw_from(self, families: Array, random: np.random.Generator) -> Ints:
        """A random function of each of these families."""
        drawn: Ints = self.family_firsts[families] + random.integers(self.family_sizes[families])
        return drawn

    def draw(self, judging: Array, random: np.random.Generator) -> Ints:
        """A random judgment where `judging` is true, and elsewhere a random action."""
        sensors, actions = len(self.sensors), len(self.interface.actions)
        families = random.integers(np.where(judging, 0, sensors), sensors + np.where(judging, 0, actions))
        return self.draw_from(families, random)


def find_sensors(runner: Runner, seeds: Ints, thresholds: int, whole: bool = False) -> tuple[Sensor, ...]:
    """A sensor for each feature. Thresholds come from what random actions see on these seeds.

    A graph asks about a large category one value at a time; a table, which is `whole`, reads it at once
    and needs no weighted sums.
    """
    categories = runner.world.interface.categories.astype(int).tolist()
    real = [feature for feature, count in enumerate(categories) if not count]
    seen = _observe(runner, seeds) if real else np.zeros((0, 0))
    thresholds = min(thresholds, 1 + MOST_JUDGMENTS // (len(real) + 1))
    sensors: list[Sensor] = []
    for feature, count in enumerate(categories):
        if not count:
            sensors.append(_cuts(Judgment(ABOVE, (feature,)), seen, thresholds))
        elif count <= MAX_BRANCHES or whole:
            sensors.append((Judgment(SWITCH, (feature,)),))
        else:
            for values in np.array_split(np.arange(count), min(count // 4, SENSORS_FOR_A_CATEGORY)):
                sensors.append(tuple(Judgment(EQUALS, (feature,), threshold=float(one)) for one in values))
    varying = [feature for feature in real if np.ptp(seen[:, feature])]
    if len(varying) <= MOST_FEATURES_TO_PAIR and not whole:
        sensors += [_sums(first, second, seen) for first, second in combinations(varying, 2)]
    return tuple(sensors)


def _observe(runner: Runner, seeds: Ints) -> Floats:
    interface = runner.world.interface
    node = tuple(Choice((0,), action=action) for action in range(len(interface.actions)))
    at_random = Graph(0, (node,), learning=Learning(epsilon=1.0), q_values=((0.0,) * len(node),))
    trace = runner.play(graphs_controller([at_random], interface), seeds, record=True).trace
    return trace.frames[trace.acting, OBSERVATION : OBSERVATION + len(interface.features)]


def _cuts(judgment: Judgment, seen: Floats, count: int) -> Sensor:
    values = seen[:, judgment.features] @ judgment.weights
    distinct = np.unique(values)
    if len(distinct) <= count + 1:
        cuts = set(distinct[: max(1, len(distinct) - 1)].tolist())
    else:
        quantiles = np.quantile(values, np.arange(1, count + 1) / (count + 1))
        cuts = {rounded(cut, 0.1 * values.std()) for cut in quantiles}
        if distinct[0] < 0 < distinct[-1]:
            cuts = cuts - {min(cuts, key=abs)} | {0.0}
    return tuple(judgment._replace(threshold=cut) for cut in sorted(cuts))


def _sums(first: int, second: int, seen: Floats) -> Sensor:
    """The two features added and subtracted, each in units of its spread."""
    weight = float(f"{seen[:, first].std() / seen[:, second].std():.2g}")
    sums = (Judgment(ABOVE, (first, second), (1.0, sign * weight)) for sign in (1, -1))
    return tuple(_cuts(judgment, seen, 1)[0] for judgment in sums)
