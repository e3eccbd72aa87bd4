"""Threads that each drive one player, and the watch over them for a step that hangs."""

import ctypes
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from queue import Empty, SimpleQueue
from typing import Protocol

from gnpkit.engine.results import Episodes
from gnpkit.engine.tasks import Counters, Receiver, Task
from gnpkit.errors import WorldError

_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_TO_STOP = 0.5
_SECONDS_TO_CLOSE = 5.0


class Player(Protocol):
    """A copy of the world, in this process or another."""

    counters: Counters

    def play(self, task: Task, cancelled: Callable[[], bool]) -> Episodes: ...

    def abort(self) -> None:
        """Called from another thread, once `cancelled` holds."""

    def close(self) -> None: ...


class _Lane:
    """A player's own thread. It is a daemon, so that a world that hangs cannot keep the program alive."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self.task: Task | None = None  # the one being played
        self.inbox: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self.thread = threading.Thread(target=self._serve, name="gnpkit-player", daemon=True)
        self._position: object = None
        self._stalled_seconds = 0.0
        self.thread.start()

    def _serve(self) -> None:
        for work in iter(self.inbox.get, None):
            work()
        self.player.close()

    def check(self, step_timeout: float) -> None:
        # Looks are counted in place of time, which also passes while the program is suspended.
        before, self._position, task = self._position, self.player.counters.position(), self.task
        stalled = self._position is not None and self._position == before
        self._stalled_seconds = self._stalled_seconds + _SECONDS_BETWEEN_LOOKS if stalled else 0.0
        if task is not None and 0 < step_timeout <= self._stalled_seconds:
            raise WorldError(
                f"the world hung for {step_timeout:g} s {self.player.counters.place(task)}; "
                "if it is only slow, raise the setting step_timeout"
            )

    def break_in(self) -> None:
        """End a step that is stuck in Python code. One stuck in C is left behind."""
        thread = ctypes.c_ulong(self.thread.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(SystemExit))


class Threads:
    """`own` plays in the calling thread, where nothing can watch it."""

    def __init__(self, players: Sequence[Player], step_timeout: float, own: Player | None = None) -> None:
        self._lanes, self._own, self._step_timeout = [_Lane(player) for player in players], own, step_timeout
        self.count = len(players) + (own is not None)
        self._next_look = 0.0

    def play(self, tasks: Sequence[Task], receive: Receiver) -> None:
        reports: SimpleQueue[tuple[int, Episodes] | BaseException] = SimpleQueue()
        lanes = self._lanes[: len(tasks) - (self._own is not None)]
        numbered, cancelled = list(enumerate(tasks)), threading.Event()
        waiting = iter(numbered[len(lanes) :])

        def work(lane: _Lane, first: tuple[int, Task]) -> None:
            try:
                for index, lane.task in chain([first], waiting):
                    if cancelled.is_set():
                        break
                    episodes, lane.task = lane.player.play(lane.task, cancelled.is_set), None
                    reports.put((index, episodes))
            except BaseException as error:
                reports.put(error)
            lane.task = None

        try:
            for lane, first in zip(lanes, numbered, strict=False):
                lane.inbox.put(partial(work, lane, first))
            for _ in tasks:
                if self._own is not None and reports.empty() and (mine := next(waiting, None)):
                    receive(mine[0], self._own.play(mine[1], bool))
                else:
                    receive(*self._next_report(reports))
        except BaseException:
            cancelled.set()
            self._stop()
            raise

    def _next_report(
        self, reports: SimpleQueue[tuple[int, Episodes] | BaseException]
    ) -> tuple[int, Episodes]:
        while True:
            if (wait := self._next_look - time.monotonic()) <= 0:
                self._next_look, wait = time.monotonic() + _SECONDS_BETWEEN_LOOKS, _SECONDS_BETWEEN_LOOKS
                for lane in self._lanes:
                    lane.check(self._step_timeout)
            try:
                report = reports.get(timeout=wait)
            except Empty:
                continue
            if isinstance(report, BaseException):
                raise report
            return report

    def _stop(self) -> None:
        for lane in self._lanes:
            lane.player.abort()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while any(lane.task is not None for lane in self._lanes) and time.monotonic() < deadline:
            time.sleep(0.005)
        for lane in self._lanes:
            if lane.task is not None:
                lane.break_in()

    def close(self) -> None:
        for lane in self._lanes:
            lane.inbox.put(None)
        for lane in self._lanes:
            if lane.task is None:
                lane.thread.join(_SECONDS_TO_CLOSE)
        if self._own is not None:
            self._own.close()
