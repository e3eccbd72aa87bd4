"""Compiled stand-ins for Gymnasium environments. Training uses them; reported scores never do."""

from functools import cache
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from gnpkit.arrays import Floats
from gnpkit.engine.jit import world_function
from gnpkit.worlds.base import Connection, World
from gnpkit.worlds.compiled import classic
from gnpkit.worlds.compiled.classic import PHYSICS
from gnpkit.worlds.compiled.turns import Sizes, joined, new_memory, sizes_of
from gnpkit.worlds.environment import EnvironmentWorld


def physics_of(spec: EnvSpec) -> str | None:
    """The key in PHYSICS, if the registration is of such an environment just as it comes."""
    key = str(spec.entry_point).removeprefix("gymnasium.envs.classic_control.")
    unchanged = key != spec.entry_point and not spec.kwargs and not spec.additional_wrappers
    return key if unchanged and key in PHYSICS else None


class Twin(World):
    compiled = True
    trusted = True

    def __init__(self, real: EnvironmentWorld, physics: str) -> None:
        self.real, self.physics = real, physics
        self.interface, self.reference = real.interface, real.reference
        self.remarks = (
            *real.remarks,
            "training used a compiled twin; the score is from the real environment",
        )

    def connect(self, frame: Floats, render: bool = False) -> Connection:
        if render:
            return self.real.connect(frame, render)
        sizes = sizes_of(self.interface, PHYSICS[self.physics][1])
        memory = new_memory(self.interface, sizes, self.real.max_steps)
        return Connection(_compiled(self.physics, sizes).address, memory, frame)

    def for_scoring(self) -> World:
        return self.real


@cache
def _compiled(physics: str, sizes: Sizes) -> Any:
    advance = joined(PHYSICS[physics][0], sizes)
    # These two name the entry in the disk cache, and make it depend on the physics' source.
    advance.__module__, advance.__name__ = classic.__name__, f"advance_{physics.partition(':')[0]}"
    return world_function(advance, np.float64)
