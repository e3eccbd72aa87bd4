import threading
import traceback

import numpy as np
import pytest
from random_policies import random_graph
from troubled_worlds import Echo, alive, children, same_episodes, start_python, wait_until

from gnpkit import InputError, WorldError
from gnpkit.engine.jobs import run_jobs
from gnpkit.engine.runner import Runner
from gnpkit.engine.tasks import MOST_EPISODES, Task
from gnpkit.graph.genome import Learning
from gnpkit.graph.walk import graphs_controller
from gnpkit.worlds.resolve import open_world

SEEDS = np.arange(100, 124)
PLAYERS = np.repeat(np.arange(4), 6)


def graphs(world, choices=1):
    random = np.random.default_rng(0)
    return graphs_controller(
        [random_graph(random, world.interface, choices=choices, learning=Learning(0.5)) for _ in range(4)],
        world.interface,
    )


def play(source, workers, **options):
    world = open_world(source)
    with Runner(world, workers, **options) as runner:
        runner.warm_up(graphs(world))
        return runner.play(graphs(world), SEEDS, PLAYERS, record=True)


@pytest.mark.parametrize("source", ["tileworld", lambda: Echo(wait=0.0005)], ids=["threads", "processes"])
def test_results_do_not_depend_on_the_workers(source):
    world, played = open_world(source), []
    learners, before = graphs(world, choices=2), children()
    for workers in (1, 3):
        with Runner(world, workers) as runner:
            runner.warm_up(learners)
            assert len(children()) - len(before) == (0 if workers == 1 or world.compiled else 3)
            played.append(
                [runner.play(learners, SEEDS, PLAYERS, record=True, carry=c) for c in (True, False)]
            )
    assert all(map(same_episodes, *played))
    assert not np.array_equal(played[0][0].knowledge, learners.knowledge)
    assert children() == before


def test_a_learners_episodes_are_never_parted():
    task = Task(None, np.array([0, 0, 0, 1, 2, 2]), np.arange(6), carry=True)
    assert [part.seeds.tolist() for part in task.split([0, 1, 2, 5, 9])] == [[0, 1, 2], [3, 4, 5]]


def test_a_batch_may_be_larger_than_a_task():
    world = open_world("tileworld", {"steps": 1, "agents": 1})
    with Runner(world, 1) as runner:
        steps = runner.play(graphs(world), np.arange(MOST_EPISODES + 5)).steps
    assert steps.tolist() == [1] * (MOST_EPISODES + 5)


def test_processes_start_only_for_enough_work(monkeypatch):
    world, before = open_world(Echo), children()
    with Runner(world, 2) as runner:
        monkeypatch.setattr("gnpkit.engine.runner._SECONDS_WORTH_PROCESSES", 1e6)
        few = runner.play(graphs(world), SEEDS, PLAYERS)
        assert children() == before
        monkeypatch.setattr("gnpkit.engine.runner._SECONDS_WORTH_PROCESSES", 0)
        assert same_episodes(few, runner.play(graphs(world), SEEDS, PLAYERS))
        assert len(children()) == len(before) + 2


def test_a_dead_workers_episodes_are_played_again(tmp_path):
    died = tmp_path / "died"
    assert same_episodes(play(lambda: Echo("die", 110, once=died), 2), play(Echo, 1))
    assert died.exists()


def test_a_world_that_always_kills_its_process_is_named():
    with pytest.raises(
        WorldError, match=r"ended its process 3 times.*at step 2 of the episode with seed 110"
    ):
        play(lambda: Echo("die", 110), 2)


@pytest.mark.parametrize(("trouble", "workers"), [("spin", 1), ("hold the GIL", 2)])
def test_a_step_that_hangs_is_cut_off(trouble, workers):
    before = children(), set(threading.enumerate())
    with pytest.raises(WorldError, match=r"hung for 1 s at step 2 of the episode with seed 117"):
        play(lambda: Echo(trouble, 117), workers, step_timeout=1)
    wait_until(lambda: children() == before[0] and set(threading.enumerate()) <= before[1])


def test_slow_steps_do_not_add_up_to_a_hang():
    assert play(lambda: Echo(wait=0.008), 1, step_timeout=1).steps.sum() == 8 * 24


def test_without_a_timeout_the_world_runs_in_the_callers_thread():
    threads = set()

    class Spy(Echo):
        def step(self, action):
            threads.add(threading.current_thread())
            return super().step(action)

    play(Spy, 1, step_timeout=0)
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("workers", [1, 2])
def test_the_users_traceback_comes_through(workers):
    with pytest.raises(WorldError, match="too hot at step 2 of the episode with seed 110") as caught:
        play(lambda: Echo("raise", 110), workers)
    assert "in overheat" in "".join(traceback.format_exception(caught.value.__cause__))


def test_a_world_that_cannot_be_pickled_gets_one_worker(caplog):
    env = Echo()
    env.lock = threading.Lock()
    assert same_episodes(play(env, 2), play(Echo, 1))
    assert "using one worker" in caplog.text


SCRIPT = """
import numpy as np
from random_policies import policy_of, random_graph
from troubled_worlds import Echo
from gnpkit.engine.runner import Runner
from gnpkit.worlds.resolve import open_world

class Chatty(Echo):
    def step(self, action):
        print("stepping", flush=True)
        return super().step(action)

world = open_world(lambda: Chatty("sleep"))
controller = policy_of(random_graph(np.random.default_rng(0), world.interface), world.interface).controller
runner = Runner(world, 2)
runner.warm_up(controller)
runner.play(controller, np.arange(10))
"""


def test_workers_of_a_script_without_a_guard_end_when_it_is_killed(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    with start_python(tmp_path / "script.py") as parent:
        assert "stepping" in parent.stderr.readline()
        workers = children(parent)
        parent.kill()
        assert len(workers) == 2
        wait_until(lambda: not alive(workers), 20)


def test_the_number_of_workers_is_checked():
    with pytest.raises(InputError, match="workers must be from 1"):
        Runner(open_world("tileworld"), 0)


@pytest.mark.parametrize("workers", [1, 2])
def test_jobs_give_each_result_with_its_index(workers):
    assert dict(run_jobs(lambda number: number**2, [3, 4, 5], workers)) == {0: 9, 1: 16, 2: 25}


def test_a_job_is_run_again_if_its_process_dies(tmp_path):
    def job(marker):
        import os

        if not marker.exists():
            marker.touch()
            os._exit(1)
        return marker.name

    assert dict(run_jobs(job, [tmp_path / "a", tmp_path / "b"], 2)) == {0: "a", 1: "b"}


def test_a_failing_job_ends_the_others():
    def job(seconds):
        import time

        time.sleep(seconds)
        raise KeyError("no such boiler")

    before = children()
    with pytest.raises(KeyError, match="no such boiler") as caught:
        list(run_jobs(job, [0, 600, 600], 2))
    assert "in job" in str(caught.value.__cause__)
    assert children() == before
