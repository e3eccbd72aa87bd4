"""Work on a Dask cluster. The scheduler gives a dead worker's tasks to another."""

import asyncio
import logging
import pickle
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

import cloudpickle

import gnpkit
from gnpkit.engine.hosted import NotPortable
from gnpkit.engine.process import Process
from gnpkit.engine.remote import attempt
from gnpkit.engine.results import Episodes
from gnpkit.engine.tasks import Receiver, Task
from gnpkit.engine.workers import local_threads, pickled
from gnpkit.errors import InputError, WorldError
from gnpkit.worlds.base import World

try:
    import distributed
except ModuleNotFoundError:
    raise InputError("a cluster needs Dask: pip install 'gnpkit[cluster]'") from None

_SECONDS_TO_CONNECT = 4


@contextmanager
def connected(cluster: Any, local_workers: int) -> Iterator[Any]:
    """A client for "local", a scheduler's address or a Dask cluster. The user's own client is left open."""
    if isinstance(cluster, distributed.Client):
        yield cluster
        return
    with ExitStack() as stack:
        if cluster == "local":
            cluster = stack.enter_context(_local_cluster(local_workers))
        client = stack.enter_context(_client(cluster))
        if not client.nthreads():
            logging.getLogger("gnpkit").warning("The scheduler at %s has no workers yet; waiting.", cluster)
        yield client


def _client(cluster: Any) -> Any:
    """Dask's own timeout does not cover a port that accepts the connection and then says nothing."""
    made: Future[Any] = Future()

    def connect() -> None:
        try:
            made.set_result(distributed.Client(cluster, timeout=_SECONDS_TO_CONNECT, set_as_default=False))
        except Exception as error:
            made.set_exception(error)

    threading.Thread(target=connect, daemon=True).start()
    try:
        return made.result(1.5 * _SECONDS_TO_CONNECT)
    except Exception as error:
        reason = str(error) or "what listens there does not answer"
        raise InputError(f"cannot reach a Dask scheduler at {cluster}: {reason}") from None


@contextmanager
def _local_cluster(workers: int) -> Iterator[Any]:
    """Its workers are gnpkit's own processes, which end with this one and need no `__main__` guard."""
    with ExitStack() as stack:
        processes = [Process() for _ in range(workers)]
        # Even without a dashboard a scheduler serves HTTP, by default on every interface.
        options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        scheduler = {"cls": distributed.Scheduler, "options": {"host": "127.0.0.1", "port": 0, **options}}
        try:
            cluster = stack.enter_context(
                distributed.SpecCluster({}, scheduler, silence_logs=logging.CRITICAL)
            )
            for process in processes:
                process.call(_join_scheduler, cluster.scheduler_address)
            yield cluster
        finally:
            for process in processes:
                process.kill()
                process.close()


def _join_scheduler(address: str) -> None:
    options = {"host": "127.0.0.1", "nthreads": 1, "memory_limit": 0, "silence_logs": logging.ERROR}
    joined = threading.Event()

    async def work() -> None:
        try:
            async with distributed.Worker(address, dashboard_address="127.0.0.1:0", **options) as worker:
                joined.set()
                await worker.finished()
        finally:
            joined.set()

    threading.Thread(target=asyncio.run, args=[work()], daemon=True).start()
    joined.wait()


def finished(
    client: Any, function: Callable[[Any], Any], arguments: Sequence[Any]
) -> Generator[tuple[int, Any], None, None]:
    """The index and result of each call, as it ends."""
    futures = []
    try:
        # As bytes, which Dask neither looks into nor needs the user's modules on the scheduler for.
        calls = [cloudpickle.dumps(partial(function, argument)) for argument in arguments]
        futures = client.map(partial(attempt, _call, gnpkit.__version__), calls, pure=False, key="gnpkit")
        indices = {future.key: index for index, future in enumerate(futures)}
        for future, outcome in distributed.as_completed(futures, client.loop, with_results=True):
            if isinstance(outcome, CancelledError):
                raise outcome
            yield indices[future.key], outcome.result()
    except distributed.KilledWorker:
        raise WorldError("a task ended the process of every cluster worker that tried it") from None
    except (CancelledError, distributed.client.ClosedClientError) as error:
        raise ConnectionError(f"lost the Dask scheduler: {error}") from None
    finally:
        for future in futures:
            future.release()


def _call(version: str, call: bytes) -> Any:
    if version != gnpkit.__version__:
        raise InputError(f"a cluster worker has gnpkit {gnpkit.__version__}, and this is {version}")
    return _unpickled(call)()


def _unpickled(content: bytes) -> Any:
    try:
        return pickle.loads(content)
    except (ImportError, OSError) as error:
        raise InputError(f"a cluster worker lacks something that this run needs: {error}") from None


class Cluster:
    def __init__(self, world: World, cluster: Any, local_workers: int, step_timeout: float) -> None:
        try:
            self._play = partial(_play, uuid4().hex, pickled(world), step_timeout)
        except NotPortable as reason:
            raise InputError(
                f"the world cannot be sent to a cluster ({reason}); give a function that makes it"
            ) from None
        self._stack = ExitStack()
        self._client = self._stack.enter_context(connected(cluster, local_workers))
        self._count, self._count_until = 1, 0.0

    @property
    def count(self) -> int:
        if time.monotonic() > self._count_until:  # workers come and go
            with suppress(OSError, AttributeError):  # `play` says that the scheduler is lost
                self._count = max(1, sum(self._client.nthreads().values()))
            self._count_until = time.monotonic() + 2
        return self._count

    def play(self, tasks: Sequence[Task], receive: Receiver) -> None:
        with closing(finished(self._client, self._play, tasks)) as results:
            for index, episodes in results:
                receive(index, episodes)

    def close(self) -> None:
        self._stack.close()


_held = threading.local()  # in each thread of a cluster's worker: the world of the run that it last served


def _play(run: str, world: bytes, step_timeout: float, task: Task) -> Episodes:
    held = vars(_held)
    if run not in held:
        while held:
            held.popitem()[1].close()
        held[run] = local_threads(_unpickled(world), 1, step_timeout)
    results: dict[int, Episodes] = {}
    try:
        held[run].play([task], results.__setitem__)
    except BaseException:
        held.pop(run).close()  # its thread may be stuck
        raise
    return results[0]
