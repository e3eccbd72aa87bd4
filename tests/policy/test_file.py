import json
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from damage import AS_SAVED, damaged_bytes, edited_json, quickly, read_or_refused
from hypothesis import given
from hypothesis import strategies as st
from random_policies import (
    MIXED,
    TILES,
    actions_of,
    policy_of,
    random_graph,
    random_observations,
    random_pool,
    random_table,
    random_tree,
)

import gnpkit
from gnpkit import InputError
from gnpkit.graph.genome import Learning
from gnpkit.policy.export.sheet import sheet_text
from gnpkit.policy.file import policy_text
from gnpkit.policy.guards import parse_guards
from gnpkit.worlds.base import WorldReference
from gnpkit.worlds.resolve import open_world

PROGRAMS = {
    "graph": lambda *given: random_graph(*given, nodes=6),
    "learner": lambda *given: random_graph(*given, nodes=4, choices=2, learning=Learning(0.5, 0.9, 0.1)),
    "tree": lambda *given: random_tree(*given, depth=2),
    "summed rules": lambda *given: random_pool(*given, rules=8, samples=True),
    "matched rules": lambda *given: random_pool(*given, rules=8, matching="partial"),
    "table": lambda *given: random_table(*given, rows=4),
}


def example(kind, interface=TILES):
    guards = parse_guards(["never forward when ahead is hole"], TILES) if interface is TILES else ()
    return policy_of(PROGRAMS[kind](np.random.default_rng(1), interface), interface, guards)


@cache
def texts():
    pendulum = open_world("Pendulum-v1", compiled=False)
    swinging = [replace(example(kind, pendulum.interface), world=pendulum.reference) for kind in PROGRAMS]
    return [policy_text(policy) for policy in [*map(example, PROGRAMS), *swinging]]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("policies") / "policy.json"


@pytest.mark.parametrize("kind", PROGRAMS)
@pytest.mark.parametrize("interface", [TILES, MIXED], ids=["tiles", "mixed"])
def test_a_policy_comes_back_as_it_was_saved(kind, interface, file):
    example(kind, interface).save(file)
    assert gnpkit.load(file) == example(kind, interface)


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_policy_as_an_editor_saves_it_reads_the_same(form, file):
    file.write_bytes(AS_SAVED[form](policy_text(example("graph"))).encode())
    assert gnpkit.load(file) == example("graph")


@quickly
@given(st.data())
def test_a_damaged_policy_is_refused_or_works(file, data):
    text = texts()[data.draw(st.integers(0, len(texts()) - 1))]
    policy = read_or_refused(gnpkit.load, file, data.draw(edited_json(text) | damaged_bytes(text.encode())))
    if policy is None:
        return
    assert str(policy) and policy.size >= 0
    policy.save(file)
    assert gnpkit.load(file).program == policy.program
    role = policy.interface.roles[0]
    try:
        policy.agent().act(np.zeros(role.observation.shape, role.observation.dtype))
        assert np.isfinite(gnpkit.evaluate(policy, episodes=1, workers=1).mean)
    except InputError as error:  # it now names another world, or one with other spaces
        assert "\n" not in str(error)


@quickly
@given(
    st.sampled_from(["summed rules", "matched rules", "table"]), st.sampled_from([TILES, MIXED]), st.data()
)
def test_a_damaged_sheet_of_rules_is_refused_or_works(file, kind, interface, data):
    header, rules = sheet_text(example(kind, interface)).encode().split(b"\n", 1)
    content = data.draw(
        damaged_bytes(rules).map((header + b"\n").__add__) | damaged_bytes(header + b"\n" + rules)
    )
    if policy := read_or_refused(gnpkit.load, file.with_name("rules.csv"), content):
        observations = random_observations(np.random.default_rng(0), interface, 5)
        assert str(policy) and set(actions_of(policy, observations)) <= set(range(len(interface.actions)))


@pytest.mark.parametrize(
    ("kind", "path", "value", "cause"),
    [
        ("graph", ["version"], 2, "format version 2.*upgrade gnpkit"),
        ("graph", ["format"], "other", "not a gnpkit policy"),
        ("graph", ["graph", "start"], 6, "start leads to node 6, and there are 6"),
        ("graph", ["graph", "nodes", 0, 0, 0, 0], -1, "node 0 links outside the graph"),
        ("graph", ["guards", 0, 1, 0], 4, "no action 4"),
        ("summed rules", ["pool", "tests", 0, 1, 1, 0], 9, "no feature 9"),
        ("summed rules", ["pool", "tests", 0, 0], 8, "8 steps back; the limit is 7"),
        ("summed rules", ["pool", "rules", 0, 0], [99], "names test 99"),
        ("table", ["table", "rows", 0, 0, 0], 5, "row does not fit"),
    ],
)
def test_an_edit_that_points_outside_is_named(kind, path, value, cause, file):
    place = document = json.loads(policy_text(example(kind)))
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    file.write_text(json.dumps(document))
    with pytest.raises(InputError, match=cause):
        gnpkit.load(file)


def test_a_file_that_is_cut_short_says_so(file):
    file.write_text(policy_text(example("graph"))[:-40])
    with pytest.raises(InputError, match="cut short"):
        gnpkit.load(file)


@pytest.mark.parametrize("source", ["code", "gymnasium"])
@pytest.mark.parametrize("name", ["planted:make", "planted.py:make", "planted:CartPole-v1"])
def test_nothing_that_a_file_names_is_imported(source, name, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    replace(example("graph"), world=WorldReference(source, name)).save("policy.json")
    policy = gnpkit.load("policy.json")
    assert str(policy)
    with pytest.raises(InputError, match="--world"):
        gnpkit.evaluate(policy)
    assert not (tmp_path / "ran").exists() and "planted" not in sys.modules
