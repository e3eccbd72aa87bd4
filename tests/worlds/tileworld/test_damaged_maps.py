import numpy as np
import pytest
from damage import AS_SAVED, damaged_bytes, quickly, read_or_refused
from hypothesis import given
from random_policies import TILES, policy_of, random_graph

import gnpkit
from gnpkit.worlds.tileworld.maps import read_maps

CLEAN = """#######
#@ $ .#
#  #  #
#######

; the second
  #####
###  .#
#>$ $.#
#   ^ #
#######
"""
FORMS = {**AS_SAVED, "title": "Warehouse, level 1\n".__add__, "title and gap": "Level 1\n\n".__add__}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("maps") / "levels.xsb"


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_the_same(form, file):
    file.write_bytes(FORMS[form](CLEAN).encode())
    assert read_maps(file).maps == [
        ("#######", "#^-$-.#", "#--#--#", "#######"),
        ("#######", "###--.#", "#>$-$.#", "#---^-#", "#######"),
    ]


@quickly
@given(damaged_bytes(CLEAN.encode()))
def test_a_damaged_file_is_refused_or_can_be_played(file, content):
    if read_or_refused(read_maps, file, content):
        policy = policy_of(random_graph(np.random.default_rng(0), TILES))
        assert np.isfinite(gnpkit.evaluate(policy, file, episodes=4, workers=1).scores).all()
