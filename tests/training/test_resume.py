"""A run that stops and goes on ends as one that never stopped."""

import gymnasium
import pytest
from troubled_worlds import Echo, counted, stop_at, without_times

import gnpkit
from gnpkit import InputError
from gnpkit.training.folder import RunFolder
from gnpkit.training.presets import PRESETS

SMALL = {"method": "gnp", "population": 12, "generations": 4, "test_episodes": 20, "workers": 1}
AUTO = {"steps": 150_000, "max_rules": 10, "test_episodes": 20, "workers": 1}


def small(method):
    sized = {} if method == "sarsa" else {"population": 16}
    return {"method": method, "generations": 4, "test_episodes": 20, "workers": 1, **sized}


def policy_file(folder):
    return (folder / "policy.json").read_bytes()


@pytest.mark.parametrize("method", [name for name in PRESETS if name != "auto"])
def test_every_published_method_resumes_to_the_same_policy_and_log(method, tmp_path):
    whole = gnpkit.train("tileworld", out=tmp_path / "whole", **small(method))
    with pytest.raises(KeyboardInterrupt):
        gnpkit.train("tileworld", out=tmp_path / "broken", callback=stop_at(3), **small(method))
    resumed = gnpkit.resume(tmp_path / "broken", workers=2)
    assert policy_file(tmp_path / "broken") == policy_file(tmp_path / "whole")
    assert without_times(RunFolder(tmp_path / "broken").read_log()) == without_times(whole.log)
    assert (resumed.mean, resumed.steps) == (whole.mean, whole.steps)


@pytest.mark.parametrize("world", ["tileworld", "Pendulum-v1"])
def test_auto_resumes_from_every_stage_to_the_same_policy_and_log(world, tmp_path):
    whole = gnpkit.train(world, out=tmp_path / "whole", **AUTO)
    firsts = {row["stage"]: row["generation"] for row in reversed(whole.log)}
    assert {"evolve", "tune", "shrink"} <= firsts.keys()
    with pytest.raises(KeyboardInterrupt):
        gnpkit.train(world, out=tmp_path / "broken", callback=stop_at(1), **AUTO)
    assert str(gnpkit.load(tmp_path / "broken"))
    for number in sorted({first + later for first in firsts.values() for later in (0, 1)}):
        if 1 < number <= len(whole.log):
            with pytest.raises(KeyboardInterrupt):
                gnpkit.resume(tmp_path / "broken", workers=1 + number % 2, callback=stop_at(number))
    resumed = gnpkit.resume(tmp_path / "broken")
    assert policy_file(tmp_path / "broken") == policy_file(tmp_path / "whole")
    assert without_times(resumed.log) == without_times(whole.log)


@pytest.mark.parametrize("method", ["auto", "gnp", "gnp-rap"])
@pytest.mark.parametrize("share", [0.15, 0.6])
def test_a_stop_within_a_generation_loses_only_the_task_under_way(method, share, tmp_path, monkeypatch):
    monkeypatch.setattr("gnpkit.engine.runner._MOST_SECONDS", 0)  # as if the episodes were slow
    monkeypatch.setattr("gnpkit.training.keeper._PATIENCE", 0)
    settings = AUTO | {"steps": 3000} if method == "auto" else small(method) | {"training_worlds": 3}
    make, resets = counted()
    whole = gnpkit.train(make, out=tmp_path / "whole", **settings)
    needed = len(resets)
    make, resets = counted(fail_at=int(share * needed))
    with pytest.raises(gnpkit.WorldError, match="too hot"):
        gnpkit.train(make, out=tmp_path / "broken", **settings)
    assert str(gnpkit.load(tmp_path / "broken"))
    resumed = gnpkit.resume(tmp_path / "broken", make, workers=1)
    assert policy_file(tmp_path / "broken") == policy_file(tmp_path / "whole")
    assert resumed.steps == whole.steps and not (tmp_path / "broken" / "journal").exists()
    assert len(resets) <= needed + 1 + 3  # opening the world resets it, and a learner has three episodes


def test_the_folder_is_kept_up_to_date_within_a_generation(tmp_path):
    seen = []

    class Looking(Echo):
        def reset(self, **options):
            seen.append({path.name for path in tmp_path.glob("[!.]*")})
            return super().reset(**options)

    gnpkit.train(Looking, out=tmp_path, checkpoint_seconds=0, step_timeout=0, **SMALL | {"generations": 1})
    assert any({"checkpoint.zip", "policy.json", "journal"} <= names for names in seen)


def test_more_budget_extends_a_finished_run(tmp_path):
    gnpkit.train("tileworld", out=tmp_path / "long", **SMALL | {"generations": 7})
    first = gnpkit.train("tileworld", out=tmp_path / "short", **SMALL)
    assert gnpkit.resume(tmp_path / "short").summary() == first.summary()
    with pytest.raises(KeyboardInterrupt):  # before it has a checkpoint of its own
        gnpkit.resume(tmp_path / "short", generations=3, callback=stop_at(5))
    assert [row["generation"] for row in gnpkit.resume(tmp_path / "short").log] == [1, 2, 3, 4, 5, 6, 7]
    assert policy_file(tmp_path / "short") == policy_file(tmp_path / "long")


def test_log_rows_past_the_checkpoint_are_dropped(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        gnpkit.train("tileworld", out=tmp_path, callback=stop_at(3), **SMALL)
    with (tmp_path / "log.csv").open("a") as log:
        log.write("3,evolve,0.1,9,1.0,1.0,,5,5,0.01\n4,evo")
    gnpkit.resume(tmp_path)
    assert [row["generation"] for row in RunFolder(tmp_path).read_log()] == [1, 2, 3, 4]


def test_two_processes_cannot_write_one_run(tmp_path):
    def intrude(generation):
        with pytest.raises(InputError, match="another process is writing"):
            gnpkit.resume(tmp_path)
        with pytest.raises(InputError, match="never overwrites"):
            gnpkit.train("tileworld", out=tmp_path, **SMALL)

    assert len(gnpkit.train("tileworld", out=tmp_path, callback=intrude, **SMALL).log) == 4


def test_a_run_goes_on_only_as_it_began(tmp_path):
    gnpkit.train(Echo, out=tmp_path, **SMALL)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=r"your own code.*--world"):
        gnpkit.resume(tmp_path, generations=1)
    with pytest.raises(InputError, match=r"does not fit.*observation is Discrete"):
        gnpkit.resume(tmp_path, lambda: gymnasium.make("FrozenLake-v1"), generations=1)
    with pytest.raises(InputError, match="population cannot change"):
        gnpkit.resume(tmp_path, Echo, population=20)
    with pytest.raises(InputError, match=r"generations: .*not -1"):
        gnpkit.resume(tmp_path, Echo, generations=-1)
    assert before == {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert gnpkit.resume(tmp_path, Echo, step_timeout=5, workers=1).settings["step_timeout"] == 5

    settings = tmp_path / "settings.toml"
    settings.write_text(settings.read_text().replace("population = 12", "population = 13"))
    with pytest.raises(InputError, match="when population was 12"):
        gnpkit.resume(tmp_path, Echo, generations=1)


def test_a_run_without_its_checkpoint_is_not_begun_again(tmp_path):
    gnpkit.train("tileworld", out=tmp_path, **SMALL)
    (tmp_path / "checkpoint.zip").unlink()
    with pytest.raises(InputError, match=r"cannot read .*checkpoint.zip"):
        gnpkit.resume(tmp_path, generations=1)
