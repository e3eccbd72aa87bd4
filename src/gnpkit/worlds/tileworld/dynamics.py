"""The Tile-world's sensors, actions and score."""

from typing import Any

import numpy as np

from gnpkit.engine.frame import (
    ACTING,
    ACTION,
    AGENT,
    CONTINUE,
    LESSON,
    MIND,
    OBSERVATION,
    OVER,
    REWARD,
    SEED,
    STATUS,
    TERMINATED,
    TRUNCATED,
)
from gnpkit.engine.jit import helper, inline, narrow_vectors
from gnpkit.worlds.tileworld.board import (
    AGENT_CELL,
    AGENT_SIZE,
    AGENTS,
    AGENTS_AT,
    BEARINGS,
    CARRY_OVER,
    CELL,
    COLUMNS,
    DISTANCE,
    DISTANCE_OWED,
    DROPPED,
    DROPS_OWED,
    DYNAMIC,
    ENDING,
    FLOOR,
    HEADING,
    HOLE,
    HOLES,
    HOLES_AT,
    POSITION,
    SHIFT,
    STAMPS,
    STEP,
    STEP_LIMIT,
    STEPS_OWED,
    STRIDE,
    SWAP_TURNS,
    TILE,
    TILES,
    TILES_AT,
    TURN,
    VERSION,
    WAITING,
    WEIGHTS,
    State,
    carry_over,
    cell_at,
    free_position,
    put,
    set_up,
)
from gnpkit.worlds.tileworld.cycles import goes_on_forever, watch
from gnpkit.worlds.tileworld.nearest import nearest

FORWARD, TURN_LEFT, TURN_RIGHT, STAY = range(4)
AHEAD, BEHIND, LEFT, RIGHT = range(4)
_UNPACKED = (np.arange(256)[:, None] >> 2 * np.arange(4) & 3).astype(np.float64)
_POSITIONS = (1 << 2 * SHIFT) - 1


@inline
def offset(heading: int, stride: int) -> int:
    """One cell in this direction, where rows lie `stride` apart."""
    size = 1 if heading & 1 else stride
    return size if (heading + 1) & 2 else -size


@inline
def _bearing(origin: int, target: int) -> int:
    """The direction to the target for an agent that faces up and, 8 bits higher, right."""
    down, across = (target >> SHIFT) - (origin >> SHIFT), (target & COLUMNS) - (origin & COLUMNS)
    facing_up = int(down > 0) if abs(down) >= abs(across) else LEFT + int(across > 0)
    facing_right = int(across < 0) if abs(across) >= abs(down) else LEFT + int(down > 0)
    return facing_up | facing_right << 8


@inline
def _find_bearings(state: State, position: int) -> int:
    """The four direction sensors, two bits each."""
    tiles, holes = state[TILES_AT], state[HOLES_AT]
    first = nearest(state, tiles, state[TILES], position, -1)
    tile = first & _POSITIONS
    second = nearest(state, tiles, state[TILES], position, first) & _POSITIONS
    hole = nearest(state, holes, state[HOLES], position, -1) & _POSITIONS
    its_hole = nearest(state, holes, state[HOLES], tile, -1) & _POSITIONS
    near = _bearing(position, tile) | _bearing(position, hole) << 2
    return near | _bearing(tile, its_hole) << 4 | _bearing(position, second) << 6


@inline
def sense(state: State, agent: int, frame: Any) -> None:
    """Write the observation of the agent whose fields begin at `state[agent]`."""
    narrow_vectors()
    cell, heading, stride = state[agent + CELL], state[agent + HEADING], state[STRIDE]
    ahead, right = offset(heading, stride), offset(heading + 1, stride)
    frame[OBSERVATION + AHEAD], frame[OBSERVATION + BEHIND] = state[cell + ahead], state[cell - ahead]
    frame[OBSERVATION + LEFT], frame[OBSERVATION + RIGHT] = state[cell - right], state[cell + right]
    bearings = 0
    if state[TILES]:
        if state[cell + state[STAMPS]] != state[VERSION]:  # the searches are most of a step
            state[cell + state[BEARINGS]] = _find_bearings(state, state[agent + POSITION])
            state[cell + state[STAMPS]] = state[VERSION]
        # Turning around swaps ahead with behind and left with right: the low bit of each sensor.
        bearings = (state[cell + state[BEARINGS]] >> 8 * (heading & 1)) ^ 0b01010101 * (heading >> 1)
    for sensor in range(4):
        frame[OBSERVATION + 4 + sensor] = _UNPACKED[np.uint8(bearings), sensor]


@helper
def _distance_to_hole(state: State, tile: int) -> int:
    return nearest(state, state[HOLES_AT], state[HOLES], tile, -1) >> 2 * SHIFT


@helper
def _total_distance(state: State) -> int:
    narrow_vectors()
    total = 0
    for tile in range(0 if state[DYNAMIC] else state[TILES]):
        total += _distance_to_hole(state, state[state[TILES_AT] + tile])
    return total


@inline
def _replace(state: State, first: int, old: int, new: int) -> None:
    while state[first] != old:
        first += 1
    state[first] = new


