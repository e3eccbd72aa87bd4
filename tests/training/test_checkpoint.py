"""The files of a run, damaged."""

import io
import shutil
import zipfile

import numpy as np
import pytest
from damage import AS_SAVED, damaged_bytes, edited_json, quickly
from hypothesis import given
from hypothesis import strategies as st
from troubled_worlds import stop_at

import gnpkit
from gnpkit import InputError

RUN = {"method": "gnp-ra", "population": 8, "nodes_per_function": 1, "generations": 3, "test_episodes": 20}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A folder with a run that was stopped and one that was not."""
    folder = tmp_path_factory.mktemp("runs")
    gnpkit.train("tileworld", out=folder / "whole", workers=1, **RUN)
    with pytest.raises(KeyboardInterrupt):
        gnpkit.train("tileworld", out=folder / "stopped", workers=1, callback=stop_at(3), **RUN)
    return folder


def resumed_with(runs, name, content, run="stopped"):
    shutil.rmtree(runs / "copy", ignore_errors=True)
    shutil.copytree(runs / run, runs / "copy")
    (runs / "copy" / name).write_bytes(content)
    return gnpkit.resume(runs / "copy", workers=1)


def rezipped(path, member, change):
    content = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return content.getvalue()


@quickly
@given(st.data())
def test_a_damaged_checkpoint_is_refused_or_changes_nothing(runs, data):
    content = data.draw(damaged_bytes((runs / "stopped" / "checkpoint.zip").read_bytes()))
    try:
        assert resumed_with(runs, "checkpoint.zip", content).policy == gnpkit.load(runs / "whole")
    except InputError as error:
        assert "checkpoint.zip" in str(error) and "\n" not in str(error)


@quickly
@given(st.sampled_from(["settings.toml", "world.json", "log.csv", "result.json"]), st.data())
def test_any_other_damaged_file_of_a_run_is_refused_or_read(runs, name, data):
    run = "whole" if name == "result.json" else "stopped"
    clean = (runs / run / name).read_bytes()
    content = data.draw(damaged_bytes(clean) | (edited_json(clean) if "json" in name else st.nothing()))
    try:
        result = resumed_with(runs, name, content, run)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert [row["generation"] for row in result.log[:2]] == [1, 2] and np.isfinite(result.mean)


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("version", lambda _: b"2", "format version 2.*upgrade gnpkit"),
        ("arrays.npy", lambda old: old[:-1] + b"\x7f", "changed after it was written"),
        ("document.json", lambda old: old.replace(b'"generation":2', b'"generation":1'), "changed after"),
    ],
)
def test_an_edited_checkpoint_is_refused(runs, member, change, cause):
    with pytest.raises(InputError, match=cause):
        resumed_with(runs, "checkpoint.zip", rezipped(runs / "stopped" / "checkpoint.zip", member, change))


@pytest.mark.parametrize("name", ["settings.toml", "log.csv", "world.json"])
def test_files_that_an_editor_saved_again_read_the_same(runs, name):
    for form, save in AS_SAVED.items():
        content = save((runs / "stopped" / name).read_text()).encode()
        assert resumed_with(runs, name, content).policy == gnpkit.load(runs / "whole"), form


def test_a_log_with_a_gap_is_refused(runs):
    header, _, second = (runs / "stopped" / "log.csv").read_bytes().splitlines(keepends=True)
    with pytest.raises(InputError, match=r"log\.csv is damaged: generation 1 is missing"):
        resumed_with(runs, "log.csv", header + second)
