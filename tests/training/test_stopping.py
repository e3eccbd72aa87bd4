"""Signals and a full disk, mostly through the command."""

import json
import random
import resource
import signal
import time

import pytest
from troubled_worlds import alive, children, start_python, wait_until, without_times

import gnpkit
from gnpkit.training.folder import RunFolder

WORLD = """
import os
from troubled_worlds import Echo

def make():
    return Echo("sleep", episode=25, once=os.environ["STUCK"])
"""


def start_training(world, out, workers=1, **settings):
    assignments = [f"--set={name}={value}" for name, value in settings.items()]
    return start_python("-m", "gnpkit", "train", world, "--out", out, "--workers", workers, *assignments)


@pytest.mark.parametrize(("sent", "workers"), [(signal.SIGINT, 2), (signal.SIGTERM, 1)])
def test_a_signal_saves_the_run_even_within_a_long_step(sent, workers, tmp_path, monkeypatch):
    (tmp_path / "plant.py").write_text(WORLD)
    world, out, stuck = f"{tmp_path}/plant.py:make", tmp_path / "run", tmp_path / "stuck"
    settings = {"method": "gnp", "population": 8, "training_worlds": 2, "fresh_worlds": "true"}
    settings |= {"generations": 20, "test_episodes": 20}
    monkeypatch.setenv("STUCK", str(stuck))
    with start_training(world, out, workers, **settings) as process:
        wait_until(lambda: stuck.exists() or process.poll() is not None)
        assert not (out / "result.json").exists()
        started = children(process)
        process.send_signal(sent)
        _, errors = process.communicate(timeout=30)  # the step would take 60 s
    assert (
        process.returncode == 130
        and f"gnpkit resume {out} --world {world}" in errors
        and "Traceback" not in errors
    )
    assert len(started) == (workers if workers > 1 else 0) and not alive(started)
    assert gnpkit.load(out).kind == "graph" and RunFolder(out).read_log()
    whole = gnpkit.train(world, out=tmp_path / "whole", workers=1, **settings)
    assert without_times(gnpkit.resume(out, world, workers=1).log) == without_times(whole.log)
    assert (out / "policy.json").read_bytes() == (tmp_path / "whole" / "policy.json").read_bytes()


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "gnp-rap", "population": 12, "training_worlds": 2, "generations": 60},
        {"method": "auto", "steps": 300_000, "max_rules": 10},
    ],
    ids=lambda settings: settings["method"],
)
def test_a_run_that_is_killed_twice_resumes_to_the_same_policy(settings, tmp_path):
    settings, out = {**settings, "test_episodes": 20}, tmp_path / "run"
    whole = gnpkit.train("tileworld", out=tmp_path / "whole", workers=1, **settings)
    draw, log = random.Random(0), out / "log.csv"
    process = start_training("tileworld", out, checkpoint_seconds=0, **settings)  # it is mostly writing
    for share in (0.2, 0.6):
        with process:
            rows = share * len(whole.log)
            wait_until(lambda rows=rows: log.exists() and log.read_text().count("\n") > rows)
            time.sleep(draw.random() / 100)
            process.kill()
        assert process.returncode == -signal.SIGKILL
        process = start_python("-m", "gnpkit", "resume", out, "--json")
    assert json.loads(process.communicate()[0])["mean"] == whole.mean
    assert (out / "policy.json").read_bytes() == (tmp_path / "whole" / "policy.json").read_bytes()
    assert without_times(RunFolder(out).read_log()) == without_times(whole.log)
    assert not list(out.glob(".*.part"))


@pytest.mark.parametrize("room", [10, 200], ids=["in the log", "in the checkpoint"])
def test_a_full_disk_leaves_the_last_checkpoint_whole(room, tmp_path):
    settings = {"method": "gnp", "population": 12, "generations": 6, "test_episodes": 20, "workers": 1}
    whole, limits = gnpkit.train("tileworld", **settings), resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(generation):
        if generation.number == 4:
            used = (tmp_path / "log.csv").stat().st_size
            resource.setrlimit(resource.RLIMIT_FSIZE, (used + room, limits[1]))

    try:
        with pytest.raises(OSError, match="log.csv" if room == 10 else "checkpoint.zip"):
            gnpkit.train("tileworld", out=tmp_path, checkpoint_seconds=0, callback=fill_the_disk, **settings)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.glob(".*.part"))
    redone = []
    resumed = gnpkit.resume(tmp_path, callback=lambda generation: redone.append(generation.number))
    assert redone == [4, 5, 6] and resumed.policy == whole.policy
    assert without_times(RunFolder(tmp_path).read_log()) == without_times(whole.log)