@helper
def _push(state: State, agent: int, tile: int, target: int) -> bool:
    beyond, distance = state[cell_at(state, target)], state[DISTANCE]
    if beyond == FLOOR:
        _replace(state, state[TILES_AT], tile, target)
        state[cell_at(state, target)] = TILE
        if not state[DYNAMIC]:
            state[DISTANCE] += _distance_to_hole(state, target) - _distance_to_hole(state, tile)
    elif beyond == HOLE:
        state[TILES] -= 1
        state[HOLES] -= 1
        _replace(state, state[TILES_AT], tile, state[state[TILES_AT] + state[TILES]])
        _replace(state, state[HOLES_AT], target, state[state[HOLES_AT] + state[HOLES]])
        state[cell_at(state, target)] = FLOOR
        state[DROPPED] += 1
        state[agent + DROPS_OWED] += 1
        state[WAITING] += state[DYNAMIC]
        state[DISTANCE] = _total_distance(state)
        if state[TILES] == 0 and not state[DYNAMIC]:
            state[agent + STEPS_OWED] = state[STEP_LIMIT] - state[STEP] - 1
    else:
        return False
    state[agent + DISTANCE_OWED] += distance - state[DISTANCE]
    state[VERSION] += 1
    return True


@helper
def _spawn(state: State) -> None:
    while state[WAITING]:
        tile = free_position(state, 2)
        if tile < 0:
            return
        state[cell_at(state, tile)] = TILE
        hole = free_position(state, 0)
        state[cell_at(state, tile)] = FLOOR
        if hole < 0:
            return
        put(state, tile, TILE)
        put(state, hole, HOLE)
        state[WAITING] -= 1
        state[VERSION] += 1


@inline
def _act(state: State, agent: int, action: int) -> None:
    position, heading = state[agent + POSITION], state[agent + HEADING]
    turn = int(action == TURN_RIGHT) - int(action == TURN_LEFT)
    state[agent + HEADING] = (heading + (-turn if state[SWAP_TURNS] else turn)) & 3
    if action != FORWARD:
        return
    step, cell = offset(heading, 1 << SHIFT), state[agent + CELL]
    ahead = cell + offset(heading, state[STRIDE])
    if state[ahead] == FLOOR or (
        state[ahead] == TILE and _push(state, agent, position + step, position + 2 * step)
    ):
        state[cell], state[ahead] = FLOOR, AGENT_CELL
        state[agent + POSITION], state[agent + CELL] = position + step, ahead
        if state[WAITING]:
            _spawn(state)


@inline
def _pay(state: State, agent: int, frame: Any) -> None:
    drops, closer, steps = state[agent + DROPS_OWED], state[agent + DISTANCE_OWED], state[agent + STEPS_OWED]
    frame[LESSON] = frame[REWARD] = 0
    if drops | closer:
        frame[LESSON] = frame[REWARD] = drops
        if not state[DYNAMIC]:
            thousandths = drops * state[WEIGHTS] + closer * state[WEIGHTS + 1] + steps * state[WEIGHTS + 2]
            frame[REWARD] = thousandths / 1000
        state[agent + DROPS_OWED] = state[agent + DISTANCE_OWED] = 0


@inline
def begin(state: State) -> None:
    """Start play on the board that has been set up."""
    state[DISTANCE] = _total_distance(state)


@inline
def _end_step(state: State, watched: bool) -> None:
    step = state[STEP_LIMIT] if watched and goes_on_forever(state) else state[STEP] + 1
    state[STEP], state[TURN] = step, 0
    if step == state[STEP_LIMIT]:
        state[ENDING] = TRUNCATED


@inline
def carry_out(state: State, action: int, mind: int = 0) -> None:
    """Take the action and pass the turn on. At the end, every agent gets one closing turn."""
    turn = state[TURN]
    state[TURN] = turn + 1
    if state[ENDING] == ACTING:
        if mind:
            watch(state, turn, AGENTS_AT + turn * AGENT_SIZE, action, mind)
        _act(state, AGENTS_AT + turn * AGENT_SIZE, action)
        if state[TILES] == 0 and not state[DYNAMIC]:
            state[ENDING], state[TURN] = TERMINATED, 0
        elif turn + 1 == state[AGENTS]:
            _end_step(state, mind != 0)
    elif turn + 1 >= state[AGENTS]:
        state[ENDING], state[TURN] = OVER, 0


@inline
def describe_turn(state: State, frame: Any) -> None:
    narrow_vectors()
    agent = AGENTS_AT + state[TURN] * AGENT_SIZE
    frame[STATUS], frame[AGENT] = state[ENDING], state[TURN]
    _pay(state, agent, frame)
    sense(state, agent, frame)


def advance(state: State, frame: Any) -> None:
    narrow_vectors()
    if frame[SEED] == CONTINUE:
        carry_out(state, int(frame[ACTION]), int(frame[MIND]))
    elif state[CARRY_OVER] and state[AGENTS]:
        carry_over(state, int(frame[SEED]))
    else:
        set_up(state, int(frame[SEED]))
        begin(state)
    describe_turn(state, frame)
