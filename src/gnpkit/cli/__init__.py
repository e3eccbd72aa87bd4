"""The `gnpkit` command. Each command is a thin layer over the Python interface, imported when it runs."""

import sys
import traceback

from gnpkit.cli import reading, research, training, worlds
from gnpkit.cli.app import app
from gnpkit.errors import InputError, WorldError

__all__ = ["app", "main", "reading", "research", "training", "worlds"]


def main() -> None:
    # The help lists the commands in this order, with the main job first.
    app.registered_commands.sort(
        key=lambda command: getattr(command.callback, "__module__", "") != training.__name__
    )
    try:
        app(prog_name="gnpkit")
    except InputError as error:
        _fail(error, 2)
    except WorldError as error:
        if error.__cause__ is not None:
            traceback.print_exception(error.__cause__)
        _fail(error, 1)
    except OSError as error:
        _fail(error, 1)
    except KeyboardInterrupt:
        sys.exit(130)


def _fail(error: Exception, status: int) -> None:
    print(f"error: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    sys.exit(status)
