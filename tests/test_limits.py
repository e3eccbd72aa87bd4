"""Input past a limit is refused before it takes much memory. benchmarks/limits.py times the same."""

import json
import tracemalloc
import zipfile

import numpy as np
import pytest
from random_policies import TILES, policy_of, random_graph, random_pool

import gnpkit
from gnpkit import InputError, limits
from gnpkit.policy.file import policy_text
from gnpkit.training.checkpoint import read_checkpoint
from gnpkit.training.folder import RunFolder
from gnpkit.training.settings import read_toml
from gnpkit.worlds.tileworld.maps import read_maps


def test_a_file_past_its_size_is_refused_unread(tmp_path):
    readers = [read_maps, read_toml, gnpkit.load, lambda path: read_checkpoint(path, int)]
    sizes = [limits.TEXT_FILE_BYTES] * 2 + [limits.POLICY_FILE_BYTES, limits.CHECKPOINT_BYTES]
    for read, size in zip(readers, sizes, strict=True):
        with (tmp_path / "large").open("wb") as file:
            file.truncate(size + 1)
        tracemalloc.start()
        with pytest.raises(InputError, match=f"limit of {size >> 20} MB"):
            read(tmp_path / "large")
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < size / 10


def test_a_checkpoint_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CHECKPOINT_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "checkpoint.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("arrays.npy", bytes(2**21))
    with pytest.raises(InputError, match="unpacks to more than the limit of 1 MB"):
        read_checkpoint(tmp_path / "checkpoint.zip", int)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(("make", "limit"), [(random_pool, "RULES"), (random_graph, "GRAPH_NODES")])
def test_a_policy_may_reach_its_limit_and_not_pass_it(make, limit, indent, tmp_path, monkeypatch):
    policy = policy_of(make(np.random.default_rng(0), TILES, 90))
    (tmp_path / "policy.json").write_text(json.dumps(json.loads(policy_text(policy)), indent=indent))
    monkeypatch.setattr(limits, limit, 90)
    assert gnpkit.load(tmp_path) == policy
    monkeypatch.setattr(limits, limit, 89)
    with pytest.raises(InputError, match=r"policy.json has 90 (rules|nodes); the limit is 89"):
        gnpkit.load(tmp_path)


def test_a_map_may_reach_its_limit_and_not_pass_it(tmp_path):
    (tmp_path / "wide.xsb").write_text("@$.".ljust(limits.MAP_SIDE, "#"))
    assert len(read_maps(tmp_path / "wide.xsb").maps[0][0]) == limits.MAP_SIDE
    (tmp_path / "wide.xsb").write_text("@$.".ljust(limits.MAP_SIDE + 1, "#"))
    with pytest.raises(InputError, match=f"the limit is {limits.MAP_SIDE} a side"):
        read_maps(tmp_path / "wide.xsb")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"world_settings": {"width": 10**6}}, "width"),
        ({"world_settings": {"agents": 10**6}}, "agents"),
        ({"max_rules": 10**9}, "max_rules"),
        ({"method": "gnp", "population": 10**9}, "population"),
        ({"method": "gnp", "nodes_per_function": 10**4}, "nodes"),
        ({"method": "gnp", "population": 10**5, "nodes_per_function": 1000}, "population"),
        ({"method": "gnp", "population": 10**5, "training_worlds": 10**5}, "population"),
    ],
)
def test_a_setting_past_its_limit_is_refused(settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        gnpkit.train("tileworld", out=tmp_path, **settings)
    RunFolder(tmp_path).check_unused()
