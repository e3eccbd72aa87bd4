"""Letting a saved policy go on learning in a changed world."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gnpkit.errors import InputError
from gnpkit.files import PathLike
from gnpkit.policy.file import PolicySource, as_policy
from gnpkit.training.folder import RunFolder
from gnpkit.training.loop import Callback
from gnpkit.training.result import Result
from gnpkit.training.settings import merged, read_toml, settings_from
from gnpkit.training.train import Resources, start_run
from gnpkit.worlds.resolve import reopen_world


def adapt(
    policy: PolicySource,
    world: Any = None,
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
    """Go on from a policy, in `world` or in its own world with other `world_settings`.

    A `gnp-ura` pool is updated as published, and any other policy by `auto`. The result has the score
    `before`, and is the old policy unless the new one validates better. Keywords are as for `train`.
    """
    origin = as_policy(policy)
    method = "gnp-ura" if origin.source_graph is not None else "auto"
    from_file = {} if config is None else read_toml(Path(config))
    given = merged({"method": method}, from_file, settings, {"world": world_settings or {}})
    if given["method"] not in ("auto", method):
        raise InputError(f"{given['method']} cannot adapt this policy; leave the method unset")
    checked = settings_from(merged(origin.settings if given["method"] == origin.method else {}, given))
    if checked.run.deterministic and origin.samples:
        raise InputError("this policy samples its actions, and adapting may hand it back unchanged")
    run = checked.run
    opened = reopen_world(origin.world, world, run.world, compiled=run.compiled, interface=origin.interface)
    folder = None if out is None else RunFolder(out)
    resources = Resources(workers, cluster, callback, progress)
    return start_run(opened, checked, folder, resources, replace(origin, world=opened.reference))
