"""Logs and progress bars, which share standard error without tearing each other."""

import logging
import sys
from typing import Any

from tqdm import tqdm

package_log = logging.getLogger("pointer_tsp")


class _AboveBars(logging.Handler):
    """Gives each warning once."""

    def __init__(self) -> None:
        super().__init__()
        self.warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        if record.levelno != logging.WARNING:
            tqdm.write(text, file=sys.stderr)
        elif text not in self.warned:
            self.warned.add(text)
            tqdm.write(f"warning: {text}", file=sys.stderr)


def start_logging(level: str) -> None:
    package_log.handlers, package_log.propagate = [_AboveBars()], False
    package_log.setLevel(level)


def progress_bar(**settings: Any) -> tqdm:
    """A bar that `--log_level` can silence, and that seldom redraws when it goes to a file."""
    return tqdm(
        disable=not package_log.isEnabledFor(logging.INFO),
        mininterval=0.2 if sys.stderr.isatty() else 10.0,
        miniters=0,
        smoothing=0,
        dynamic_ncols=True,
        **settings,
    )
