"""Moving observations and actions between a world's own form and a frame."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.engine.frame import ACTION, OBSERVATION
from gnpkit.worlds.interface import Interface, Role, Space

Writer = Callable[[Any], None]


def mask_writer(interface: Interface, role: Role, frame: Floats) -> Writer:
    first = interface.layout.allowed + role.first_action
    allowed = frame[first : first + role.actions]

    def write(mask: Any) -> None:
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
        for key, part in zip(space.keys or range(len(space.parts)), space.parts, strict=True):
            if part.kind != "ignored":
                writers.append((key, _writer(part, frame, first, write_mask)))
            first += part.size

        def write_parts(observation: Any) -> None:
            for key, write in writers:
                write(observation[key])

        return write_parts

    shape = space.shape
    target = frame[first : first + space.size].reshape(shape)
    starts = np.reshape(space.low, shape) if space.kind != "box" and any(space.low) else None

    def write_array(observation: Any) -> None:
        # NumPy would silently spread a single number over the whole array.
        if getattr(observation, "shape", None) != shape and np.shape(observation) != shape:
            if np.size(observation) != target.size:
                raise ValueError(f"the observation has shape {np.shape(observation)}, not {shape}")
            observation = np.reshape(observation, shape)
        target[...] = observation if starts is None else observation - starts

    return write_array


def action_reader(interface: Interface, role: Role, frame: Floats) -> Callable[[], Any]:
    """A function that gives the frame's action as a member of the role's action space."""
    space, cells = role.action, frame.data
    if space.kind == "discrete":
        offset = int(space.low[0]) - role.first_action
        return lambda: int(cells[ACTION]) + offset
    values = frame[interface.layout.values :][: space.size].reshape(space.shape)
    dtype = np.dtype(space.dtype)
    return lambda: values.astype(dtype)
