"""One long run: its memory as it goes, the cost of its checkpoints, and how soon it hears Ctrl-C."""

import argparse
import signal
import time
from array import array
from itertools import pairwise
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil

import gnpkit
from gnpkit.training.keeper import Keeper
from gnpkit.training.settings import parse_assignments

PARTS = 5


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.long_run", description=__doc__)
    parser.add_argument("world")
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="such as method=gnp seconds=600")
    options = parser.parse_args()
    process, save = psutil.Process(), Keeper._save_if_due
    memory: dict[int, int] = {}  # by the second
    saves: list[tuple[float, float]] = []  # when each began, and its length
    heard = array("d")  # the moments at which Ctrl-C would have got through

    def timed_save(keeper: Keeper) -> None:
        began, due = time.perf_counter(), keeper._due
        save(keeper)
        if keeper._due != due:
            saves.append((began, time.perf_counter() - began))

    def listen(*_: object) -> None:
        heard.append(time.process_time())

    def look(generation: object) -> None:
        if not memory:  # compiling is over
            signal.signal(signal.SIGVTALRM, listen)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.05, 0.05)
        memory.setdefault(int(time.monotonic()), process.memory_info().rss)

    with TemporaryDirectory(dir=".") as out, patch.object(Keeper, "_save_if_due", timed_save):
        settings = {"workers": 1, "test_episodes": 20, **parse_assignments(options.settings)}
        result = gnpkit.train(options.world, out=out, callback=look, **settings)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    seconds, sizes = result.search_seconds, list(memory.values())
    parts = [sizes[len(sizes) * n // PARTS : len(sizes) * (n + 1) // PARTS] for n in range(PARTS)]
    print(f"{seconds:.0f} s, {time.process_time():.0f} of them on the CPU, {len(result.log):,} generations")
    print("Most MB in each fifth:", *(max(part, default=0) >> 20 for part in parts))
    share = sum(length for _, length in saves) / seconds
    print(f"Saving: {share:.2%} of the time")
    print(f"Longest gap: {max((b[0] - a[0] for a, b in pairwise(saves)), default=seconds):.1f} s")
    print(f"Longest wait for a signal: {max((b - a for a, b in pairwise(heard)), default=0):.2f} CPU s")


if __name__ == "__main__":
    main()
