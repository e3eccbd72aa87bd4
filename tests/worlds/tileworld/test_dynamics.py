import json
from pathlib import Path

import numpy as np
import pytest

import gnpkit
from gnpkit.engine.frame import ACTING, AGENT, OBSERVATION, OVER, REWARD, STATUS, TERMINATED, TRUNCATED
from gnpkit.worlds.tileworld.world import TileWorld, present_map

FORWARD, LEFT, RIGHT, STAY = range(4)
TRACES = [json.loads(line) for line in (Path(__file__).parents[2] / "data/traces.jsonl").open()]


class Episode:
    def __init__(self, rows=None, seed=0, name="tileworld", **options):
        world = TileWorld(name, {**options, **({"maps": [rows]} if rows else {})})
        self.connection = world.connect(world.new_frame())
        self.frame, self.score, self.seen, self.endings = self.connection.frame, 0, [], []
        self.connection.reset(seed)

    @property
    def observation(self):
        return self.frame[OBSERVATION : OBSERVATION + 8].astype(int).tolist()

    @property
    def rows(self):
        return [row.replace(" ", "-") for row in present_map(self.connection.state)]

    def play(self, actions):
        for action in actions:
            assert self.frame[STATUS] == ACTING
            self.seen.append("".join(map(str, self.observation)))
            self._step(action)
        while self.frame[STATUS] in (TERMINATED, TRUNCATED):
            self.endings.append(self.frame[STATUS])
            self._step(STAY)
        return self

    def _step(self, action):
        self.connection.step(action)
        self.score += self.frame[REWARD] * (self.frame[STATUS] != OVER)


@pytest.mark.parametrize("trace", TRACES)
def test_a_reference_episode_is_reproduced(trace):
    episode = Episode(trace["map"], steps=trace["steps"]).play(map(int, trace["actions"]))
    assert episode.seen == trace["observations"]
    assert (episode.score, episode.frame[STATUS]) == (trace["score"], OVER)


def test_the_last_drop_ends_the_episode_and_pays_for_the_steps_left():
    episode = Episode([">$-."], steps=10).play([FORWARD, FORWARD])
    assert episode.score == 100 + 20 * 2 + 10 * 8
    assert episode.endings == [TERMINATED]


def test_the_weights_of_the_score_can_be_set():
    assert Episode([">$-."], steps=10, weights=(100, 10, 1)).play([FORWARD] * 2).score == 100 + 20 + 8


def test_the_step_limit_truncates_and_a_push_away_costs():
    episode = Episode([".>$-"], steps=2).play([FORWARD, FORWARD])
    assert (episode.score, episode.endings) == (-20, [TRUNCATED])


@pytest.mark.parametrize("row", [">.$", ">$$..", ">#$.", "<$.", ">$#."])
def test_what_blocks_an_agent(row):
    episode = Episode([row, "-" * len(row)])
    before = episode.rows
    assert episode.play([FORWARD]).rows == before


def test_off_the_map_is_obstacle_and_directions_follow_the_heading():
    episode = Episode([">$", "-."])
    assert episode.observation == [2, 1, 1, 0, 0, 0, 3, 0]  # ahead wins the hole's tie
    assert episode.play([RIGHT]).observation == [0, 1, 2, 1, 2, 0, 0, 2]


def test_an_agent_sees_what_earlier_agents_just_did():
    episode = Episode([">-<", "$-."]).play([FORWARD])
    assert (episode.frame[AGENT], episode.observation[0]) == (1, 4)


def test_in_a_dynamic_world_each_drop_scores_one_and_brings_a_new_pair():
    rows = ["#######", "#-----#", "#>$.--#", "#-----#", "#-----#", "#######"]
    for seed in range(20):
        episode = Episode(rows, seed, dynamic=True).play([FORWARD])
        grid = np.array([list(row) for row in episode.rows])
        assert episode.score == 1
        assert (grid == "$").sum() == (grid[2:-2, 2:-2] == "$").sum() == (grid == ".").sum() == 1


@pytest.mark.parametrize(
    ("name", "options", "counts"),
    [
        ("tileworld", {}, (12, 8, 3, 3)),
        ("tileworld-dynamic", {}, (20, 20, 30, 3)),
        ("tileworld", {"width": 256, "height": 256, "agents": 64, "tiles": 500}, (256, 8, 500, 64)),
    ],
)
def test_a_generated_board_has_what_was_asked(name, options, counts):
    grid = np.array([list(row) for row in Episode(None, 5, name, **options).rows])
    side, obstacles, tiles, agents = counts
    assert grid.shape == (side, side)
    assert (grid[1:-1, 1:-1] == "#").sum() == obstacles
    assert (grid[2:-2, 2:-2] == "$").sum() == (grid == ".").sum() == tiles
    assert np.isin(grid, list("@^>v<")).sum() == agents


def test_a_fixed_layout_moves_only_tiles_and_holes():
    boards = ["".join(Episode(None, seed, layout=3).rows) for seed in (1, 2)]
    assert boards[0] != boards[1]
    assert len({board.replace("$", "-").replace(".", "-") for board in boards}) == 1


def test_a_board_without_room_is_refused():
    with pytest.raises(gnpkit.InputError, match="no room"):
        TileWorld("tileworld", {"tiles": 100})
