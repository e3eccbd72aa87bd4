"""Running many whole jobs, such as training runs, on processes or a cluster."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, TypeVar

from gnpkit.engine.process import Process, ProcessDied
from gnpkit.engine.remote import ATTEMPTS
from gnpkit.engine.workers import worker_count
from gnpkit.errors import WorldError

Argument = TypeVar("Argument")
Value = TypeVar("Value")


def run_jobs(
    function: Callable[[Argument], Value],
    arguments: Iterable[Argument],
    workers: int | None = None,
    cluster: Any = None,
) -> Iterator[tuple[int, Value]]:
    """Yield `(index, function(arguments[index]))` as each finishes. A job whose worker dies is run again."""
    waiting = list(arguments)
    count = min(worker_count(workers), len(waiting))
    if cluster is not None and waiting:
        from gnpkit.engine.cluster import connected, finished

        with connected(cluster, count) as client:
            yield from finished(client, function, waiting)
    elif count > 1:
        yield from _on_processes(function, waiting, count)
    else:
        yield from enumerate(map(function, waiting))


def _on_processes(
    function: Callable[[Argument], Value], arguments: Sequence[Argument], count: int
) -> Iterator[tuple[int, Value]]:
    processes: dict[int, Process] = {}  # each thread's
    starting, stopped = threading.Lock(), threading.Event()

    def run(index: int) -> tuple[int, Value]:
        thread = threading.get_ident()
        for _ in range(ATTEMPTS):
            with starting:
                if stopped.is_set():
                    raise KeyboardInterrupt
                process = processes[thread] = processes.get(thread) or Process()
            try:
                return index, process.call(function, arguments[index])
            except ProcessDied as death:
                cause = str(death)
                with starting:
                    del processes[thread]
        raise WorldError(f"job {index} ended its process {ATTEMPTS} times in a row ({cause})")

    pool = ThreadPoolExecutor(count)
    try:
        for future in as_completed([pool.submit(run, index) for index in range(len(arguments))]):
            yield future.result()
    finally:
        with starting:
            stopped.set()
            for process in processes.values():
                process.kill()
        pool.shutdown(cancel_futures=True)
        for process in processes.values():
            process.close()
