import json

import gymnasium
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import gnpkit
from gnpkit.cli import app
from gnpkit.graph.genome import Choice, Graph
from gnpkit.worlds.resolve import open_world

CORRIDOR = {"maps": [["######", "#>-$.#", "######"]]}


def always(action, name="tileworld", settings=CORRIDOR):
    world = open_world(name, settings, compiled=False)
    return gnpkit.Policy(Graph(0, ((Choice((0,), action=action),),)), world.interface, world.reference)


def test_without_a_terminal_each_step_is_printed(capsys):
    shown = gnpkit.replay(always(0))
    printed = capsys.readouterr().out
    assert (shown.steps, shown.score) == (2, gnpkit.evaluate(always(0), episodes=1).mean)
    assert printed.index("#>-$.#") < printed.index("#->$.#") < printed.index("forward  <- ahead=tile")


@pytest.mark.parametrize(
    ("name", "settings", "drawn"), [("tileworld", CORRIDOR, "=>"), ("CartPole-v1", {}, "▀")]
)
def test_a_terminal_gets_a_picture_and_the_reasons(name, settings, drawn, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    gnpkit.replay(always(0, name, settings), fps=1000, why=True, seed=1)
    printed = capsys.readouterr().out
    assert drawn in printed and "The path that it took" in printed


def test_a_gif_has_a_frame_for_each_step_and_shows_the_agent_moving(tmp_path):
    always(0).save(tmp_path / "policy.json")
    answer = CliRunner().invoke(app, ["replay", str(tmp_path), "--out", str(tmp_path / "a.gif"), "--json"])
    assert json.loads(answer.stdout)["steps"] == 2
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 3
        places = []
        for frame in range(3):
            gif.seek(frame)
            red, _, blue = np.asarray(gif.convert("RGB"), int)[: gif.height - 40].T
            places.append(int(np.nonzero(blue - red > 120)[0].mean() * 6 / gif.width))
    assert places == [1, 2, 3]


def test_the_best_episode_is_no_worse_than_the_worst(tmp_path):
    policy = always(1, "CartPole-v1", {})
    best, worst = (gnpkit.replay(policy, out=tmp_path / "a.gif", episode=rank) for rank in ("best", "worst"))
    assert best.score > worst.score and best.gif.startswith(b"GIF")
    assert gnpkit.replay(policy, episode=3).score == gnpkit.evaluate(policy, episodes=4).scores[3]


def test_a_world_that_draws_nothing_and_a_wrong_name_are_refused(tmp_path):
    def blind():
        env = gymnasium.make("CartPole-v1")
        env.unwrapped.metadata = {}
        return env

    with pytest.raises(gnpkit.InputError, match="draws no picture"):
        gnpkit.replay(always(0, blind, {}), blind, out=tmp_path / "a.gif", seed=0)
    with pytest.raises(gnpkit.InputError, match="as a GIF"):
        gnpkit.replay(always(0), out=tmp_path / "policy.json")
    assert not list(tmp_path.iterdir())
