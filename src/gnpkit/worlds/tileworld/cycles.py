"""Proving that no tile will move again, so that the rest of an episode need not be played.

Now and then the agents' states are noted. If in some later step all are in their noted states, and no
tile has moved since, they circle for ever.
"""

from gnpkit.engine.jit import inline
from gnpkit.worlds.tileworld.board import (
    AGENTS,
    AGENTS_AT,
    CELL,
    HEADING,
    NEXT_NOTE,
    NOTED_MIND,
    NOTED_POSE,
    NOTED_VERSION,
    REPEATERS,
    STEP,
    VERSION,
    State,
)

FIRST_NOTE = 8


@inline
def start_watching(state: State) -> None:
    state[NEXT_NOTE], state[NOTED_VERSION], state[REPEATERS] = FIRST_NOTE, 0, 0


@inline
def watch(state: State, agent: int, action: int, mind: int) -> None:
    """Look at an agent that is about to act."""
    pose = state[agent + CELL] << 4 | state[agent + HEADING] << 2 | action
    state[REPEATERS] += (pose == state[agent + NOTED_POSE]) & (mind == state[agent + NOTED_MIND])
    if state[STEP] == state[NEXT_NOTE]:
        state[agent + NOTED_POSE], state[agent + NOTED_MIND] = pose, mind
        if agent == AGENTS_AT:
            state[NOTED_VERSION], state[REPEATERS] = state[VERSION], -1  # a step does not repeat itself


@inline
def goes_on_forever(state: State) -> bool:
    """Ask at the end of each step."""
    repeats = state[REPEATERS] == state[AGENTS] and state[VERSION] == state[NOTED_VERSION]
    state[REPEATERS] = 0
    if state[STEP] == state[NEXT_NOTE]:
        state[NEXT_NOTE] += 8 + (state[STEP] >> 2)
    return bool(repeats)
