"""The frame: the array of floats through which a world and the episode loop take turns.

A world is one function, `advance(state, frame)`. If `frame[SEED]` is not `CONTINUE`, it starts the
episode with that seed. Otherwise it carries out `frame[ACTION]` for the agent whose turn it was.
Then it describes the next turn: STATUS, AGENT, REWARD, LESSON, the observation and, if it masks
actions, which are allowed. Each agent's last turn is TERMINATED or TRUNCATED, and its action is
ignored. After the last of those the status is OVER.
"""

from typing import NamedTuple

SEED = 0
STATUS = 1
AGENT = 2
REWARD = 3  # what this agent has earned since its previous turn; these add up to the score
LESSON = 4  # the reward that Sarsa learns from; in most worlds the same as REWARD
ACTION = 5
CHANCE = 6  # the probability with which a sampling controller chose the action
NOTES_END = 7  # in a trace, where this turn's notes end
# Unless it is 0, MIND and ACTION stand for all that the agent remembers, and it decides without chance.
# A world may then skip to the end of an episode that has begun to repeat itself without any reward.
MIND = 8
OBSERVATION = 9  # the features, then a flag for each allowed action, then the action's values

CONTINUE = -1

ACTING, TRUNCATED, TERMINATED, OVER, FAILED, BAD_OBSERVATION, BAD_REWARD, NO_ACTION = range(8)


class Layout(NamedTuple):
    """Where a frame's parts begin."""

    allowed: int
    values: int
    size: int
