"""What playing episodes gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.frame import ACTING, AGENT, NOTES_END, STATUS


@dataclass(frozen=True)
class Trace:
    """Every turn of some episodes, in order: its frame, and the controller's notes on it."""

    frames: Floats
    notes: Array
    ends: Ints  # where each episode's frames end

    @cached_property
    def note_bounds(self) -> Ints:
        """Turn `t` has the notes from `note_bounds[t]` to `note_bounds[t + 1]`."""
        bounds = np.zeros(len(self.frames) + 1, np.int64)
        bounds[1:] = self.frames[:, NOTES_END]
        return bounds

    @cached_property
    def acting(self) -> Ints:
        """The turns in which an action was really taken."""
        return np.flatnonzero(self.frames[:, STATUS] == ACTING)

    @cached_property
    def previous(self) -> Ints:
        """For each turn, the same agent's turn before it in its episode, or -1."""
        agents = self.frames[:, AGENT].astype(np.uint8)
        order = np.argsort(agents, kind="stable")
        follows = self.frames[:, STATUS][order[:-1]] == ACTING  # an agent's last turn never is
        previous = np.full(len(agents), -1)
        previous[order[1:]] = np.where(follows, order[:-1], -1)
        return previous

    @staticmethod
    def join(traces: Sequence["Trace"]) -> "Trace":
        if len(traces) == 1:
            return traces[0]
        frames = np.concatenate([trace.frames for trace in traces])
        ends, turns, notes = [], 0, 0
        for trace in traces:
            frames[turns : turns + len(trace.frames), NOTES_END] += notes
            ends.append(trace.ends + turns)
            turns, notes = turns + len(trace.frames), notes + len(trace.notes)
        return Trace(frames, np.concatenate([trace.notes for trace in traces]), np.concatenate(ends))


@dataclass(frozen=True)
class Episodes:
    """A row for each episode, but in `knowledge` for each individual. `trace` is empty unless recorded."""

    scores: Floats
    steps: Ints
    marks: Array
    knowledge: Floats
    trace: Trace
