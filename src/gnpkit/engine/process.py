"""A worker process that answers calls. Run as a module, this file is that process.

It never imports the user's script, so that needs no `__main__` guard. It does not see the terminal's
Ctrl-C, and it ends with its parent, however that dies.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, cast

import cloudpickle

from gnpkit.engine.remote import Outcome, attempt

_SECONDS_TO_CLOSE = 1.0
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class ProcessDied(Exception):
    pass


class Process:
    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_ONE_THREAD, **os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )
        self._requests = cast(IO[bytes], self._child.stdin)
        self._replies = cast(IO[bytes], self._child.stdout)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        request = cloudpickle.dumps((function, arguments))
        try:
            _send(self._requests, request)
            reply = pickle.load(self._replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            status = self._child.returncode
            raise ProcessDied(signal.strsignal(-status) if status < 0 else f"exit status {status}") from None
        return pickle.loads(reply).result()

    def kill(self) -> None:
        """Any thread may call this. A `call` that is under way raises ProcessDied."""
        if self._child.returncode is None:
            _kill_with_children(self._child.pid)

    def close(self) -> None:
        with suppress(OSError):
            self._requests.close()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_SECONDS_TO_CLOSE)
        self.kill()
        self._child.wait()
        self._replies.close()


def _send(stream: IO[bytes], message: bytes) -> None:
    pickle.dump(message, stream)  # pickled twice, so that a message that cannot be read is still consumed
    stream.flush()


def _kill_with_children(process: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(process, signal.SIGTERM)
        else:
            os.killpg(process, signal.SIGKILL)


def _serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a world prints
    inbox: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(requests))
        inbox.put(b"")
        time.sleep(_SECONDS_TO_CLOSE)
        _kill_with_children(os.getpid())

    def answer(request: bytes) -> bytes:
        function, arguments = pickle.loads(request)
        return cast(bytes, cloudpickle.dumps(Outcome(function(*arguments))))

    threading.Thread(target=listen, daemon=True).start()
    with suppress(OSError):
        for request in iter(inbox.get, b""):
            outcome = attempt(answer, request)
            _send(replies, outcome.value or cloudpickle.dumps(outcome))


if __name__ == "__main__":
    _serve()
