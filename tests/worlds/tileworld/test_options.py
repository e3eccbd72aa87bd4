"""The Tile-world's options for experiments."""

import numpy as np

from gnpkit.engine.frame import OBSERVATION
from gnpkit.worlds.tileworld.world import TileWorld, present_map


def after(world, actions, seed=0):
    connection = world.connect(world.new_frame())
    connection.reset(seed)
    for action in actions:
        connection.step(action)
    return connection


def test_swapped_turns():
    actions = np.random.default_rng(0).integers(4, size=150)
    plain = after(TileWorld(), actions)
    swapped = after(TileWorld(options={"swap_turns": True}), np.array([0, 2, 1, 3])[actions])
    assert present_map(plain.state) == present_map(swapped.state) != TileWorld().map_of(0)
    assert np.array_equal(plain.frame[OBSERVATION:], swapped.frame[OBSERVATION:])


def test_a_board_that_carries_over():
    world = TileWorld("tileworld-dynamic", {"steps": 5}).carrying_over()
    connection = after(world, [0] * 18)
    left = present_map(connection.state)
    connection.reset(1)
    assert present_map(connection.state) == left != world.map_of(0)


def can_drop(rows):
    """Search every walk and push of one agent with one tile."""
    cells = {(y, x): cell for y, row in enumerate(rows) for x, cell in enumerate(row)}
    start = tuple(next(place for place in cells if cells[place] in kinds) for kinds in ("^>v<", "$"))
    seen, waiting = {start}, [start]
    for (y, x), tile in waiting:
        for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            agent = (y + dy, x + dx)
            moved = (y + 2 * dy, x + 2 * dx) if agent == tile else tile
            if cells[moved] == ".":
                return True
            if cells[agent] not in "#." and cells[moved] != "#" and (agent, moved) not in seen:
                seen.add((agent, moved))
                waiting.append((agent, moved))
    return False


def test_solvable_keeps_only_boards_that_can_be_solved():
    options = {"width": 8, "height": 8, "obstacles": 10, "tiles": 1, "agents": 1}
    plain, solvable = TileWorld(options=options), TileWorld(options=options | {"solvable": True})
    assert sum(can_drop(plain.map_of(seed)) for seed in range(100)) < 70
    assert all(can_drop(solvable.map_of(seed)) for seed in range(100))


def test_paths():
    world = TileWorld(options={"maps": [["#####", "#>--#", "#-$.#", "#####"]]})
    assert world.paths(0, [0, 0, 3, 1]) == [[1, 1, 1, 2, 1, 3]]
