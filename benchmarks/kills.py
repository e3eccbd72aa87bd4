"""Kill runs at random moments, resume them, and compare each policy file with that of an unbroken run."""

import argparse
import random
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from gnpkit.training.folder import RunFolder
from gnpkit.training.presets import PRESETS

PUBLISHED = {name: "tileworld --generations 30 --set population=40" for name in PRESETS if name != "auto"}
RUNS = [
    *(
        f"{options} --method {name}"
        for name, options in (PUBLISHED | {"sarsa": "tileworld --generations 300"}).items()
    ),
    "CartPole-v1 --no-compiled --method gnp-ra --generations 3 --set population=20",
    "tileworld --steps 600000 --max-rules 30",
    "Pendulum-v1 --steps 300000 --max-rules 10",
    "Acrobot-v1 --max-rules 12 --steps 300000",
    "FrozenLake-v1 --max-rules 12 --steps 30000",
    "MountainCar-v0 --no-compiled --steps 60000",
]


def command(*arguments: object) -> subprocess.Popen[bytes]:
    words = [sys.executable, "-m", "gnpkit", *map(str, arguments)]
    return subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def train(run: str, out: Path, checkpoint_seconds: float) -> subprocess.Popen[bytes]:
    settings = ["--set=test_episodes=20", f"--set=checkpoint_seconds={checkpoint_seconds}"]
    return command("train", *run.split(), *settings, "--workers", 1, "--out", out)


def kill_in(stage: str, run: str, whole: RunFolder, broken: RunFolder, draw: random.Random) -> bool:
    """Kill the run at a random moment of a generation of this stage. False if it had ended by then."""
    log = whole.read_log()
    row = draw.choice([number for number, row in enumerate(log) if row["stage"] == stage])
    length = log[row]["seconds"] - (log[row - 1]["seconds"] if row else 0)
    process = train(run, broken.path, 0)  # it is often caught writing
    while process.poll() is None and not (
        broken.log.exists() and broken.log.read_text().count("\n") >= row + bool(row)
    ):
        time.sleep(0.002)
    time.sleep(draw.uniform(0, length))
    process.kill()
    return process.wait() < 0


def story(folder: RunFolder) -> tuple[bytes, list[str]]:
    return folder.policy.read_bytes(), [repr(row | {"seconds": 0}) for row in folder.read_log()]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.kills", description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the runs whose options contain this")
    options = parser.parse_args()
    draw, outcomes = random.Random(options.seed), Counter[str]()
    with TemporaryDirectory() as scratch:
        wholes = {
            run: RunFolder(Path(scratch, f"whole-{n}")) for n, run in enumerate(RUNS) if options.only in run
        }
        for run, whole in wholes.items():
            if train(run, whole.path, 5).wait():
                sys.exit(f"this run fails even unbroken: {run}")
        stages = [
            (run, stage)
            for run, whole in wholes.items()
            for stage in sorted({row["stage"] for row in whole.read_log()})
        ]
        for number, (run, stage) in enumerate(cycle(stages)):
            broken = RunFolder(Path(scratch, f"broken-{number}"))
            if not kill_in(stage, run, wholes[run], broken, draw):
                continue
            failed = command("resume", broken.path, "--workers", draw.choice([1, 2])).wait()
            outcome = "FAILED" if failed else "same" if story(broken) == story(wholes[run]) else "DIFFERENT"
            outcomes[outcome] += 1
            print(f"{outcome:9} {stage:10} {run}", flush=True)
            if outcomes.total() == options.kills:
                break
    print(f"{outcomes['same']} of {options.kills} resumed to the same policy file and log")
    sys.exit(outcomes["same"] != options.kills)


if __name__ == "__main__":
    main()
