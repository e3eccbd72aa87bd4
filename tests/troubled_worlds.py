"""A small environment that can be told to misbehave, and ways to look at the processes that run it."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import psutil


class Echo(gymnasium.Env):
    """Pays for the action that the observation shows. `trouble` strikes in step 2 of the chosen episodes.

    It strikes on `seed`, or else after `episode` episodes, and with `once` only if it can make that file.
    """

    observation_space = gymnasium.spaces.MultiDiscrete([3, 2])
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, trouble=None, seed=None, episode=0, once=None, wait=0.0):
        self.trouble, self.bad_seed, self.episodes_left, self.once = trouble, seed, episode, once
        self.wait = wait

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.episodes_left -= 1
        self.troubled = self.trouble and self.bad_seed in (None, seed) and self.episodes_left < 0
        self.shown, self.steps = self.np_random.integers([3, 2], size=(9, 2)), 0
        return self.shown[0], {}

    def step(self, action):
        if self.wait:
            time.sleep(self.wait)
        if self.troubled and self.steps == 1 and (self.once is None or _first_to_make(self.once)):
            TROUBLES[self.trouble]()
        reward = float(action == self.shown[self.steps, 0])
        self.steps += 1
        return self.shown[self.steps], reward, False, self.steps == 8, {}


def _first_to_make(path):
    try:
        Path(path).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def overheat():
    raise OverflowError("the boiler is too hot")


def spin():
    while True:
        time.sleep(0.001)


TROUBLES = {
    "raise": overheat,
    "spin": spin,
    "sleep": lambda: time.sleep(60),
    "hold the GIL": lambda: ctypes.PyDLL(None).sleep(60),
    "die": lambda: os.kill(os.getpid(), signal.SIGKILL),
}


def start_python(*arguments, **options):
    """A Python process that can import this module, in a process group of its own."""
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    defaults = {"stderr": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": paths},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        **defaults | options,
    )


def children(process=None):
    return psutil.Process(process and process.pid).children(recursive=True)


def alive(processes):
    def runs(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if runs(process)]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def same_episodes(one, other):
    arrays = lambda e: (e.scores, e.steps, e.marks, e.knowledge, e.trace.notes, e.trace.ends)  # noqa: E731
    return all(map(np.array_equal, arrays(one), arrays(other))) and len(one.trace.frames) == len(
        other.trace.frames
    )


def counted(fail_at=None):
    """A factory of Echoes, and the list of the seeds that they are reset with. One episode may raise."""
    resets = []

    class Counted(Echo):
        def reset(self, *, seed=None, options=None):
            resets.append(seed)
            if len(resets) == fail_at:
                overheat()
            return super().reset(seed=seed)

    return Counted, resets


def stop_at(number):
    def callback(generation):
        if generation.number == number:
            raise KeyboardInterrupt

    return callback


def without_times(log):
    return [repr({**row, "seconds": 0}) for row in log]  # as text, in which NaN equals itself
