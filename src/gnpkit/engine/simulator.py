"""Playing episodes on one copy of a world, and saying what went wrong there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.controller import Controller, Guard
from gnpkit.engine.episode import JOB, NOTED, RECORDED, Jobs
from gnpkit.engine.frame import BAD_OBSERVATION, BAD_REWARD, NO_ACTION, OBSERVATION, OVER, REWARD, STATUS
from gnpkit.engine.results import Episodes, Trace
from gnpkit.errors import WorldError
from gnpkit.worlds.base import World
from gnpkit.worlds.interface import Interface

_WORK_BETWEEN_PAUSES = 50_000_000  # turns times notes: a fraction of a second, so that Ctrl-C gets through


@dataclass(frozen=True)
class Task:
    """Episode `i` is played by `individuals[i]` on `seeds[i]`."""

    controller: Controller
    individuals: Ints
    seeds: Ints
    guards: tuple[Guard, ...] = ()
    record: bool = False
    carry: bool = False  # an individual keeps what it learns from each of its episodes to the next
    salt: int = 0


class Simulator:
    def __init__(self, world: World) -> None:
        self.world = world
        self.connection = world.connect(world.new_frame())
        self._jobs: Jobs | None = None
        self._trace_size = (1024, 16384)  # what the last trace needed

    def position(self) -> tuple[int, int]:
        """The seed and the step that are being played now; another thread may ask."""
        jobs = self._jobs
        if jobs is None or not len(jobs.seeds):
            return -1, 0
        job = min(jobs.cursor[JOB], len(jobs.seeds) - 1)
        return int(jobs.seeds[job]), int(jobs.steps[job])

    def play(self, task: Task, cancelled: Callable[[], bool] = bool) -> Episodes:
        world, controller, frame = self.world, task.controller, self.connection.frame
        count = len(task.seeds)
        frame[:] = world.new_frame()
        frame[STATUS], self.connection.error = OVER, None
        scene = controller.scene(world.interface, task.guards, frame, world.agents, world.masked)
        turns, notes = self._trace_size if task.record else (0, 0)
        if task.record:
            scene = scene._replace(notes=np.empty(notes + controller.most_notes, np.int32))
        discrete = all(role.action.kind == "discrete" for role in world.interface.roles)
        jobs = Jobs(
            self.connection.address,
            self.connection.state.ctypes.data,
            world.trusted,
            np.array(task.individuals, np.int64),
            np.array(task.seeds, np.int64),
            task.salt,
            np.zeros((0, 0, 0)) if discrete else controller.action_values,
            controller.jitter,
            controller.knowledge.copy() if task.carry else controller.knowledge,
            task.carry,
            np.zeros(3, np.int64),
            np.zeros(count),
            np.zeros(count, np.int64),
            np.zeros((count, controller.marks), np.uint8),
            np.empty((turns, len(frame))),
            np.zeros(count, np.int64),
            controller.most_notes,
        )
        play, cursor = controller.tables.play(), jobs.cursor
        self._jobs = jobs
        while True:
            play(controller.tables, scene, jobs, 1 + _WORK_BETWEEN_PAUSES // (50 + controller.most_notes))
            if frame[STATUS] > OVER:
                self._raise_fault()
            if cursor[JOB] == count:
                break
            if cancelled():
                raise KeyboardInterrupt
            if task.record and cursor[RECORDED] == len(jobs.frames):
                jobs = jobs._replace(frames=_doubled(jobs.frames))
            if task.record and cursor[NOTED] + controller.most_notes > len(scene.notes):
                scene = scene._replace(notes=_doubled(scene.notes))
        self._jobs = None
        turns, notes = (int(cursor[RECORDED]), int(cursor[NOTED])) if task.record else (0, 0)
        if turns:
            self._trace_size = (turns * 3 // 2, notes * 3 // 2)
        trace = Trace(jobs.frames[:turns], scene.notes[:notes], jobs.ends)
        return Episodes(jobs.scores, jobs.steps, jobs.marks, jobs.knowledge, trace)

    def _raise_fault(self) -> NoReturn:
        frame, error = self.connection.frame, self.connection.error
        seed, step = self.position()
        where = f"at step {step} of the episode with seed {seed}"
        if frame[STATUS] == BAD_REWARD:
            raise WorldError(f"the world gave a reward of {frame[REWARD]} {where}")
        if frame[STATUS] == BAD_OBSERVATION:
            raise WorldError(f"{describe_bad_feature(self.world.interface, frame)} {where}")
        if frame[STATUS] == NO_ACTION:
            raise WorldError(f"the action mask and the guards leave no action {where}")
        if isinstance(error, Exception):
            raise WorldError(f"the world raised {type(error).__name__}: {error} {where}") from error
        if error is None and self.world.compiled:
            raise WorldError(f"the compiled world failed {where}")
        raise error or KeyboardInterrupt

    def close(self) -> None:
        self.connection.close()


def describe_bad_feature(interface: Interface, frame: Floats) -> str:
    for feature, value in zip(interface.features, frame[OBSERVATION:].tolist(), strict=False):
        if not np.isfinite(value):
            return f"feature {feature.name!r} is {value}"
        if feature.values and value not in range(len(feature.values)):
            return f"feature {feature.name!r} is outside its space of {len(feature.values)} values"
    return "the observation is outside its space"


def _doubled(array: Array) -> Array:
    larger = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
