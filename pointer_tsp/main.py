"""The way in: the one place where errors and Ctrl-C become messages and exit statuses.

It imports next to nothing before it is ready for those.
"""

import gc
import os
import signal
import sys
import time
from collections.abc import Sequence
from typing import Any

from pointer_tsp.support.errors import InputError, RunError

INTERRUPTED = 128 + signal.SIGINT


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    began = time.monotonic()
    status = 0
    debug = False
    arguments = sys.argv[1:] if arguments is None else arguments
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by >&-
            setattr(sys, name, open(os.devnull, "w"))  # noqa: PTH123, SIM115
    try:
        from pointer_tsp.cli import commands, flags

        if {"-h", "--help", "-help", "--helpfull", "--helpshort"} & set(arguments):
            print(flags.help_text(arguments))
        else:
            command, files, settings = flags.parse(arguments)
            debug = settings.debug
            status = commands.run_command(command, files, settings, began)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except BaseException as error:
        if _from_ctrl_c(error):
            print("interrupted", file=sys.stderr)
            return INTERRUPTED
        if not isinstance(error, InputError | RunError | OSError | MemoryError):
            raise
        if debug:
            sys.excepthook(type(error), error, error.__traceback__)
        print(f"error: {' '.join(str(error).split()) or 'out of memory'}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return status


def run() -> None:
    # TensorFlow's import and tracing make millions of lasting objects. Collecting seldom, and not
    # at exit, saves seconds.
    gc.set_threshold(100_000)
    sys.unraisablehook = _unraisable
    status = main()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing is left to save
    gc.freeze()
    sys.exit(status)


def _from_ctrl_c(error: BaseException | None) -> bool:
    """A compiled module that is interrupted while it loads raises an error of its own."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


def _unraisable(report: Any) -> None:
    """Ctrl-C inside a finaliser or a compiler's callback would be printed, and then lost."""
    if not _from_ctrl_c(report.exc_value):
        return sys.__unraisablehook__(report)
    os.write(2, b"interrupted\n")
    os._exit(INTERRUPTED)
