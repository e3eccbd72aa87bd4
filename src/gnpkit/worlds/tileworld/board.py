"""The Tile-world's state, one array of int32, and how a board is set up in it.

The array holds the header below, the agents, the tiles, the holes, the grid with a rim of obstacle
around it, and any maps. `STAMPS` and `BEARINGS` cells after a cell lie the board's version when its
direction sensors were last found, and their values.
A position is `row << SHIFT | column`, counted with the rim, so that the
order of positions is reading order.
"""

from typing import Any

from gnpkit.engine.jit import helper, inline
from gnpkit.engine.seeds import RANGE
from gnpkit.engine.streams import draw_below, scramble

State = Any  # an int32 array, or a pointer to one

FLOOR, OBSTACLE, TILE, HOLE, AGENT_CELL = range(5)
FACING_UP = 5  # in a stored map, an agent's cell is this plus its heading: up, right, down or left
SHIFT = 10
COLUMNS = (1 << SHIFT) - 1

# What a world fixes. WIDTH and HEIGHT are without the rim, STRIDE is with it.
WIDTH, HEIGHT, STRIDE, OBSTACLES, FIRST_TILES, FIRST_HOLES, STEP_LIMIT, DYNAMIC, LAYOUT = range(9)
TILES_AT, HOLES_AT, GRID_AT, MAP_LISTS_AT = range(9, 13)
WEIGHTS = 13  # three of them, in thousandths
# What an episode changes.
AGENTS, TILES, HOLES, DROPPED, WAITING, DISTANCE, STEP, TURN, ENDING, VERSION, STREAM = range(16, 27)
# More that a world fixes.
SWAP_TURNS, CARRY_OVER, SCRATCH_AT, STAMPS, BEARINGS = range(27, 32)
# For `cycles.py`.
DIARY_AT, STEP_HASH = range(32, 34)
AGENTS_AT = 36
POSITION, CELL, HEADING, DROPS_OWED, DISTANCE_OWED, STEPS_OWED = range(6)
AGENT_SIZE = 8


@inline
def cell_at(state: State, position: int) -> int:
    return int(state[GRID_AT] + (position >> SHIFT) * state[STRIDE] + (position & COLUMNS))


@helper
def free_position(state: State, margin: int) -> int:
    """A uniformly random floor cell at least `margin` cells from the map's edge, or -1."""
    width, height = state[WIDTH] - 2 * margin, state[HEIGHT] - 2 * margin
    if width <= 0 or height <= 0:
        return -1
    corner = (margin + 1) << SHIFT | (margin + 1)
    for _ in range(32):
        position = corner + (draw_below(state, STREAM, height) << SHIFT) + draw_below(state, STREAM, width)
        if state[cell_at(state, position)] == FLOOR:
            return int(position)
    chosen, seen = -1, 0
    for cell in range(width * height):  # a crowded board: reservoir sampling
        position = corner + (cell // width << SHIFT) + cell % width
        if state[cell_at(state, position)] == FLOOR:
            seen += 1
            chosen = position if draw_below(state, STREAM, seen) == 0 else chosen
    return chosen


@helper
def put(state: State, position: int, what: int) -> None:
    """Put an obstacle, a tile, a hole or, from FACING_UP on, an agent on a floor cell."""
    if position < 0:
        return
    state[cell_at(state, position)] = min(what, AGENT_CELL)
    if what in (TILE, HOLE):
        count, first = (TILES, TILES_AT) if what == TILE else (HOLES, HOLES_AT)
        state[state[first] + state[count]] = position
        state[count] += 1
    elif what >= FACING_UP:
        agent = AGENTS_AT + state[AGENTS] * AGENT_SIZE
        for field in range(AGENT_SIZE):
            state[agent + field] = 0
        state[agent + POSITION], state[agent + HEADING] = position, what - FACING_UP
        state[agent + CELL] = cell_at(state, position)
        state[AGENTS] += 1


@helper
def _scatter(state: State, count: int, what: int) -> None:
    for _ in range(count):
        position = free_position(state, 2 if what == TILE else 0)
        put(state, position, what + (draw_below(state, STREAM, 4) if what == FACING_UP else 0))


@helper
def _fill(state: State, margin: int) -> None:
    """Obstacle on the rim and `margin` cells in from it, floor inside."""
    width, height, stride, grid = state[WIDTH], state[HEIGHT], state[STRIDE], state[GRID_AT]
    for row in range(height + 2):
        inside = margin < row <= height - margin
        for column in range(width + 2):
            is_floor = inside and margin < column <= width - margin
            state[grid + row * stride + column] = FLOOR if is_floor else OBSTACLE
    for stamp in range(grid + state[STAMPS], grid + state[BEARINGS]):
        state[stamp] = 0


@inline
def carry_over(state: State, seed: int) -> None:
    """Start an episode on the board that the last one left."""
    state[DROPPED] = state[STEP] = state[TURN] = state[ENDING] = 0
    state[STREAM] = scramble(scramble(seed) + 1)


@helper
def set_up(state: State, seed: int) -> None:
    """Lay out the board of this seed: one of the world's maps if it has any, else a random one."""
    stream = scramble(scramble(seed) + 1)  # apart from the agents' streams
    agents = (state[TILES_AT] - AGENTS_AT) // AGENT_SIZE
    for field in range(AGENTS, STREAM):
        state[field] = 0
    state[STREAM], state[VERSION] = stream, 1
    if state[MAP_LISTS_AT]:
        # Training, validation and test seeds each have a list of maps: its length, then their places.
        maps = state[state[MAP_LISTS_AT] + min(seed // RANGE, 2)]
        stored = state[maps + 1 + seed % state[maps]]
        width = state[WIDTH] = state[stored]
        state[HEIGHT] = state[stored + 1]
        _fill(state, 0)
        for cell in range(width * state[HEIGHT]):
            put(state, (cell // width + 1) << SHIFT | (cell % width + 1), state[stored + 2 + cell])
        return
    _fill(state, 1)
    if state[LAYOUT] >= 0:
        state[STREAM] = scramble(state[LAYOUT])
    _scatter(state, state[OBSTACLES], OBSTACLE)
    _scatter(state, agents, FACING_UP)
    if state[LAYOUT] >= 0:
        state[STREAM] = stream
    _scatter(state, state[FIRST_TILES], TILE)
    _scatter(state, state[FIRST_HOLES], HOLE)
