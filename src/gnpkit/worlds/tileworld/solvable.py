"""The Tile-world that keeps only boards on which each tile can be pushed into a hole of its own.

The test errs on the safe side: the other tiles and holes stay in the way, and an agent changes sides
only by walking around the tile through the eight cells next to it.
"""

from typing import Any

from gnpkit.engine.frame import ACTION, CONTINUE, MIND, SEED
from gnpkit.engine.jit import helper, inline
from gnpkit.engine.streams import scramble
from gnpkit.worlds.tileworld.board import (
    AGENT_CELL,
    AGENT_SIZE,
    AGENTS,
    AGENTS_AT,
    FLOOR,
    GRID_AT,
    HEIGHT,
    HOLE,
    POSITION,
    SCRATCH_AT,
    STRIDE,
    TILES,
    TILES_AT,
    State,
    cell_at,
    set_up,
)
from gnpkit.worlds.tileworld.dynamics import begin, carry_out, describe_turn, offset

ATTEMPTS = 10_000
# Each layer of the scratch space has a number for each cell. The queue takes four layers.
REACHED, PUSHED, OWNER, FINDER, TARGET, SUITORS, QUEUE = range(7)
LAYERS = QUEUE + 4


@inline
def _layer(state: State, layer: int) -> int:
    """What to add to a cell to find its place in a layer."""
    return int(state[SCRATCH_AT] + layer * (state[HEIGHT] + 2) * state[STRIDE] - state[GRID_AT])


@helper
def _clear(state: State, layer: int) -> None:
    for place in range(_layer(state, layer), _layer(state, layer + 1)):
        state[place + state[GRID_AT]] = 0


@inline
def _is_open(state: State, cell: int, tile: int) -> bool:
    return bool(state[cell] == FLOOR or state[cell] == AGENT_CELL or cell == tile)


@helper
def _flood(state: State) -> None:
    """Mark the cells to which an agent can walk."""
    reached, queue = _layer(state, REACHED), _layer(state, QUEUE) + state[GRID_AT]
    _clear(state, REACHED)
    end = queue
    for agent in range(state[AGENTS]):
        state[end] = cell_at(state, state[AGENTS_AT + agent * AGENT_SIZE + POSITION])
        state[reached + state[end]] = 1
        end += 1
    while queue < end:
        for heading in range(4):
            cell = state[queue] + offset(heading, state[STRIDE])
            if state[cell] == FLOOR and not state[reached + cell]:
                state[reached + cell], state[end] = 1, cell
                end += 1
        queue += 1


@inline
def _can_circle(state: State, cell: int, heading: int, turn: int, quarters: int, tile: int) -> bool:
    """Whether an agent behind `cell` can walk so many quarters of the way around it."""
    for _ in range(quarters):
        side = cell - offset(heading + turn, state[STRIDE])
        if not (_is_open(state, side, tile) and _is_open(state, side - offset(heading, state[STRIDE]), tile)):
            return False
        heading += turn
    return True


@helper
def _find_holes(state: State, tile: int, suitors_end: int) -> tuple[int, int]:
    """Search the tile's pushes. Gives a hole without an owner, or 0, and queues the other holes' owners."""
    pushed, finder, owner = _layer(state, PUSHED), _layer(state, FINDER), _layer(state, OWNER)
    queue = end = _layer(state, QUEUE) + state[GRID_AT]
    _clear(state, PUSHED)
    for heading in range(4):
        if state[_layer(state, REACHED) + tile - offset(heading, state[STRIDE])]:
            state[pushed + tile] |= 1 << heading
            state[end] = 4 * tile + heading
            end += 1
    while queue < end:
        heading = state[queue] & 3
        cell = (state[queue] >> 2) + offset(heading, state[STRIDE])
        queue += 1
        if state[cell] == HOLE and not state[finder + cell]:
            state[finder + cell] = tile
            if not state[owner + cell]:
                return cell, suitors_end
            state[suitors_end] = state[owner + cell]
            suitors_end += 1
        for turns in range(4 if _is_open(state, cell, tile) else 0):
            following = (heading + turns) & 3
            if not state[pushed + cell] >> following & 1 and (
                _can_circle(state, cell, heading, 1, turns, tile)
                or _can_circle(state, cell, heading, 3, 4 - turns, tile)
            ):
                state[pushed + cell] |= 1 << following
                state[end] = 4 * cell + following
                end += 1
    return 0, suitors_end


@helper
def is_solvable(state: State) -> bool:
    """Match tiles to holes by augmenting paths."""
    finder, owner, target = _layer(state, FINDER), _layer(state, OWNER), _layer(state, TARGET)
    _flood(state)
    _clear(state, OWNER)
    _clear(state, TARGET)
    for number in range(state[TILES]):
        _clear(state, FINDER)
        suitor = _layer(state, SUITORS) + state[GRID_AT]
        state[suitor], end, hole = cell_at(state, state[state[TILES_AT] + number]), suitor + 1, 0
        while not hole:
            if suitor == end:
                return False
            hole, end = _find_holes(state, state[suitor], end)
            suitor += 1
        while hole:
            tile = state[finder + hole]
            given_up = state[target + tile]
            state[owner + hole], state[target + tile] = tile, hole
            hole = given_up
    return True


def advance(state: State, frame: Any) -> None:
    if frame[SEED] == CONTINUE:
        carry_out(state, int(frame[ACTION]), int(frame[MIND]))
        describe_turn(state, frame)
        return
    seed = int(frame[SEED])
    for attempt in range(ATTEMPTS):  # after these, the frame's status still says FAILED
        set_up(state, scramble(scramble(seed) + attempt))
        if is_solvable(state):
            begin(state)
            describe_turn(state, frame)
            return
