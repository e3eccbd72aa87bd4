"""The protocol that every world follows. `engine/frame.py` describes a turn."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from gnpkit import limits
from gnpkit.arrays import Array, Floats
from gnpkit.engine.frame import ACTION, CONTINUE, FAILED, OVER, SEED, STATUS
from gnpkit.errors import InputError, WorldError
from gnpkit.worlds.interface import Interface

DEFAULT_MAX_STEPS = 10_000


def checked_max_steps(steps: Any) -> int:
    if isinstance(steps, bool) or not isinstance(steps, int) or not 1 <= steps <= limits.EPISODE_STEPS:
        raise InputError(
            f"max_steps must be a whole number from 1 to {limits.EPISODE_STEPS:,}, not {steps!r}"
        )
    return steps


@dataclass(frozen=True)
class WorldReference:
    """What a file says of a world. Only "code" cannot be opened from this alone."""

    source: Literal["tileworld", "gymnasium", "code"]
    name: str
    options: dict[str, Any] = field(default_factory=dict)


class Connection:
    """One running copy of a world: the address of its `advance`, and the memory that this works on."""

    def __init__(self, address: int, state: Array, frame: Floats) -> None:
        self.address, self.state, self.frame = address, state, frame
        self.error: BaseException | None = None
        self._function = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(address)
        self._addresses = (state.ctypes.data, frame.ctypes.data)

    def reset(self, seed: int) -> None:
        """Start an episode by hand; the frame then describes its first turn."""
        self._call(seed)

    def step(self, action: int) -> None:
        """Take a turn by hand. An action that is not Discrete needs its values in the frame."""
        self.frame[ACTION] = action
        self._call(CONTINUE)

    def _call(self, seed: int) -> None:
        self.frame[SEED], self.frame[STATUS] = seed, FAILED
        self.advance()
        if self.frame[STATUS] == FAILED:
            raise WorldError("the compiled world failed")

    def advance(self) -> None:
        self._function(*self._addresses)

    def render(self) -> Array | None:
        """The present state as an RGB image, if the world draws itself."""
        return None

    def close(self) -> None:
        """Release what the world holds."""


class PythonConnection(Connection, ABC):
    """A world written in Python. The compiled episode loop calls back into it for every turn."""

    def __init__(self, frame: Floats) -> None:
        # The callback resumes a generator directly, since every Python call in between would show in a step.
        self._turn = self._serve(frame.data).__next__
        self._callback: Callable[[], None] = ctypes.CFUNCTYPE(None)(self._turn)
        address = ctypes.cast(self._callback, ctypes.c_void_p).value
        super().__init__(address or 0, np.zeros(1), frame)

    @abstractmethod
    def episode(self, seed: int) -> Iterator[None]:
        """Describe a turn in the frame and yield, until every agent has had its last."""

    def _serve(self, cells: Any) -> Iterator[None]:
        going_on, failed = float(CONTINUE), False
        while True:
            try:
                if failed:
                    failed = False
                    yield
                while cells[SEED] == going_on:
                    cells[STATUS] = OVER
                    yield
                for _ in self.episode(int(cells[SEED])):
                    yield
                    if cells[SEED] != going_on:
                        break
                else:
                    cells[SEED] = going_on
            except GeneratorExit:
                raise
            except BaseException as error:  # it cannot pass through compiled code
                self.error, cells[STATUS], failed = error, FAILED, True

    def advance(self) -> None:
        self.error = None
        self._turn()
        if self.error is not None:
            raise self.error


class World(ABC):
    """A description from which any number of copies can run, here or in another process."""

    interface: Interface
    reference: WorldReference
    agents: int = 1
    compiled: bool = False  # it runs without the GIL, so threads can share the work
    masked: bool = False  # it writes the allowed actions in every turn
    trusted: bool = False  # its observations and rewards need no check
    repeatable: bool = True  # the same seed and actions give the same episode
    remarks: tuple[str, ...] = ()  # what a run's summary must tell the user

    @abstractmethod
    def connect(self, frame: Floats, render: bool = False) -> Connection: ...

    def new_frame(self) -> Floats:
        layout = self.interface.layout
        frame = np.zeros(layout.size)
        frame[layout.allowed : layout.values] = 1
        return frame

    def with_settings(self, options: Mapping[str, Any]) -> "World":
        """This world with `world.*` settings that were given after it was made."""
        if options and any(self.reference.options.get(name) != value for name, value in options.items()):
            raise InputError(f"world.{next(iter(options))} needs a function that makes the world")
        return self

    def for_scoring(self) -> "World":
        """The world that reported scores come from: for a compiled twin, the real environment."""
        return self
