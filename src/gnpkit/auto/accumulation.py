"""The conditions that the best graphs met on their way to an action."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from gnpkit.arrays import Floats
from gnpkit.auto.breeding import Breeder, turns_of_each
from gnpkit.auto.variation import Individual, Path, Variation, result_of
from gnpkit.engine.frame import ACTION
from gnpkit.engine.results import Trace
from gnpkit.graph.genome import Graph
from gnpkit.judgments import SWITCH, Condition, Judgment, Test
from gnpkit.rules.growing import MOST_TESTS, narrowed

TURNS_EACH = 400


def accumulate(breeder: Breeder, parents: Sequence[Individual], trace: Trace, most: int) -> list[Condition]:
    """The commonest conditions of every order. One of order N is N steps of a walk, with the past actions."""
    counts: Counter[Condition] = Counter()
    did = Judgment(SWITCH, (len(breeder.interface.features),))
    for parent, turns in zip(parents, turns_of_each(trace, len(parents)), strict=True):
        for turn in turns[:: len(turns) // TURNS_EACH + 1].tolist():
            condition: Condition | None = ()
            for lag in range(breeder.options.order):
                tests = _tests(parent.graph, breeder.decision(trace, turn).path, lag)
                if lag:
                    tests.append(Test(lag, did, (int(trace.frames[turn, ACTION]),)))
                for test in tests:
                    condition = None if condition is None else narrowed(condition, test)
                if condition is None or len(condition) > MOST_TESTS:
                    break
                counts[condition] += breeder.options.order - lag
                if (turn := int(trace.previous[turn])) < 0:
                    break
    return [condition for condition, _ in counts.most_common(most)]


def _tests(graph: Graph, path: Path, lag: int) -> list[Test]:
    judgments = ((graph.nodes[node][0].judgment, result) for node, result in path)
    return [Test(lag, judgment, (result,)) for judgment, result in judgments if judgment is not None]


def shuffled(
    conditions: list[Condition], variation: Variation, seen: Floats, random: Random
) -> list[Condition]:
    """Random conditions of the same shapes, each of whose tests holds in some observation."""
    controls = []
    for condition in conditions:
        control: Condition = ()
        for test in condition:
            at = seen[random.randrange(len(seen))].tolist()
            if test.judgment.features[0] == len(at):
                test = test._replace(results=(random.randrange(len(variation.interface.actions)),))
            else:
                judgment = variation.judgment(at)
                test = Test(test.lag, judgment, (result_of(judgment, at),))
            control = narrowed(control, test) or control
        controls.append(control)
    return controls
