"""Proving that no tile will move again, so that the rest of an episode need not be played.

If in two steps each agent finds the same board, stands and faces the same, and has the same mind, they
circle for ever. A diary holds these facts for the latest steps, and a hash table finds the step to compare.
"""

from gnpkit.engine.jit import helper, inline
from gnpkit.worlds.tileworld.board import AGENTS, CELL, DIARY_AT, HEADING, STEP, STEP_HASH, VERSION, State

SLOTS = PAGES = 256  # a slot holds a hash and its step; a page holds FACTS numbers for each agent
FACTS = 3


def diary_size(agents: int) -> int:
    return 2 * SLOTS + PAGES * FACTS * agents


@inline
def _page(state: State, step: int) -> int:
    return int(state[DIARY_AT] + 2 * SLOTS + (step & (PAGES - 1)) * FACTS * state[AGENTS])


@inline
def watch(state: State, turn: int, agent: int, action: int, mind: int) -> None:
    """Note an agent that is about to act."""
    pose, version = state[agent + CELL] << 4 | state[agent + HEADING] << 2 | action, state[VERSION]
    entry = _page(state, state[STEP]) + FACTS * turn
    state[entry], state[entry + 1], state[entry + 2] = pose, mind, version
    state[STEP_HASH] = ((state[STEP_HASH] if turn else version) + pose + (mind << 16)) * 0x2C1B3C6D


@helper
def _repeats(state: State, earlier: int) -> bool:
    then, now = _page(state, earlier), _page(state, state[STEP])
    for fact in range(FACTS * state[AGENTS]):
        if state[then + fact] != state[now + fact]:
            return False
    return bool(0 < state[STEP] - earlier < PAGES)


@inline
def goes_on_forever(state: State) -> bool:
    """Ask at the end of each step in which the agents were watched."""
    slot = state[DIARY_AT] + 2 * (state[STEP_HASH] >> 24 & (SLOTS - 1))
    if state[slot] == state[STEP_HASH] and _repeats(state, state[slot + 1]):
        return True
    state[slot], state[slot + 1] = state[STEP_HASH], state[STEP]
    return False
