"""Every release must open the policies and runs of format version 1."""

import json
import shutil

import pytest
from stored_runs import FOLDER, RUNS, actions

import gnpkit


def recorded(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def test_every_kind_of_policy_is_stored():
    assert {recorded(name)["kind"] for name in RUNS} == {"graph", "rules", "tree", "table"}
    assert gnpkit.load(FOLDER / "auto-finished").program.matching == "sum"


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_policy_acts_as_it_did(name):
    policy, facts = gnpkit.load(FOLDER / name), recorded(name)
    assert (policy.kind, policy.size, actions(policy)) == (facts["kind"], facts["size"], facts["actions"])


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_goes_on_from_where_it_was(name, tmp_path):
    run, done, numbers = shutil.copytree(FOLDER / name, tmp_path / name), recorded(name)["generations"], []
    if (run / "result.json").exists():
        assert len(gnpkit.resume(run).log) == done
    result = gnpkit.resume(run, steps=5000, workers=1, callback=lambda one: numbers.append(one.number))
    assert numbers[0] == done + 1
    assert [row["generation"] for row in result.log] == list(range(1, numbers[-1] + 1))
