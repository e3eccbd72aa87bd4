"""Replaying an episode, in the terminal or as a GIF."""

import io
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gnpkit.arrays import Array
from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.errors import InputError, unknown
from gnpkit.evaluation import MOST_EPISODES
from gnpkit.files import PathLike, write_atomically
from gnpkit.policy.file import PolicySource, as_policy
from gnpkit.policy.policy import Policy
from gnpkit.policy.usage import enough_seeds
from gnpkit.reporting.watching import RANKS, Moment, natural_fps, ranked_episodes, watch
from gnpkit.worlds.base import World
from gnpkit.worlds.resolve import world_for
from gnpkit.worlds.tileworld.drawing import AGENT_COLOURS
from gnpkit.worlds.tileworld.world import TileWorld

_MOST_FRAMES = 500
_WIDEST, _NARROWEST = 640, 320
_LAST_FRAME_MILLISECONDS = 1500


@dataclass(frozen=True)
class Replay:
    """The episode that was shown. With a GIF, a notebook displays it."""

    seed: int
    score: float
    steps: int
    gif: bytes = field(default=b"", repr=False)

    def _repr_html_(self) -> str | None:
        source = f"data:image/gif;base64,{b64encode(self.gif).decode()}"
        return f'<img alt="A replay" src="{source}">' if self.gif else None


def replay(
    policy: PolicySource,
    world: Any = None,
    *,
    out: PathLike | None = None,
    episode: str | int = "typical",
    seed: int | None = None,
    fps: float | None = None,
    why: bool = False,
    world_settings: Mapping[str, Any] | None = None,
) -> Replay:
    """Show an unseen episode in the terminal, or write it to the GIF file `out`.

    `episode` is "best", "typical" or "worst" among a few, or a place among those that `evaluate` plays.
    `seed` gives the world's own seed instead. `why` adds each decision's explanation in the terminal.
    """
    if out is not None and Path(out).suffix.lower() != ".gif":
        raise InputError(f"a replay is written as a GIF; name the file {Path(out).with_suffix('.gif')}")
    if not (fps is None or 0.1 <= fps <= 1000) or not 0 <= (seed or 0) < 2**31:
        raise InputError("fps must be from 0.1 to 1000, and the seed from 0 to 2**31 - 1")
    policy = as_policy(policy)
    opened = world_for(policy.world, policy.interface, world, world_settings)
    with Runner(opened, 1, guards=policy.guards) as runner:
        seed = _seed_of(episode, policy, runner) if seed is None else seed
        turns = int(runner.play(policy.controller, np.array([seed]), record=True).steps[0]) if out else 0
    moments, gif = watch(policy, opened, seed), b""
    if out is None:
        from gnpkit.reporting.terminal import play_in_terminal

        last = play_in_terminal(moments, fps, why)
    else:
        gif, last = _film(moments, opened, turns // opened.agents, fps)
        write_atomically(Path(out), gif)
    return Replay(seed, last.score, last.step, gif)


def _seed_of(episode: str | int, policy: Policy, runner: Runner) -> int:
    if str(episode).isdecimal() and int(episode) < MOST_EPISODES:
        return int(episode_seeds(Purpose.TEST, 0, 1, int(episode))[0])
    if episode not in RANKS:
        raise unknown("episode", str(episode), [*RANKS, "a number from 0"])
    seeds = enough_seeds(policy, runner, Purpose.TEST, 200_000 if runner.world.compiled else 5_000, 1000)
    return int(seeds[ranked_episodes(runner.play(policy.controller, seeds).scores)[str(episode)]])


def _film(moments: Iterator[Moment], world: World, rounds: int, fps: float | None) -> tuple[bytes, Moment]:
    """A frame for each round, or for every few if there are too many or they come too fast for a GIF."""
    frames: list[Image.Image] = []
    waiting: tuple[Array, int, float] | None = None  # until the round's actions are known
    actions: list[tuple[int, str]] = []
    for moment in moments:
        if moment.starts_round:
            if waiting:
                frames.append(_captioned(*waiting, actions, isinstance(world, TileWorld)))
            fps = fps or natural_fps(moment)
            stride = max(1, -(-rounds // _MOST_FRAMES), int(np.ceil(fps / 50)))
            waiting, actions = None, []
            if moment.step % stride == 0 or moment.agent is None:
                picture = moment.picture()
                if picture is None:
                    raise InputError(
                        f"{world.reference.name} draws no picture (it has no 'rgb_array' render mode); "
                        "replay it in the terminal, without --out"
                    )
                waiting = (picture, moment.step, moment.score)
        if moment.agent is not None:
            actions.append((moment.agent, moment.action))
    assert waiting and fps
    frames.append(_captioned(*waiting, [], False))
    durations = [max(20, round(100 * stride / fps) * 10)] * (len(frames) - 1) + [_LAST_FRAME_MILLISECONDS]
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue(), moment


def _captioned(
    picture: Array, step: int, score: float, actions: list[tuple[int, str]], coloured: bool
) -> Image.Image:
    image = Image.fromarray(picture)
    if image.width < _NARROWEST:
        factor = -(-_NARROWEST // image.width)
        image = image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)
    image.thumbnail((_WIDEST, _WIDEST))
    frame = Image.new("RGB", (image.width, image.height + 34), "#e2e6ed")
    frame.paste(image)
    pen, font, line = ImageDraw.Draw(frame), ImageFont.load_default(16), image.height + 17
    pen.text((10, line), f"step {step}", "#101828", font, "lm")
    pen.text((90, line), f"score {score:{'.5g' if abs(score) < 10 else '.0f'}}", "#101828", font, "lm")
    room = (image.width - 210) / max(len(actions), 1)
    for place, (agent, action) in enumerate(actions if room >= 80 else []):
        colour = AGENT_COLOURS[agent % len(AGENT_COLOURS)] if coloured else "#101828"
        pen.text((210 + place * room, line), action[: int(room / 8)], colour, font, "lm")
    if not actions:
        pen.text((210, line), "end", "#566175", font, "lm")
    return frame.quantize(128, Image.Quantize.FASTOCTREE)
