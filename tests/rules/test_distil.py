import numpy as np

from gnpkit.engine.runner import Runner
from gnpkit.judgments import ABOVE, SWITCH, Judgment
from gnpkit.judgments import Test as Check
from gnpkit.policy.policy import Policy
from gnpkit.rules.distil import Distiller
from gnpkit.rules.growing import narrowed
from gnpkit.rules.pool import Pool
from gnpkit.rules.samples import Samples
from gnpkit.worlds.tileworld.world import TileWorld


def is_(feature, *results, lag=0):
    return Check(lag, Judgment(SWITCH, (feature,)), results)


def test_narrowing_merges_tests_of_one_quantity():
    low, high = (Check(0, Judgment(ABOVE, (0,), threshold=cut), (1,)) for cut in (1.0, 2.0))
    assert narrowed((low,), high) == narrowed((high,), low) == (high,)
    assert narrowed((is_(0, 1, 2),), is_(0, 2, 3)) == (is_(0, 2),)
    assert narrowed((is_(0, 1),), is_(0, 2)) is None


def test_hidden_rules_are_found_again_from_their_decisions():
    world = TileWorld()
    with Runner(world, 1) as runner:
        wanderer = Policy(Pool((), samples=True), world.interface, world.reference)
        trace = runner.play(wanderer.controller, np.arange(60), record=True).trace
    samples = Samples(trace, trace.acting, world.interface, 2)
    hidden = [(is_(0, 0), is_(4, 2)), (is_(8, 1, lag=1),)]
    wanted = samples.probabilities(
        samples.scores(samples.where(hidden), np.array([[2, 0, 0, 0], [0, 0, -1.5, 0]]))
    )
    distiller = Distiller(samples, wanted, (), 1, np.random.default_rng(0))
    rules = distiller.rules(distiller.resize(distiller.resize(distiller.start(), 8), 2))
    assert [(rule.condition, rule.action, round(rule.strength * 2)) for rule in rules] == [
        (hidden[0], 0, 4),
        (hidden[1], 2, -3),
    ]
