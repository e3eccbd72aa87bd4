import pytest

from gnpkit import InputError
from gnpkit.worlds.tileworld.maps import read_maps

CLEAN = "#####\n#@$.#\n#####\n\n######\n#.$ @#\n######\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "levels.xsb"
        path.write_bytes(text.encode())
        return read_maps(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n").rstrip(),
        "Title: two\n-----\n; 1\n" + CLEAN.replace("\n\n", "\n# a comment\n'Second'\n"),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, text):
    assert read(text)[0] == read(CLEAN)[0]
    assert len(read(text)[0]) == 2


def test_a_map_with_an_agent_on_a_hole_is_left_out_by_name(read):
    maps, remarks = read(CLEAN + "\n#####\n#+$ #\n#####\n")
    assert len(maps) == 2
    assert "3" in remarks[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#####\n#@x.#\n#####\n", "line 2, column 3"),
        ("#####\n# $.#\n#####\n", "no agent"),
        ("#####\n#@ .#\n#####\n", "no tile"),
        ("######\n#@$$.#\n######\n", "fewer holes"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
