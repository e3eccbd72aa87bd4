"""Starting and resuming runs."""

import platform
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gnpkit.engine.runner import Runner
from gnpkit.errors import InputError
from gnpkit.files import PathLike
from gnpkit.policy.file import load
from gnpkit.policy.policy import Policy
from gnpkit.training.checkpoint import Checkpoint, Progress, read_checkpoint
from gnpkit.training.folder import RunFolder
from gnpkit.training.loop import Callback, Loop, terminate_as_interrupt
from gnpkit.training.method import Budget, Method, Search
from gnpkit.training.presets import PRESETS
from gnpkit.training.result import Result
from gnpkit.training.scoring import unseen_score, validates_better
from gnpkit.training.settings import RunSettings, Settings, merged, read_toml, settings_from
from gnpkit.training.variant import settings_or_variant
from gnpkit.worlds.base import World
from gnpkit.worlds.difference import difference
from gnpkit.worlds.resolve import open_world, reopen_world

_UNTRAINED = (
    "the budget ended within the first generation, so this policy is untrained; "
    "give a larger one, lower population or training_worlds, or use the method auto"
)
_CHANGEABLE = ("target", "test_episodes", "step_timeout", "checkpoint_seconds")  # as well as the budget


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
    checked = settings_or_variant(merged(from_file, settings, {"world": world_settings or {}}))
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
        method = open_method(world, settings, resources, stack, origin)
        if folder is not None:
            stack.enter_context(folder.locked())
            folder.check_unused()
            if origin is not None:
                origin.save(folder.origin)
            folder.write_settings(settings.plain(), world.reference)
        try:
            return _complete(
                Loop(method, folder, unstarted(settings.plain(), world), []), settings, resources
            )
        except InputError:
            if folder is not None:
                folder.forget_settings()
            raise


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
    **settings: Any,
) -> Result:
    """Go on with a run. A budget given here is spent on top of what the run has used so far.

    Further keywords are the user's own functions that the run had among its settings, and the settings that
    may change: target, test_episodes, step_timeout and checkpoint_seconds.
    """
    folder, resources = RunFolder(run), Resources(workers, cluster, callback, progress)
    more = Budget(seconds, steps, generations)
    functions = {name: value for name, value in settings.items() if callable(value)}
    settings = {
        name: value for name, value in settings.items() if name not in functions and value is not None
    }
    for name in settings.keys() - _CHANGEABLE:
        raise InputError(f"{name} cannot change in a run that has begun; only {', '.join(_CHANGEABLE)} can")
    settings_from(merged(folder.read_settings(), settings, more._asdict(), functions))
    if folder.result.exists() and not any(more) and not settings:
        return folder.read_result()
    with ExitStack() as stack:
        stack.enter_context(folder.locked())
        stored = merged(folder.read_settings(), settings)
        checked = settings_from(merged(stored, functions))
        origin = load(folder.origin) if folder.origin.exists() else None
        seen, compiled = None if origin is None else origin.interface, checked.run.compiled
        opened = reopen_world(
            folder.read_world(), world, checked.run.world, compiled=compiled, interface=seen
        )
        method = open_method(opened, checked, resources, stack, origin)
        latest = _latest(folder, method, stored)
        log = folder.read_log(latest.progress.generation) if latest.progress.generation else []
        if any(more):
            stored = _with_budget(stored, more, latest.progress)
            checked = settings_from(merged(stored, functions))
            method.search.settings, method.search.budget = checked.run, _budget(checked.run)
        # The settings go first: after a crash here, the next resume sees that they differ and does the same.
        folder.result.unlink(missing_ok=True)
        folder.write_settings(stored, opened.reference)
        if latest.state is not None and _changes(latest.settings, stored) & {*Budget._fields, "target"}:
            unfinished = replace(latest.progress, finished=False)
            latest = replace(latest, state=method.extended(latest.state), progress=unfinished)
        return _complete(Loop(method, folder, replace(latest, settings=stored), log), checked, resources)


def unstarted(settings: dict[str, Any], world: World) -> Checkpoint[Any]:
    return Checkpoint(settings, world.interface, Progress(), None)


def _latest(folder: RunFolder, method: Method[Any], settings: dict[str, Any]) -> Checkpoint[Any]:
    """The run's checkpoint, if it fits the settings and the world."""
    if not folder.checkpoint.exists() and not folder.policy.exists():
        return unstarted(settings, method.world)
    saved = read_checkpoint(folder.checkpoint, object)  # its state may be another method's
    changed = _changes(saved.settings, settings) - {*Budget._fields, *_CHANGEABLE}
    for name in sorted(changed, key=lambda name: (name != "method", name)):
        before = repr(saved.settings[name]) if name in saved.settings else "not set"
        raise InputError(f"{folder.settings} has changed since the run began, when {name} was {before}")
    if problem := difference(saved.interface, method.world.interface):
        raise InputError(f"the run does not fit {method.world.reference.name}: {problem}")
    latest = read_checkpoint(folder.checkpoint, method.state_type)
    method.check(latest.state)
    return latest


def _changes(before: dict[str, Any], after: dict[str, Any]) -> set[str]:
    return {name for name in before | after if before.get(name) != after.get(name)}


def _with_budget(settings: dict[str, Any], more: Budget, used: Progress) -> dict[str, Any]:
    spent = Budget(used.seconds, used.steps, used.generation)._asdict()
    totals = {name: extra + spent[name] for name, extra in more._asdict().items() if extra}
    return {name: value for name, value in settings.items() if name not in Budget._fields} | totals


def _budget(run: RunSettings) -> Budget:
    return Budget(run.seconds, run.steps, run.generations)


def open_method(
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
    search.budget = _budget(run) if any(_budget(run)) else method.default_budget()
    return method


def _complete(loop: Loop, settings: Settings, resources: Resources) -> Result:
    from gnpkit.training.display import Display

    method = loop.method
    with terminate_as_interrupt(), Display(resources.progress) as display:
        display.announce("compiling (only the first run needs to) and starting workers")
        method.warm_up()
        display.announce("searching")
        policy = loop.run(
            [display.update, *filter(None, [settings.callback, resources.callback])], display.advance
        )
        display.announce("scoring on unseen episodes")
        progress = loop.latest.progress
        origin, remarks = method.search.origin, method.world.remarks
        if not policy.size:
            remarks += ("it learned nothing; the budget may be too small, or the reward never met",)
        if origin is not None:
            origin = replace(origin, guards=method.runner.guards)
            if policy.program == origin.program or not validates_better(policy, origin, method):
                policy, remarks = origin, (*remarks, "nothing validated better, so the policy is unchanged")
                if loop.folder is not None:
                    policy.save(loop.folder.policy)
        evaluation = unseen_score(policy, method)
        before = None if origin is None else unseen_score(origin, method, evaluation.episodes).mean
    versions = {name: version(name) for name in ("gnpkit", "numpy", "numba", "gymnasium")}
    result = Result(
        policy,
        evaluation,
        progress.steps,
        progress.seconds,
        loop.log.rows(),
        settings.plain(),
        {**versions, "python": platform.python_version()},
        remarks if progress.generation or origin else (*remarks, _UNTRAINED),
        None if loop.folder is None else loop.folder.path,
        before,
    )
    if loop.folder is not None:
        loop.folder.write_result(result)
    return result
