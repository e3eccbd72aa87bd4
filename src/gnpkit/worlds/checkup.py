"""What gnpkit sees in a world, how fast it steps, and what is wrong with it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import cloudpickle
import numpy as np

from gnpkit.arrays import Floats
from gnpkit.engine.frame import ACTING, AGENT, OBSERVATION, REWARD, STATUS, TERMINATED
from gnpkit.errors import InputError, WorldError
from gnpkit.evaluation import Evaluation
from gnpkit.graph.genome import MAX_BRANCHES
from gnpkit.worlds.base import DEFAULT_MAX_STEPS, World
from gnpkit.worlds.interface import Feature, Interface, Role
from gnpkit.worlds.random_play import RandomPlay, compiled_speed, play_at_random
from gnpkit.worlds.resolve import open_world

MOST_LINES = 40
LONG = 2000  # steps of an agent in an episode
SLOW = 1000  # steps a second


@dataclass
class Checkup:
    """A problem stops training. A warning does not. `str` gives the text of `gnpkit check`."""

    world: str
    interface: Interface = field(repr=False)
    ranges: Floats = field(repr=False)  # each feature's lowest and highest value; NaN if it was never seen
    notes: list[str]
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: Exception | None = None  # what the world raised
    random_score: Evaluation | None = None
    episode_steps: float | None = None
    steps_per_second: float | None = None
    twin_steps_per_second: float | None = None

    @property
    def ok(self) -> bool:
        return not self.problems

    def summary(self) -> dict[str, Any]:
        plain = ("world", "ok", "problems", "warnings", "notes", "episode_steps")
        names = (*plain, "steps_per_second", "twin_steps_per_second")
        return {
            **{name: getattr(self, name) for name in names},
            "features": [{"name": one.name, "values": one.values} for one in self.interface.features],
            "actions": self.interface.actions,
            "agents": [agent for role in self.interface.roles for agent in role.agents],
            "random_score": self.random_score and self.random_score.summary(),
        }

    def __str__(self) -> str:
        features = self.interface.features
        width = max(len(feature.name) for feature in features[:MOST_LINES])
        lines = [self.world, "", f"Features ({len(features)})"]
        for feature, seen in zip(features[:MOST_LINES], self.ranges, strict=False):
            lines.append(f"  {feature.name:{width}}  {_feature_text(feature, *seen)}")
        if len(features) > MOST_LINES:
            lines.append(f"  and {len(features) - MOST_LINES} more, which --json lists")
        lines.append(f"Actions ({len(self.interface.actions)})")
        lines += [
            f"  {line}" for role in self.interface.roles for line in _action_lines(self.interface, role)
        ]
        if sum(len(role.agents) for role in self.interface.roles) > 1:
            lines += ["Agents", *(f"  {_some(role.agents)}" for role in self.interface.roles)]
        lines.append("")
        if self.random_score is not None:
            lines.append(f"Random play scores {self.random_score}")
            lines.append(f"Its episodes have {self.episode_steps:,.1f} steps on average")
        if speed := self.steps_per_second:
            twin = self.twin_steps_per_second
            also = f"; its compiled twin takes {_rate(twin)}" if twin else ""
            lines.append(f"It takes {_rate(speed)} steps a second on one core{also}")
        for kind, remarks in (("Note", self.notes), ("Warning", self.warnings), ("Problem", self.problems)):
            lines += [f"{kind}: {remark}" for remark in remarks]
        return "\n".join([*lines, "Ready to train." if self.ok else "It cannot be trained as it is."])


def check(world: Any, *, seconds: float = 1.0, world_settings: Mapping[str, Any] | None = None) -> Checkup:
    """Play at random in a world for about `seconds`, and say what was found."""
    if not 0 < seconds < math.inf:
        raise InputError(f"seconds must be above 0, not {seconds}")
    opened = open_world(world, world_settings)
    real = opened.for_scoring()
    play = play_at_random(real, seconds)
    frames = np.concatenate([np.zeros((0, real.interface.layout.values)), *play.episodes])
    checkup = Checkup(real.reference.name, real.interface, _ranges(real.interface, frames), [*real.remarks])
    if (fault := play.fault) is not None:
        ours = isinstance(fault, WorldError | InputError)
        what = str(fault) if ours else f"the world raised {type(fault).__name__}: {fault}"
        checkup.problems.append(" ".join([what, *getattr(fault, "__notes__", ())]))
        checkup.error = None if ours else fault
        return checkup
    steps = int((frames[:, STATUS] == ACTING).sum())
    if not steps:
        checkup.problems.append("its episodes end before any agent acts")
        return checkup
    if finished := play.episodes[: play.finished]:
        checkup.random_score = Evaluation(np.array([episode[:, REWARD].sum() for episode in finished]))
        checkup.episode_steps = float(np.mean([(episode[:, STATUS] == ACTING).sum() for episode in finished]))
    length = steps / len(play.episodes)
    checkup.steps_per_second = compiled_speed(real, length) if real.compiled else steps / play.seconds
    if opened is not real:
        checkup.twin_steps_per_second = compiled_speed(opened, length)
    checkup.warnings += _doubts_about_play(real, play, frames)
    checkup.warnings += _doubts_about_features(real, checkup.ranges)
    checkup.warnings += _doubts_about_cost(real, checkup.steps_per_second)
    return checkup


def _ranges(interface: Interface, frames: Floats) -> Floats:
    ranges = np.full((len(interface.features), 2), np.nan)
    seen = frames[frames[:, STATUS] != TERMINATED, OBSERVATION:]
    for number, role in enumerate(interface.roles):
        own = seen if len(interface.roles) == 1 else seen[seen[:, 0] == number]
        features = slice(role.first_feature, role.first_feature + role.observation.size)
        if len(own):
            ranges[features] = np.column_stack([own[:, features].min(axis=0), own[:, features].max(axis=0)])
    return ranges


def _doubts_about_play(world: World, play: RandomPlay, frames: Floats) -> Iterator[str]:
    finished = play.episodes[: play.finished]
    if not play.repeats and world.repeatable:
        yield (
            "the same seed and actions gave another episode, so runs cannot be repeated. Call "
            "super().reset(seed=seed), draw only from self.np_random, and reset all state"
        )
    scores = {round(episode[:, REWARD].sum(), 9) for episode in finished}
    if len(finished) > 1 and len(scores) == 1:
        if scores == {0} and frames[:, REWARD].any() and frames[:, AGENT].any():
            yield "the agents' rewards add up to 0, so no policy scores more; name one side in world.control"
        else:
            yield "every random episode scored the same, so training has no guide until it finds a reward"
    lengths = [len(episode) / world.agents for episode in finished]
    if not lengths or (np.mean(lengths) > LONG and (len(set(lengths)) > 1 or lengths[0] > DEFAULT_MAX_STEPS)):
        yield "its episodes are very long or never end; a time limit or world.max_steps would save time"


def _doubts_about_features(world: World, ranges: Floats) -> Iterator[str]:
    features = world.interface.features
    if groups := getattr(world, "groups", None):
        from gnpkit.worlds.spaces import declared_bounds

        bounds = declared_bounds(groups)
        slack = 1e-6 * np.abs(ranges).max(axis=1)
        outside = (ranges[:, 0] + slack < bounds[:, 0]) | (ranges[:, 1] - slack > bounds[:, 1])
        for number in np.flatnonzero(outside)[:5]:
            (low, high), (lowest, highest) = ranges[number], bounds[number]
            yield (
                f"{features[number].name!r} went from {low:.4g} to {high:.4g}, outside its Box of "
                f"{lowest:.4g} to {highest:.4g}; gnpkit does not mind, but other tools may"
            )
    if constant := [features[number].name for number in np.flatnonzero(ranges[:, 0] == ranges[:, 1])]:
        yield f"these features never changed: {_some(constant)}"
    counts = [one.name for one in features if len(one.values) > MAX_BRANCHES and one.values[1] == "1"]
    if counts:
        yield (
            f"these are categories with many unnamed values: {_some(counts)}. If one is a quantity, say so "
            f"with gnpkit.named(env, values={{{counts[0]!r}: 'number'}}); if it packs several facts, split it"
        )
    if any(feature.name.rpartition(".")[2].partition("[")[0] == "obs" for feature in features):
        yield "the features have no names of their own, so a policy will be hard to read; see gnpkit.named"


def _doubts_about_cost(world: World, speed: float) -> Iterator[str]:
    if speed < SLOW:
        yield f"100,000 steps take {100_000 / speed / 60:,.0f} minutes on one core; bound a run with --steps"
    if not world.compiled:
        try:
            cloudpickle.dumps(world)
        except Exception as error:
            yield f"it cannot be sent to worker processes ({error}); give a function that makes it"


def _feature_text(feature: Feature, low: float, high: float) -> str:
    if feature.values:
        return f"one of {_some(feature.values)}"
    return "a number" if np.isnan(low) else f"a number, seen from {low:.4g} to {high:.4g}"


def _action_lines(interface: Interface, role: Role) -> Iterable[str]:
    space = role.action
    if space.kind != "box" or np.dtype(space.dtype).kind != "f":
        return [_some(interface.actions[role.first_action :][: role.actions])]
    spans = zip(role.dimensions, space.low, space.high, strict=True)
    ranges = [f"  {name} from {low:.4g} to {high:.4g}" for name, low, high in spans]
    return [f"{role.actions} settings, whose values training learns, of", *ranges[:MOST_LINES]]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 12 else f"{', '.join(names[:4])} and {len(names) - 4:,} more"


def _rate(speed: float) -> str:
    rounded = float(f"{speed:.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{rounded:g}"
