import pytest
from damage import AS_SAVED, ODD_VALUES, damaged_bytes, quickly
from hypothesis import given
from hypothesis import strategies as st

import gnpkit
from gnpkit import InputError
from gnpkit.training.presets import PRESETS
from gnpkit.training.settings import read_toml, settings_from
from gnpkit.worlds.resolve import open_world

CLEAN = """method = "gnp-rap"
seed = 3
mutation_rate = 0.05
guards = ["never forward when ahead is hole"]

[world]
agents = 2
weights = [100, 20, 0]
"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("settings") / "settings.toml"


def read(file, content):
    file.write_bytes(content)
    settings = settings_from(read_toml(file))
    open_world("tileworld", settings.run.world)
    return settings


def test_a_file_sets_the_run_the_method_and_the_world(file):
    settings = read(file, CLEAN.encode())
    assert (settings.run.seed, settings.options.mutation_rate, settings.options.pruning) == (
        3,
        0.05,
        "average",
    )
    assert settings.run.world == {"agents": 2, "weights": [100, 20, 0]}


@pytest.mark.parametrize("form", [*AS_SAVED, "title", "comment"])
def test_a_file_as_people_save_it_reads_the_same(form, file):
    forms = {**AS_SAVED, "title": "Plant 7: first try\n\n".__add__, "comment": "# Plant 7\n".__add__}
    assert read(file, forms[form](CLEAN).encode()) == read(file, CLEAN.encode())


@pytest.mark.parametrize("first", ["seconds 30", "seconds: 30", "deterministic", "[world", "steps = "])
def test_a_broken_setting_is_not_taken_for_a_title(first, file):
    with pytest.raises(InputError, match="line 1"):
        read(file, f"{first}\n{CLEAN}".encode())


@quickly
@given(damaged_bytes(CLEAN.encode()))
def test_a_damaged_file_is_refused_or_read(file, content):
    try:
        settings = read(file, content)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert settings_from(settings.plain()) == settings


@quickly
@given(st.sampled_from(sorted(PRESETS)), st.sampled_from(ODD_VALUES), st.data())
def test_an_odd_value_is_refused_by_name_or_kept(method, value, data):
    defaults = settings_from({"method": method})
    name = data.draw(st.sampled_from([*dict(defaults.run), *dict(defaults.options)]))
    try:
        settings = settings_from({"method": method, name: value})
    except InputError as error:
        assert "\n" not in str(error) and len(str(error)) < 600
    else:
        assert settings_from(settings.plain()) == settings


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "gnp-sarsar"}, "did you mean 'gnp-sarsa'"),
        ({"max_rule": 5}, "did you mean 'max_rules'"),
        ({"method": "gnp", "mutation_rat": 0.1}, "did you mean 'mutation_rate'"),
        ({"world_settings": {"agnets": 1}}, "did you mean 'agents'"),
        ({"method": "gnp", "mutation_rate": 1.5}, "mutation_rate.*less than or equal to 1, not 1.5"),
        ({"method": "gnp", "population": 10, "elites": 11}, r"elites \(11\).*population of 10"),
        ({"seconds": float("nan")}, "seconds"),
        ({"workers": 0}, "workers must be from 1"),
    ],
)
def test_a_bad_setting_is_refused_before_any_work(settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        gnpkit.train("tileworld", out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
