"""A real Dask scheduler and two worker processes, all on loopback."""

import json
import socket
import sys
import traceback
from subprocess import DEVNULL
from types import ModuleType

import psutil
import pytest
from distributed import Client
from troubled_worlds import Echo, alive, children, start_python, wait_until

import gnpkit
from gnpkit.engine.jobs import run_jobs

RUN = {"method": "gnp", "population": 20, "generations": 3, "test_episodes": 20}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    card = tmp_path_factory.mktemp("dask") / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", card]
    commands = [["scheduler", "--port", 0], *[["worker", "--nthreads", 1, "--no-nanny"]] * 2]
    processes = [
        start_python("-m", "dask", *one, *common, stdout=DEVNULL, stderr=DEVNULL) for one in commands
    ]
    try:
        with Client(scheduler_file=str(card), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, 120)
            yield client, json.loads(card.read_text())["address"], processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def policy_file(folder, world, run=RUN, **options):
    gnpkit.train(world, out=folder, **run, **options)
    return (folder / "policy.json").read_bytes()


def test_auto_in_a_compiled_world_gives_the_same_policy_as_a_local_run(cluster, tmp_path):
    run = {"steps": 60_000, "max_rules": 10, "test_episodes": 20}
    remote = policy_file(tmp_path / "remote", "tileworld", run, cluster=cluster[0])
    assert remote == policy_file(tmp_path / "local", "tileworld", run, workers=1)
    assert cluster[0].status == "running"


def test_jobs_run_on_the_clusters_workers(cluster):
    results = dict(run_jobs(lambda n: (n, psutil.Process().pid), range(6), cluster=cluster[1]))
    assert all(number == index for index, (number, _) in results.items()) and len(results) == 6
    assert {process for _, process in results.values()} <= {worker.pid for worker in cluster[2][1:]}


def test_errors_and_hangs_are_reported_from_the_cluster(cluster):
    with pytest.raises(gnpkit.WorldError, match="too hot at step 2 of the episode with seed") as caught:
        gnpkit.train(lambda: Echo("raise"), cluster=cluster[1], **RUN)
    assert "in overheat" in "".join(traceback.format_exception(caught.value.__cause__))
    with pytest.raises(gnpkit.WorldError, match=r"hung for 0.3 s at step 2 of the episode with seed \d+"):
        gnpkit.train(lambda: Echo("spin"), cluster=cluster[1], step_timeout=0.3, **RUN)


def test_a_module_that_the_workers_lack_is_named(cluster, monkeypatch):
    module = ModuleType("only_here")
    monkeypatch.setitem(sys.modules, "only_here", module)
    with pytest.raises(gnpkit.InputError, match=r"a cluster worker lacks.*only_here"):
        gnpkit.train(lambda: module and Echo(), cluster=cluster[1], **RUN)


def test_a_worker_killed_midway_changes_nothing(cluster, tmp_path):
    died = tmp_path / "died"
    remote = policy_file(tmp_path / "remote", lambda: Echo("die", episode=30, once=died), cluster=cluster[1])
    assert sorted(worker.poll() or 0 for worker in cluster[2][1:]) == [-9, 0]
    assert remote == policy_file(tmp_path / "local", lambda: Echo(), workers=1)


def test_a_run_that_loses_its_scheduler_is_saved(cluster, tmp_path):
    with pytest.raises(ConnectionError, match="lost the Dask scheduler"):
        policy_file(tmp_path, "tileworld", cluster=cluster[1], callback=lambda _: cluster[2][0].kill())
    assert len(gnpkit.resume(tmp_path, workers=1).log) == 3


@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_cannot_be_reached_is_reported(listens, monkeypatch):
    monkeypatch.setattr("gnpkit.engine.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if listens:
            deaf.listen()
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(gnpkit.InputError, match=f"cannot reach a Dask scheduler at {address}"):
            gnpkit.train("tileworld", cluster=address, **RUN)


def test_a_local_cluster_listens_only_on_loopback_and_goes_away(tmp_path):
    before, started, hosts = children(), [], set()

    def look(generation):
        started[:] = set(children()) - set(before)
        sockets = [one for process in [psutil.Process(), *started] for one in process.net_connections()]
        hosts.update(one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN)

    remote = policy_file(tmp_path / "remote", "tileworld", cluster="local", workers=1, callback=look)
    assert remote == policy_file(tmp_path / "local", "tileworld", workers=1)
    assert hosts == {"127.0.0.1"} and len(started) == 1
    wait_until(lambda: not alive(started))
