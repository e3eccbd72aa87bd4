import csv
import io

import numpy as np
import pytest
from random_policies import (
    AWKWARD,
    MIXED,
    TILES,
    actions_of,
    policy_of,
    random_observations,
    random_pool,
    random_table,
)

import gnpkit


def rows_of(file):
    return list(csv.reader(io.StringIO(file.read_text("utf-8-sig"), newline="")))


def save(file, rows, encoding="utf-8", **dialect):
    with file.open("w", encoding=encoding, newline="") as opened:
        csv.writer(opened, **dialect).writerows(rows)
    return file


@pytest.fixture
def sheet(tmp_path):
    policy = policy_of(random_pool(np.random.default_rng(0), MIXED, samples=True), MIXED)
    return policy.guarded(["never left when angle > 0.5"]).export(tmp_path / "rules.csv")[0]


@pytest.mark.parametrize("interface", [TILES, MIXED, AWKWARD])
@pytest.mark.parametrize("kind", ["sum", "average", "complete", "table"])
def test_rules_load_back_and_act_the_same(kind, interface, tmp_path):
    random = np.random.default_rng(1)
    program = (
        random_table(random, interface) if kind == "table" else random_pool(random, interface, matching=kind)
    )
    policy = policy_of(program, interface).simplified()
    (file,) = policy.export(tmp_path / "rules.csv")
    loaded, observations = gnpkit.load(file), random_observations(random, interface, 500)
    assert actions_of(loaded, observations) == actions_of(policy, observations)
    assert (loaded.size, loaded.world, loaded.interface) == (policy.size, policy.world, policy.interface)
    assert all(cell[:1].isalpha() for row in rows_of(file) for cell in row[:2])  # never a formula


def test_a_sheet_saved_again_by_a_spreadsheet_is_the_same_policy(sheet):
    clean, (header, *rules) = gnpkit.load(sheet), rows_of(sheet)
    assert len(clean.guards) == 1 and clean.samples
    european = [[*rule[:2], f"{float(rule[2]):.3f}".replace(".", ","), ""] for rule in rules]
    titled = [["My rules", "", "", ""], [], header, *european, ["", "", "", ""]]
    assert gnpkit.load(save(sheet, titled, "utf-8-sig", delimiter=";")) == clean
    assert gnpkit.load(save(sheet, [header, *rules], delimiter="\t", quoting=csv.QUOTE_ALL)) == clean
    corrected = [[cell.replace("-", "\u2013").replace("<=", "\u2264") for cell in rule] for rule in rules]
    assert gnpkit.load(save(sheet, [[cell.title() for cell in header], *corrected])) == clean
    moved = [["notes", *header[::-1]], *(["mine", *rule[::-1]] for rule in rules)]
    assert gnpkit.load(save(sheet, moved)) == clean


def test_edits_take_effect_and_the_guards_stay(sheet):
    rows = [
        rows_of(sheet)[0],
        ["speed > 1 and gear is low or mid", "left", "50"],
        ["always", "do right", "20"],
    ]
    policy = gnpkit.load(save(sheet, rows))
    assert actions_of(policy, [[0, 2, 1, 0], [0, 2, 2, 0], [0.6, 2, 1, 0]]) == [0, 2, 2]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (["sped > 1", "left", "1"], "line 2: unknown feature 'sped'; did you mean 'speed'"),
        (["always", "lft", "1"], "line 2: unknown action"),
        (["always", "left", "much"], "line 2: the strength 'much' is not a number"),
        (["always", "left", "nan"], "line 2: the strength nan is beyond"),
        (["", "left", "1"], "line 2: the condition is missing"),
        (["always", "left", "1", "5"], "line 2: there is a value"),
    ],
)
def test_a_bad_rule_is_named(sheet, row, problem):
    with pytest.raises(gnpkit.InputError, match=problem):
        gnpkit.load(save(sheet, [rows_of(sheet)[0], row]))


def test_a_lost_or_cut_header_is_named(sheet):
    header = rows_of(sheet)[0]
    for cells, problem in (
        (header[:3], "lacks the header cell"),
        ([*header[:3], header[3][:255]], "changed or cut"),
    ):
        with pytest.raises(gnpkit.InputError, match=problem):
            gnpkit.load(save(sheet, [cells]))
