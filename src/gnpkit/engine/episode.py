"""The one episode loop, in which any controller meets any world."""

from typing import Any, NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.engine.frame import (
    ACTING,
    ACTION,
    AGENT,
    BAD_OBSERVATION,
    BAD_REWARD,
    CONTINUE,
    FAILED,
    MIND,
    NO_ACTION,
    NOTES_END,
    OBSERVATION,
    OVER,
    REWARD,
    SEED,
    STATUS,
    TERMINATED,
)
from gnpkit.engine.jit import call_world, helper, inline, narrow_vectors
from gnpkit.engine.streams import draw_fraction
from gnpkit.engine.turn import MEMORY, STREAM, Scene, conclude, first_bad_feature, forget, take_turn

# `Jobs.cursor`: the loop can pause at any turn and go on from these.
JOB, RECORDED, NOTED = range(3)


class Jobs(NamedTuple):
    """Episodes to play, and the arrays that take their results."""

    world: int  # the address of the world's `advance`
    state: int  # the address of its state
    trusted: bool
    individuals: Ints
    seeds: Ints
    salt: int  # changes the agents' random streams, and not the world's
    action_values: Floats  # [individual, action, value]
    jitter: Floats  # [action, value]: how far to stray from the values at random; empty for not at all
    knowledge: Floats  # [individual, n]: what `Scene.learned` starts an episode with
    carry: bool  # write it back after each episode
    cursor: Ints
    scores: Floats
    steps: Ints
    marks: Array
    frames: Floats  # the trace: a row for each turn; no rows for no trace
    ends: Ints  # where each episode ends in the trace
    most_notes: int  # in one turn


@helper
def _begin(scene: Scene, jobs: Jobs, job: int) -> None:
    narrow_vectors()
    forget(scene.memory, jobs.seeds[job] + jobs.salt)
    for cell in range(len(scene.learned)):
        scene.learned[cell] = jobs.knowledge[jobs.individuals[job], cell]
    for cell in range(len(scene.marks)):
        scene.marks[cell] = 0


@helper
def _end(scene: Scene, jobs: Jobs, job: int) -> None:
    narrow_vectors()
    if jobs.carry:
        for cell in range(len(scene.learned)):
            jobs.knowledge[jobs.individuals[job], cell] = scene.learned[cell]
    for cell in range(len(scene.marks)):
        jobs.marks[job, cell] = scene.marks[cell]


@inline
def _write_values(scene: Scene, jobs: Jobs, individual: int, agent: int) -> None:
    narrow_vectors()
    action, first = int(scene.frame[ACTION]), OBSERVATION + scene.features + scene.actions
    for cell in range(jobs.action_values.shape[2]):
        value = jobs.action_values[individual, action, cell]
        if len(jobs.jitter):
            side = 1 if draw_fraction(scene.memory, agent * MEMORY + STREAM) < 0.5 else -1
            value += side * jobs.jitter[action, cell]
        scene.frame[first + cell] = value


@inline
def run_episodes(tables: Any, scene: Scene, jobs: Jobs, turns: int) -> None:
    """Play until the jobs are done, `turns` have passed, the trace is full or the status is a fault."""
    narrow_vectors()
    frame, tracing = scene.frame, len(jobs.frames) > 0
    frame_address = np.int64(frame.ctypes.data)
    job, recorded, noted = jobs.cursor[JOB], jobs.cursor[RECORDED], jobs.cursor[NOTED]
    while turns > 0 and job < len(jobs.seeds):
        turns -= 1
        if tracing and (recorded == len(jobs.frames) or noted + jobs.most_notes > len(scene.notes)):
            break
        if frame[STATUS] == OVER:
            _begin(scene, jobs, job)
            jobs.cursor[JOB], frame[SEED] = job, jobs.seeds[job]
        else:
            frame[SEED] = CONTINUE
        frame[STATUS] = FAILED
        call_world(jobs.world, jobs.state, int(frame_address))
        status = frame[STATUS]
        if status == OVER:
            _end(scene, jobs, job)
            jobs.ends[job] = recorded
            job += 1
            continue
        if status > OVER:
            break
        if not jobs.trusted:
            if frame[REWARD] - frame[REWARD] != 0:
                frame[STATUS] = BAD_REWARD
                break
            if status != TERMINATED and first_bad_feature(frame, scene.categories) >= 0:
                frame[STATUS] = BAD_OBSERVATION
                break
        jobs.scores[job] += frame[REWARD]
        individual, agent = jobs.individuals[job], int(frame[AGENT])
        if status == TERMINATED:
            conclude(tables, scene, individual, agent)
        else:
            # A truncated turn is decided too, so that learning sees how the episode would have gone on.
            noted = take_turn(tables, scene, individual, agent, noted if tracing else 0)
            if frame[STATUS] == NO_ACTION:
                break
            _write_values(scene, jobs, individual, agent)
            jobs.steps[job] += status == ACTING
        if tracing:
            frame[NOTES_END], frame[MIND] = noted, 0  # a trace has every turn
            for cell in range(len(frame)):
                jobs.frames[recorded, cell] = frame[cell]
            recorded += 1
    jobs.cursor[JOB], jobs.cursor[RECORDED], jobs.cursor[NOTED] = job, recorded, noted
