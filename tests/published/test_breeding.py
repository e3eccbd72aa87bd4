"""The genetic operators."""

import numpy as np
import pytest
from random_policies import TILES

from gnpkit.judgments import SWITCH, Judgment
from gnpkit.published import graphs
from gnpkit.published.breeding import breed, create, tournaments
from gnpkit.published.population import Breeding
from gnpkit.published.repertoire import Repertoire
from gnpkit.training.settings import settings_from

REPERTOIRE = Repertoire(tuple((Judgment(SWITCH, (feature,)),) for feature in range(8)), TILES)
NODES = np.arange(60)[:, None, None]


def breeding_of(method, **settings):
    options = settings_from({"method": method, **settings}).options
    return Breeding(options, REPERTOIRE, np.random.default_rng(0))


def mutated(breeding):
    before = create(1000, breeding)
    after = before[np.arange(1000)]
    graphs.mutate(after, breeding)
    return before, after


def test_the_standard_graph_has_five_nodes_for_each_function():
    population = create(3, breeding_of("gnp"))
    assert np.bincount(population.functions[0].ravel()).tolist() == [5] * 12
    assert not (population.links == NODES).any()


@pytest.mark.parametrize(
    ("method", "kept"), [("gnp", [0, 1, 2, 3, 4]), ("gnp-rap", [*range(5), *range(295, 300)])]
)
def test_a_generation_is_the_kept_then_120_crossed_then_mutants(method, kept):
    breeding = breeding_of(method, mutation_rate=0.2)
    population = create(300, breeding)
    children, parents = breed(population, -np.arange(300.0), breeding)
    first = len(kept)
    assert parents[:first].tolist() == kept and np.array_equal(children.links[:first], population.links[kept])
    mothers, fathers = parents[first : first + 120].reshape(2, 60)
    daughters, sons = children.links[first : first + 120].astype(int).reshape(2, 60, 60, -1)
    assert np.array_equal(
        daughters + sons, (population.links[mothers] + population.links[fathers]).reshape(sons.shape)
    )
    swapped = (daughters != population.links[mothers].reshape(sons.shape)).any(axis=2)
    assert swapped.mean() == pytest.approx(0.1, abs=0.02)
    assert (children.links != population.links[parents])[first + 120 :].any(axis=(1, 2, 3)).all()


def test_mutation_keeps_kinds_and_makes_no_loop():
    before, after = mutated(breeding_of("gnp"))
    assert (before.links != after.links)[..., 0].mean() == pytest.approx(0.01, rel=0.15)
    changed = before.functions != after.functions
    assert changed.mean() == pytest.approx(0.01 * (2 / 3 * 7 / 8 + 1 / 3 * 3 / 4), rel=0.15)
    assert np.array_equal(before.functions < 8, after.functions < 8) and not (after.links == NODES).any()
    widened = (before.functions >= 4) & (after.functions < 4)
    assert (before.links != after.links)[widened][:, 4].mean() > 0.9


def test_the_fast_start_mutates_at_its_own_rate_and_functions_stay():
    before, after = mutated(breeding_of("gnp-start"))
    assert (before.starts != after.starts).mean() == pytest.approx(0.8, abs=0.05)
    assert np.array_equal(before.functions, after.functions)
    before, after = mutated(breeding_of("gnp-start", start_rate="evolved"))
    moved = before.starts != after.starts
    assert moved[before.start_rates > 0.8].mean() > 0.7 > 0.3 > moved[before.start_rates < 0.2].mean()
    assert (after.start_rates - before.start_rates).std() == pytest.approx(0.1, abs=0.02)


def test_distributed_graphs_have_separate_rates_inside_and_outside():
    breeding = breeding_of("dgnp", outer_mutation_rate=0.3, crossover_rate=0, outer_crossover_rate=1)
    before, after = mutated(breeding)
    outer, changed = before.links % 3 != NODES % 3, before.links != after.links
    assert outer.mean() == pytest.approx(0.1, abs=0.01) and np.array_equal(
        outer, after.links % 3 != NODES % 3
    )
    assert (changed[outer].mean(), changed[~outer].mean()) == pytest.approx((0.3, 0.01), rel=0.15)
    first, second = before[[0]], before[[1]]
    graphs.cross(first, second, breeding)
    assert np.array_equal(first.links[0], np.where(outer[0] | outer[1], before.links[1], before.links[0]))


def test_trees_stay_trees_of_four_judgments():
    breeding = breeding_of("gp", population=20, mutation_rate=0.1)
    population = create(20, breeding)
    for _ in range(5):
        population = breed(population, np.zeros(20), breeding)[0]

    def depth(nodes, node):
        links, judgment, _ = nodes[node][0]
        assert judgment or links == (0,)
        return 1 + max(depth(nodes, link) for link in links) if judgment else 0

    assert population.nodes == 781
    assert max(depth(population[[n]].graph(REPERTOIRE, breeding.options).nodes, 0) for n in range(5)) == 4


def test_tournaments_of_six_order_negative_scores_and_spread_over_ties():
    breeding = breeding_of("gnp")
    assert tournaments(np.array([-9.0, -1.0]), 20_000, breeding).mean() == pytest.approx(
        1 - 0.5**6, abs=0.005
    )
    assert tournaments(np.zeros(2), 20_000, breeding).mean() == pytest.approx(0.5, abs=0.02)
