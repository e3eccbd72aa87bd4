"""Starting and resuming runs."""

import platform
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from gnpkit.engine.runner import Runner
from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.evaluation import Evaluation
from gnpkit.files import PathLike
from gnpkit.policy.file import load
from gnpkit.policy.policy import Policy
from gnpkit.training.checkpoint import Progress, read_checkpoint
from gnpkit.training.folder import RunFolder
from gnpkit.training.loop import Callback, Loop
from gnpkit.training.method import Budget, Method, Search
from gnpkit.training.presets import PRESETS
from gnpkit.training.result import Result
from gnpkit.training.settings import Settings, merged, read_toml, settings_from
from gnpkit.worlds.base import World
from gnpkit.worlds.resolve import open_world, reopen_world

TEST_EPISODES = 1000
LEAST_TEST_EPISODES = 20


@dataclass(frozen=True)
class Resources:
    """Where a run works and who watches it. None of this changes its result."""

    workers: int | None = None
    cluster: Any = None
    callback: Callback | None = None
    progress: bool = False


def train(
    world: Any,
    *,
    out: PathLike | None = None,
    config: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    callback: Callback | None = None,
    progress: bool = False,
    world_settings: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Result:
    """Train a controller for a world. Any setting is a keyword: method, seed, seconds, max_rules, ...

    With `out`, the run is kept in that folder and can be resumed. `progress` shows a bar on stderr.
    """
    from_file = {} if config is None else read_toml(Path(config))
    checked = settings_from(merged(from_file, settings, {"world": world_settings or {}}))
    opened = open_world(world, checked.run.world, compiled=checked.run.compiled, training=True)
    folder = None if out is None else RunFolder(out)
    return start_run(opened, checked, folder, Resources(workers, cluster, callback, progress))


def start_run(
    world: World,
    settings: Settings,
    folder: RunFolder | None,
    resources: Resources,
    origin: Policy | None = None,
) -> Result:
    """A new run. One that has an `origin` goes on from that policy."""
    with ExitStack() as stack:
        if folder is not None:
            folder.check_unused()
        method = _open_method(world, settings, resources, stack, origin)
        if folder is not None:
            stack.enter_context(folder.locked())
            folder.check_unused()
            if origin is not None:
                origin.save(folder.origin)
            folder.write_settings(settings.plain(), world.reference)
        return _complete(Loop(method, folder, None, Progress(), []), settings, resources)


def resume(
    run: PathLike,
    world: Any = None,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    generations: int | None = None,
    workers: int | None = None,
    cluster: Any = None,
    callback: Callback | None = None,
    progress: bool = False,
    **functions: Callable[..., Any],
) -> Result:
    """Go on with a run. A budget given here is spent on top of what the run has used so far.

    A run that had functions of the user's own among its settings needs them again, as keywords.
    """
    folder, resources = RunFolder(run), Resources(workers, cluster, callback, progress)
    folder.read_settings()
    with ExitStack() as stack:
        stack.enter_context(folder.locked())
        stored = merged(folder.read_settings(), functions)
        settings = settings_from(stored)
        more = Budget(seconds, steps, generations)
        settings_from(merged(stored, more._asdict()))  # a bad budget is refused as it was given
        if not any(more) and folder.result.exists():
            return folder.read_result()
        opened = reopen_world(folder.read_world(), world, settings.run.world, compiled=settings.run.compiled)
        origin = load(folder.origin) if folder.origin.exists() else None
        method = _open_method(opened, settings, resources, stack, origin)
        loop = Loop(method, folder, None, Progress(), [])
        if folder.checkpoint.exists():
            saved = read_checkpoint(folder.checkpoint, method.state_type)
            method.check(saved.state)
            loop = Loop(
                method, folder, saved.state, saved.progress, folder.read_log(saved.progress.generation)
            )
        if any(more):
            used = loop.reached[1]
            spent = (used.seconds, used.steps, used.generation)
            totals: dict[str, Any] = {
                name: extra and extra + past
                for name, extra, past in zip(more._fields, more, spent, strict=True)
            }
            settings = replace(settings, run=settings.run.model_copy(update=totals))
            method.search.settings, method.search.budget = settings.run, Budget(**totals)
            folder.result.unlink(missing_ok=True)
            folder.write_settings(settings.plain(), opened.reference)
            loop.extend()
        return _complete(loop, settings, resources)


def _open_method(
    world: World, settings: Settings, resources: Resources, stack: ExitStack, origin: Policy | None
) -> Method[Any]:
    run = settings.run
    guards = () if origin is None else origin.guards
    if run.guards:
        from gnpkit.policy.guards import parse_guards

        guards = parse_guards(run.guards, world.interface, guards)
    runner = Runner(
        world, resources.workers, guards=guards, cluster=resources.cluster, step_timeout=run.step_timeout
    )
    search = Search(stack.enter_context(runner), run, origin=origin)
    method: Method[Any] = resolve_name(PRESETS[run.method].method)(search, settings.options)
    asked = Budget(run.seconds, run.steps, run.generations)
    search.budget = asked if any(asked) else method.default_budget()
    return method


def _complete(loop: Loop, settings: Settings, resources: Resources) -> Result:
    from gnpkit.training.display import Display

    method = loop.method
    with Display(resources.progress) as display:
        display.announce("compiling (only the first run needs to) and starting workers")
        method.warm_up()
        loop.run([display.update, *filter(None, [resources.callback])])
        display.announce("scoring on unseen episodes")
        state, progress = loop.reached
        policy = method.policy(state)
        evaluation = _test(policy, method)
    versions = {name: version(name) for name in ("gnpkit", "numpy", "numba", "gymnasium")}
    result = Result(
        policy,
        evaluation,
        progress.steps,
        progress.seconds,
        loop.log,
        settings.plain(),
        {**versions, "python": platform.python_version()},
        method.world.remarks,
        None if loop.folder is None else loop.folder.path,
    )
    if loop.folder is not None:
        loop.folder.write_result(result)
    return result


def _test(policy: Policy, method: Method[Any]) -> Evaluation:
    """Score on unseen episodes: in a costly world, only as many as cost a fifth of the search."""
    run, runner, world = method.search.settings, method.runner, method.world.for_scoring()
    affordable, count = runner.steps // 5, run.test_episodes or TEST_EPISODES
    with ExitStack() as stack:
        if world is not method.world:
            runner = stack.enter_context(Runner(world, 1, guards=runner.guards))
            affordable = 100_000
        seeds = episode_seeds(Purpose.TEST, 0, count)
        first = runner.play(policy.controller, seeds[:LEAST_TEST_EPISODES])
        if run.test_episodes is None and not world.compiled:
            count = min(count, int(affordable / max(first.steps.mean(), 1)) // 10 * 10)
        rest = runner.play(policy.controller, seeds[LEAST_TEST_EPISODES:count])
    return Evaluation(np.concatenate([first.scores, rest.scores]))
