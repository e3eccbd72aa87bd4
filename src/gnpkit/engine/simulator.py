"""Playing episodes on one copy of a world, and saying what went wrong there."""

import time
from collections.abc import Callable, Iterator
from typing import NoReturn

import numpy as np

from gnpkit.arrays import Array, Floats
from gnpkit.engine.episode import JOB, NOTED, RECORDED, Jobs
from gnpkit.engine.frame import BAD_OBSERVATION, BAD_REWARD, NO_ACTION, OBSERVATION, OVER, REWARD, STATUS
from gnpkit.engine.results import Episodes, Trace
from gnpkit.engine.tasks import Counters, Task
from gnpkit.engine.turn import Scene
from gnpkit.errors import WorldError
from gnpkit.worlds.base import Connection, World
from gnpkit.worlds.interface import Interface

# The compiled loop pauses now and then, so that Ctrl-C gets through.
_SECONDS_BETWEEN_PAUSES = 0.1
_WORK_BETWEEN_PAUSES = 50_000_000  # turns times notes


class Simulator:
    """It connects on first use, so that one thread both makes the world and steps it."""

    def __init__(self, world: World, counters: Counters | None = None) -> None:
        self.world, self.counters = world, counters or Counters()
        self._connection: Connection | None = None
        self._trace_size = (1024, 16384)  # what the last trace needed
        self._turns = 1  # between pauses

    def play(self, task: Task, cancelled: Callable[[], bool] = bool) -> Episodes:
        connection = self._connection = self._connection or self.world.connect(self.world.new_frame())
        connection.frame[:], connection.error = self.world.new_frame(), None
        scene, jobs = self._prepared(task, connection.frame, connection.address, connection.state.ctypes.data)
        if not self.world.trusted:  # a watcher would take compiling for a step that hangs
            task.controller.tables.play()(task.controller.tables, scene, jobs, 0)
        with self.counters.running():
            scene, jobs = self._run(task, scene, jobs, connection, cancelled)
        turns, notes = (int(jobs.cursor[RECORDED]), int(jobs.cursor[NOTED])) if task.record else (0, 0)
        if turns:
            self._trace_size = (turns * 3 // 2, notes * 3 // 2)
        trace = Trace(jobs.frames[:turns], scene.notes[:notes], jobs.ends)
        return Episodes(jobs.scores, jobs.steps.copy(), jobs.marks, jobs.knowledge, trace)

    def turns(self, task: Task) -> Iterator[tuple[Connection, Scene, Array, float]]:
        """Play one recorded episode in a world that draws. After each turn: its notes, and the score."""
        connection = self._connection = self.world.connect(self.world.new_frame(), render=True)
        scene, jobs = self._prepared(task, connection.frame, connection.address, connection.state.ctypes.data)
        tables, cursor = task.controller.tables, jobs.cursor
        with self.counters.running():
            while not cursor[JOB]:
                cursor[RECORDED] = cursor[NOTED] = 0
                scene.scratch[:] = 0  # a memo in it would skip the workings that are to be read
                tables.play()(tables, scene, jobs, 1)
                if scene.frame[STATUS] > OVER:
                    self._raise_fault(connection, self.counters.place(task))
                yield connection, scene, scene.notes[: cursor[NOTED]], float(jobs.scores[0])

    def compile(self, task: Task) -> None:
        """Make the machine code for this kind of controller, without touching the world."""
        tables = task.controller.tables
        tables.play()(tables, *self._prepared(task, self.world.new_frame(), 0, 0), 0)

    def abort(self) -> None:
        """Nothing to do: `play` soon sees that it is cancelled."""

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()

    def _prepared(self, task: Task, frame: Floats, address: int, state: int) -> tuple[Scene, Jobs]:
        world, controller, count = self.world, task.controller, len(task.seeds)
        frame[STATUS] = OVER
        scene = controller.scene(world.interface, task.guards, frame, world.agents, world.masked)
        turns, notes = self._trace_size if task.record else (0, 0)
        if task.record:
            scene = scene._replace(notes=np.empty(notes + controller.most_notes, np.int32))
        discrete = all(role.action.kind == "discrete" for role in world.interface.roles)
        cursor, steps = self.counters.cleared(count)
        return scene, Jobs(
            address,
            state,
            world.trusted,
            np.array(task.individuals, np.int64),
            np.array(task.seeds, np.int64),
            task.salt,
            np.zeros((0, 0, 0)) if discrete else controller.action_values,
            controller.jitter,
            controller.knowledge.copy() if task.carry else controller.knowledge,
            task.carry,
            cursor,
            np.zeros(count),
            steps,
            np.zeros((count, controller.marks), np.uint8),
            np.empty((turns, len(frame))),
            np.zeros(count, np.int64),
            controller.most_notes,
        )

    def _run(
        self, task: Task, scene: Scene, jobs: Jobs, connection: Connection, cancelled: Callable[[], bool]
    ) -> tuple[Scene, Jobs]:
        tables, cursor = task.controller.tables, jobs.cursor
        play, most_turns = tables.play(), 1 + _WORK_BETWEEN_PAUSES // (50 + jobs.most_notes)
        while True:
            turns, began = min(self._turns, most_turns), time.perf_counter()
            play(tables, scene, jobs, turns)
            if scene.frame[STATUS] > OVER:
                self._raise_fault(connection, self.counters.place(task))
            if cursor[JOB] == len(jobs.seeds):
                return scene, jobs
            if cancelled():
                raise KeyboardInterrupt
            if task.record and cursor[RECORDED] == len(jobs.frames):
                jobs = jobs._replace(frames=_doubled(jobs.frames))
            elif task.record and cursor[NOTED] + jobs.most_notes > len(scene.notes):
                scene = scene._replace(notes=_doubled(scene.notes))
            else:
                taken = max(time.perf_counter() - began, _SECONDS_BETWEEN_PAUSES / 8)
                self._turns = 1 + int(turns * _SECONDS_BETWEEN_PAUSES / taken)

    def _raise_fault(self, connection: Connection, where: str) -> NoReturn:
        frame, error = connection.frame, connection.error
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
