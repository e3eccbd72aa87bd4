"""A user's own parts."""

from pathlib import Path

import numpy as np
import pytest
from tiny_tasks import SMALL, Mirror

import gnpkit

EXAMPLE = f"{Path(__file__).parents[2]}/examples/my_variant.py:make"
SETTINGS = SMALL | {"generations": 4, "test_episodes": 32}


def test_the_example_runs_in_compare():
    compared = gnpkit.compare("tileworld", f"gnp-rap,{EXAMPLE}", runs=2, episodes=3, **SETTINGS)
    sizes = {standing.method: standing.size for standing in compared.standings}
    assert 0 < sizes[EXAMPLE] != sizes["gnp-rap"]


def test_own_operators_take_the_place_of_the_published():
    calls = []

    def make():
        return {
            "selection": lambda fitness, count, breeding: np.full(count, fitness.argmax()),
            "crossover": lambda first, second, breeding: calls.append((len(first), len(second))),
            "mutation": lambda graphs, breeding: calls.append(len(graphs)),
            "callback": lambda generation: generation.number == 2,
        }

    log = gnpkit.train(
        Mirror, method=make, elites=0, **{k: v for k, v in SETTINGS.items() if k != "elites"}
    ).log
    assert calls == [(6, 6), 18] and len(log) == 2
    assert log[1]["mean"] == pytest.approx(log[0]["best"])  # all are copies of the best


def test_own_matching_decides_in_episodes_and_in_an_agent():
    def trained(matching):
        return gnpkit.train(Mirror, method="gnp-ra", matching=matching, **SETTINGS | {"generations": 15})

    best = trained(lambda degrees, strengths: (degrees * strengths).max())
    worst = trained(lambda degrees, strengths: 2 - (degrees * strengths).max())
    assert (best.mean, worst.mean) == (1, 0)
    assert [worst.policy.agent().act(light) for light in (0, 1)] == [1, 0]
    assert "not in the policy file" in best.remarks[-1]


def break_a_link(graphs, breeding):
    graphs.links[0, 0] = 999


@pytest.mark.parametrize(
    ("part", "error", "message"),
    [
        (
            {"selection": lambda fitness, count, breeding: [99] * count},
            gnpkit.InputError,
            "whole numbers below",
        ),
        ({"mutation": break_a_link}, gnpkit.InputError, "connection to no node"),
        ({"pruning": lambda good, bad: 1.0}, gnpkit.InputError, "for each rule"),
        ({"matching": lambda degrees, strengths: degrees}, gnpkit.InputError, "one number"),
        ({"matching": lambda degrees, strengths: 1 // 0}, ZeroDivisionError, "zero"),
        ({"method": lambda: None}, gnpkit.InputError, "must return settings"),
        ({"method": "mine.py"}, gnpkit.InputError, "mine.py:make"),
        ({"method": "missing.py:make"}, gnpkit.InputError, "no file"),
    ],
)
def test_a_part_that_misbehaves_is_named(part, error, message):
    with pytest.raises(error, match=message):
        gnpkit.train(Mirror, **SETTINGS | {"method": "gnp-rap"} | part)


def test_resuming_runs_no_code_that_the_folder_names(tmp_path):
    gnpkit.train(Mirror, method=EXAMPLE, out=tmp_path, **SETTINGS)
    with pytest.raises(gnpkit.InputError, match="passed in Python"):
        gnpkit.resume(tmp_path, Mirror, generations=1)
    settings = tmp_path / "settings.toml"
    settings.write_text(settings.read_text().replace('"gnp-rap"', f"'{EXAMPLE}'"))
    with pytest.raises(gnpkit.InputError, match="unknown method"):
        gnpkit.resume(tmp_path, Mirror, generations=1)
