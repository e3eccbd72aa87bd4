"""Moving observations and actions between a world's own form and a frame."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray

from gnpkit.arrays import Floats
from gnpkit.engine.frame import ACTION, OBSERVATION
from gnpkit.worlds.interface import Interface, Role, Space

Writer = Callable[[Any], None]


def mask_writer(interface: Interface, role: Role, frame: Floats) -> Writer:
    first = interface.layout.allowed + role.first_action
    allowed = frame[first : first + role.actions]

    space, flags, places = role.action, -1, np.zeros(0, int)
    if space.kind in ("multidiscrete", "multibinary"):
        # Such a mask has a flag for each value of each dimension, as in sb3-contrib.
        counts = np.subtract(space.high, space.low).astype(int) + 1
        rows = np.array(interface.action_values)[role.first_action :][: role.actions, : space.size]
        flags, places = int(counts.sum()), (rows - space.low).astype(int) + np.cumsum(counts) - counts

    def write(mask: Any) -> None:
        if len(mask) == flags:
            mask = np.asarray(mask)[places].all(axis=1)
        if len(mask) != len(allowed):
            raise ValueError(f"the action mask has {len(mask)} entries, not {len(allowed)}")
        allowed[:] = mask

    return write


def observation_writer(interface: Interface, role: Role, frame: Floats) -> Writer:
    """A function that copies one of the role's observations into the frame."""
    write = _writer(
        role.observation, frame, OBSERVATION + role.first_feature, mask_writer(interface, role, frame)
    )
    if len(interface.roles) == 1:
        return write
    blank = np.zeros(interface.layout.values)
    blank[OBSERVATION] = interface.roles.index(role)
    mask_writer(interface, role, blank)(np.ones(role.actions))
    target, source = frame[OBSERVATION : len(blank)], blank[OBSERVATION:]

    def write_as_role(observation: Any) -> None:
        target[:] = source
        write(observation)

    return write_as_role


def _writer(space: Space, frame: Floats, first: int, write_mask: Writer) -> Writer:
    if space.kind == "mask":
        return write_mask
    if space.kind in ("dict", "tuple", "ignored"):
        writers = []
        for key, part in space.named_parts():
            if part.kind != "ignored":
                writers.append((key, _writer(part, frame, first, write_mask)))
            first += part.size

        def write_parts(observation: Any) -> None:
            for key, write in writers:
                write(observation[key])

        return write_parts

    if space.kind == "discrete":
        cells: Any = frame.data
        start = space.low[0] if space.low else 0.0

        def write_number(observation: Any) -> None:
            try:
                cells[first] = float(observation) - start
            except TypeError:
                cells[first] = np.asarray(observation).item() - start

        return write_number

    shape = space.shape
    target = frame[first : first + space.size].reshape(shape)
    starts = np.reshape(space.low, shape) if space.kind != "box" and any(space.low) else None

    def write_array(observation: Any) -> None:
        # NumPy would silently spread a single number over the whole array.
        if np.shape(observation) != shape:
            if np.size(observation) != target.size:
                raise ValueError(f"the observation has shape {np.shape(observation)}, not {shape}")
            observation = np.reshape(observation, shape)
        target[...] = observation if starts is None else observation - starts

    def write_plainly(observation: Any) -> None:
        if type(observation) is ndarray and observation.shape == shape:
            target[...] = observation
        else:
            write_array(observation)

    return write_plainly if starts is None else write_array


def action_reader(interface: Interface, role: Role, frame: Floats) -> Callable[[], Any]:
    """A function that gives the frame's action as a member of the role's action space."""
    space, cells = role.action, frame.data
    if space.kind == "discrete":
        members = {float(action): int(space.low[0]) + n for n, action in enumerate(role.action_numbers)}
        return lambda: members[cells[ACTION]]
    values = frame[interface.layout.values :][: space.size].reshape(space.shape)
    dtype = np.dtype(space.dtype)
    if dtype.kind != "f":
        return lambda: values.astype(dtype)
    action = np.zeros(space.shape, dtype)
    slots: Any = action.reshape(-1).data if dtype.char in "fd" else action.reshape(-1)
    first = interface.layout.values
    checks = [
        (slot, first + slot, *ends) for slot, ends in enumerate(zip(space.low, space.high, strict=True))
    ]

    def read_within_bounds() -> Any:
        # Training strays from the values at random. NumPy's clip would cost several times as much.
        for slot, place, low, high in checks:
            value = cells[place]
            slots[slot] = low if value < low else high if value > high else value
        return action.copy()

    return read_within_bounds


def native_observation(space: Space, numbers: Floats) -> Any:
    """Flat numbers as a member of a space that is no Dict or Tuple."""
    return numbers.astype(space.dtype).reshape(space.shape)[()]
