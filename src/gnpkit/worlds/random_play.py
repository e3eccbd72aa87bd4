"""A moment of random play in a world, with everything that happens kept."""

import time
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.engine.controller import shared_values
from gnpkit.engine.frame import ACTING, ACTION, OBSERVATION, REWARD, STATUS, TERMINATED
from gnpkit.engine.runner import Runner
from gnpkit.engine.simulator import describe_bad_feature
from gnpkit.errors import InputError, WorldError
from gnpkit.worlds.base import Connection, World
from gnpkit.worlds.by_hand import turns

MOST_EPISODES = 200
MOST_CELLS = 5_000_000  # of frames kept


@dataclass
class RandomPlay:
    episodes: list[Floats] = field(default_factory=list)  # the frames of each; the last may be unfinished
    finished: int = 0
    seconds: float = 0.0  # spent in the world
    repeats: bool = True  # the first episode came out the same when it was played again
    fault: Exception | None = None


def play_at_random(world: World, seconds: float) -> RandomPlay:
    """Start episodes for `seconds`. One that goes on for three times as long is left unfinished."""
    play, room = RandomPlay(), MOST_CELLS // world.interface.layout.size
    with closing(world.connect(world.new_frame())) as connection:
        began = time.perf_counter()
        try:
            for seed in range(MOST_EPISODES):
                frames, taken, whole = _episode(world, connection, seed, room, began + 3 * seconds)
                play.episodes.append(frames)
                play.finished, play.seconds = play.finished + whole, play.seconds + taken
                room -= len(frames)
                if not whole or (seed and time.perf_counter() - began > seconds):
                    break
            first = play.episodes[0]
            again = _episode(world, connection, 0, len(first), time.perf_counter() + seconds)[0]
            play.repeats = np.array_equal(again, first[: len(again)])
        except Exception as error:
            play.fault = error
    return play


def _episode(
    world: World, connection: Connection, seed: int, most_turns: int, deadline: float
) -> tuple[Floats, float, bool]:
    """The frames, the seconds spent in the world, and whether the episode reached its end."""
    interface, frame, random = world.interface, connection.frame, np.random.default_rng(seed)
    layout, values = interface.layout, shared_values(interface)[0]
    frames: list[Floats] = []
    steps, taken, since = 0, 0.0, time.perf_counter()
    for _ in turns(connection, seed, lambda: int(frame[ACTION])):
        taken += time.perf_counter() - since
        if problem := _problem(world, frame):
            raise WorldError(f"{problem} at step {steps} of the episode with seed {seed}")
        frames.append(frame[: layout.values].copy())
        frames[-1][ACTION] = 0
        if frame[STATUS] == TERMINATED:  # such a turn has no observation
            frames[-1][OBSERVATION:] = 0
        elif frame[STATUS] == ACTING:
            allowed = np.flatnonzero(frame[layout.allowed : layout.values])
            chosen, steps = int(allowed[int(random.random() * len(allowed))]), steps + 1
            frame[ACTION], frame[layout.values :] = chosen, values[chosen]
            if len(frames) >= most_turns or time.perf_counter() > deadline:
                return np.array(frames), taken, False
        since = time.perf_counter()
    if not frames:
        raise InputError(f"the episode with seed {seed} has no agents")
    return np.array(frames), taken, True


def _problem(world: World, frame: Floats) -> str | None:
    interface, layout = world.interface, world.interface.layout
    if not np.isfinite(frame[REWARD]):
        return f"the world gave a reward of {frame[REWARD]}"
    if frame[STATUS] == TERMINATED:
        return None
    seen, counts = frame[OBSERVATION : layout.allowed], interface.categories
    if (
        not np.isfinite(seen).all()
        or ((counts > 0) & ((seen < 0) | (seen >= counts) | (seen % 1 != 0))).any()
    ):
        return describe_bad_feature(interface, frame)
    if frame[STATUS] == ACTING and not frame[layout.allowed : layout.values].any():
        return "the action mask leaves no action"
    return None


def compiled_speed(world: World, episode_steps: float) -> float:
    """The steps a second of a compiled world, on one core, under a controller that acts at random."""
    from gnpkit.rules.pool import Pool
    from gnpkit.rules.voting import pool_controller

    controller = pool_controller(Pool((), samples=True), world.interface)
    with Runner(world, 1) as runner:
        runner.warm_up(controller)
        began = time.perf_counter()
        runner.play(controller, np.arange(1 + int(200_000 / episode_steps)))
        return runner.steps / (time.perf_counter() - began)
