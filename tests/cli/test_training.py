import json
import subprocess
import sys

import pytest

from gnpkit.cli import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(command):
        monkeypatch.setattr(sys, "argv", ["gnpkit", *command.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


def test_train_eval_show_and_adapt_fit_together(run, tmp_path):
    (tmp_path / "my.toml").write_text("max_rules = 12\nseed = 5\n[world]\nagents = 2\n")
    status, out, _ = run("train tileworld --steps 300000 --config my.toml --seed 1 --set order=2 --json")
    trained = json.loads(out)
    assert status == 0
    assert {"mean", "stderr", "worst", "episodes", "kind", "size"} <= trained.keys()
    assert trained["steps"] > 0 < trained["search_seconds"]
    folder = tmp_path / trained["out"]
    settings = (folder / "settings.toml").read_text()
    assert all(line in settings for line in ("max_rules = 12", "seed = 1", "order = 2", "agents = 2"))
    assert len((folder / "log.csv").read_text().splitlines()) == 1 + trained["generations"]
    assert json.loads(run(f"eval {folder} --json")[1])["mean"] == trained["mean"]
    assert "->" in run(f"show {folder}")[1]
    assert json.loads(run(f"show {folder} --json")[1])["size"] == trained["size"]
    assert "Before adapting" in run(f"adapt {folder} --set world.swap_turns=true --steps 100000")[1]
    assert run(f"train tileworld --out {folder}")[0] == 2  # a run never overwrites another


def test_the_suggested_commands_find_a_world_in_another_folder(run, tmp_path):
    (tmp_path / "plant").mkdir()
    (tmp_path / "plant/env.py").write_text("import gymnasium\nmake = lambda: gymnasium.make('CartPole-v1')")
    out = run("train plant/env.py:make --steps 500 --workers 1 --out one")[1]
    assert out.endswith("gnpkit report one --world plant/env.py:make\n")


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("train tilewrld", "tileworld"),
        ("train tileworld --method gnp-mar", "gnp-mra"),
        ("train tileworld --set max_rule=5", "max_rules"),
        ("train tileworld --set world.agents=0", "agents"),
        ("train tileworld --seconds -1", "seconds"),
        ("eval nothing.json", "nothing.json"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(run, tmp_path, command, advice):
    status, out, error = run(command)
    assert (status, out) == (2, "")
    assert advice in error
    assert "Traceback" not in error
    assert not list(tmp_path.iterdir())


def test_help_loads_neither_numba_nor_numpy():
    loaded = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "gnpkit", "--help"], capture_output=True, text=True
    )
    assert "train" in loaded.stdout
    assert "numpy" not in loaded.stderr
