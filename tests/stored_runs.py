"""The runs in data/format-1, one of each kind. Run this file to make them anew, but only before a release:
they stand for what users have on their disks.
"""

import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from random_policies import actions_of, random_observations

import gnpkit

FOLDER = Path(__file__).parent / "data" / "format-1"
_PUBLISHED = {"population": 8, "nodes_per_function": 1, "training_worlds": 2, "generations": 4}
_AUTO = {"steps": 40_000, "max_rules": 8}
_ONLY_RULES = {"stages": ["tune", "grow", "shrink"], "guards": ["never forward when ahead is hole"]}
# The world, the settings, and the stage after whose first generation the run stops, if it does.
RUNS = {
    "auto-finished": ("tileworld", _AUTO | _ONLY_RULES, None),
    "auto-evolving": ("MountainCar-v0", _AUTO, "evolve"),
    "auto-tuning": ("Pendulum-v1", _AUTO, "tune"),
    "graph": ("tileworld", _PUBLISHED | {"method": "gnp"}, "evolve"),
    "learning-graph": ("tileworld", _PUBLISHED | {"method": "credit-gnp"}, "evolve"),
    "tree": ("tileworld", _PUBLISHED | {"method": "gp", "tree_depth": 2}, "evolve"),
    "matched-rules": ("tileworld", _PUBLISHED | {"method": "gnp-ura", "max_rules": 12}, "evolve"),
    "table": ("tileworld", {"method": "sarsa", "generations": 3, "world_settings": {"steps": 5}}, "learn"),
}


def actions(policy):
    observations = random_observations(np.random.default_rng(0), policy.interface, 30)
    return np.array(actions_of(policy, observations), float).ravel().round(4).tolist()


def remake(name, world, settings, stage):
    def stop(generation):
        if stage in stages:
            raise KeyboardInterrupt
        stages.append(generation.row["stage"])

    stages, out = [], FOLDER / name
    with suppress(KeyboardInterrupt):
        gnpkit.train(world, out=out, callback=stop, test_episodes=5, workers=1, **settings)
    assert (out / "result.json").exists() == (stage is None), stages
    (out / ".lock").unlink(missing_ok=True)
    with zipfile.ZipFile(out / "checkpoint.zip") as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(out / "checkpoint.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for member in members.items():
            archive.writestr(*member)
    policy = gnpkit.load(out)
    facts = {"kind": policy.kind, "size": policy.size, "generations": len(stages), "actions": actions(policy)}
    (FOLDER / f"{name}.json").write_text(json.dumps(facts) + "\n")


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    for name, run in RUNS.items():
        remake(name, *run)
