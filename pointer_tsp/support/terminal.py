"""Logs and progress bars, which share standard error without tearing each other."""

import io
import logging
import re
import sys
from typing import Any

from tqdm import tqdm

package_log = logging.getLogger("pointer_tsp")

# Seconds between two lines of progress in a log file. The pause grows from the first to the last.
_FIRST_PAUSE = 5.0
_LAST_PAUSE = 60.0
_LAYOUT = (
    "{desc}: {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}, {rate_fmt}]"
)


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
    package_log.handlers = [_AboveBars()]
    package_log.propagate = False
    package_log.setLevel(level)


class _PlainLines(tqdm):
    """Writes a whole line now and then, where a bar would draw itself again and again."""

    next_line = _FIRST_PAUSE  # seconds from its start

    def display(self, *_: Any, **__: Any) -> None:
        elapsed = self.format_dict["elapsed"]
        if elapsed >= self.next_line:
            self.next_line = elapsed + min(elapsed, _LAST_PAUSE)
            print(str(self).strip(), file=sys.stderr, flush=True)


def progress_bar(bar_format: str = _LAYOUT, **settings: Any) -> tqdm:
    """A bar in a terminal, and plain lines in a log file. `--log_level` can silence either."""
    silent = not package_log.isEnabledFor(logging.INFO)
    settings = {"disable": silent, "mininterval": 0.2, "miniters": 0, "smoothing": 0} | settings
    if sys.stderr.isatty():
        return tqdm(bar_format=bar_format, dynamic_ncols=True, **settings)
    without_bar = re.sub(r"\|\{bar.*?\}\|", "", bar_format)
    # What tqdm itself writes, to move the cursor, goes nowhere.
    return _PlainLines(bar_format=without_bar, file=io.StringIO(), **settings)
