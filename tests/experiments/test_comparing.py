import csv
import json

import numpy as np
import pytest
from tiny_tasks import Mirror
from typer.testing import CliRunner

import gnpkit
from gnpkit.cli import app
from gnpkit.training.presets import PRESETS


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_method_that_learns_beats_one_that_cannot():
    methods = {"learns": {"method": "sarsa", "alpha": 0.1}, "cannot": "sarsa[alpha=0]"}
    compared = gnpkit.compare(Mirror, methods, runs=4, episodes=16, generations=200, workers=1)
    assert [(one.method, one.score.mean) for one in compared.standings] == [("learns", 1), ("cannot", 0.5)]
    assert compared.differences[0].corrected < 0.05 and "differ\n" in f"{compared}\n"


def test_the_command_gives_equal_steps_a_row_for_each_run_and_plots(tmp_path):
    methods = "gnp,gnp-mra[order=2,world.weights=[1,2,3]],sarsa"
    common = ["compare", "tileworld", "--methods", methods, "--set", "population=10", "--episodes", 3]
    common += ["--steps", 60_000, "--workers", 1, "--out", tmp_path, "--json"]
    answer = json.loads(run(*common, "--runs", 3))
    assert len(answer["pairs"]) == 3 and all(pair["corrected"] >= pair["p"] for pair in answer["pairs"])
    with (tmp_path / "runs.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 9 and all(30_000 < int(row["steps"]) < 75_000 for row in rows)
    for method in answer["methods"]:
        scores = [float(row["test"]) for row in rows if row["variant"] == method["method"]]
        assert (method["mean"], method["deviation"]) == pytest.approx(
            (np.mean(scores), np.std(scores, ddof=1))
        )
    assert {path.name for path in tmp_path.glob("*.png")} == {"test-scores.png", "training.png"}


def test_worker_processes_give_the_same_scores():
    settings = {"runs": 2, "episodes": 16, "generations": 2, "population": 8}
    one, two = (gnpkit.compare(lambda: Mirror(), "gnp", workers=count, **settings) for count in (1, 2))
    assert np.array_equal(one.standings[0].scores, two.standings[0].scores)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ("gnp,gnp", "once"),
        ("", "once"),
        ("gnp[order=2", "brackets"),
        ("gnp[ordre=2]", "did you mean 'order'"),
        ("gnp,gmp-ra", "did you mean 'gnp-ra'"),
    ],
)
def test_bad_methods_are_refused(methods, message):
    with pytest.raises(gnpkit.InputError, match=message):
        gnpkit.compare("tileworld", methods)


def test_methods_lists_the_methods_and_their_settings():
    assert [line.split()[0] for line in run("methods").splitlines()] == list(PRESETS)
    assert 'pruning = "average"' in run("methods", "gnp-rap")
