"""Episode seeds. Training, validation and test draw from ranges that cannot meet."""

from enum import IntEnum

import numpy as np

from gnpkit.arrays import Ints

RANGE = 2**29  # all seeds stay below 2**31, which any environment accepts


class Purpose(IntEnum):
    TRAINING = 0
    VALIDATION = 1
    TEST = 2


def episode_seeds(purpose: Purpose, seed: int, count: int, first: int = 0) -> Ints:
    """Seeds number `first` to `first + count` of the sequence that `seed` has for this purpose."""
    origin = int(np.random.SeedSequence([seed, purpose]).generate_state(1)[0])
    return purpose * RANGE + (origin + np.arange(first, first + count)) % RANGE
