"""Measure how long a new user waits: for `solve` to answer, and for training's first step.

Each command runs twice in a new folder: with an empty cache of compiled code, then with a full one.

python -m benchmarks.first_minute
"""

import os
import pty
import re
import signal
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import ROOT, parser, print_rows

TERMINAL_SIZE = 24, 200  # rows, and enough columns for a whole progress bar
STOPS = 300


class Case(NamedTuple):
    what: str
    arguments: list[object]
    awaited: str  # a pattern of the output for which the user waits
    targets: tuple[str, str] = ("", "")  # with an empty cache, and with a full one


PLAN = ["--speed=30", "--vehicles=3", "--capacity=40"]
CASES = {
    "example": Case(
        "`solve data/example.csv`, to a proven optimum",
        ["solve", ROOT / "data" / "example.csv"],
        "proven optimal",
        ("5 s", "2 s"),
    ),
    "plan": Case(
        "`solve data/deliveries.csv`, with its 3 s of search",
        ["solve", ROOT / "data" / "deliveries.csv", *PLAN],
        "classical: PyVRP +\\d",
    ),
    "stops": Case(
        f"`solve` on {STOPS} stops, with its 3 s of search", ["solve", "stops.npy"], "length \\d"
    ),
    "training": Case("`--is_train`, to its first step", ["--is_train"], "step \\d+,", ("30 s", "")),
}


def wait_for(case: Case, folder: Path) -> str:
    """Run main.py in a terminal until it shows what is awaited, and say how long that took."""
    command = [sys.executable, str(ROOT / "main.py"), *map(str, case.arguments)]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, TERMINAL_SIZE)
    began = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=terminal, stderr=terminal, process_group=0
    )
    os.close(terminal)
    try:
        read_until(case.awaited, screen)
        seconds = time.perf_counter() - began
    finally:
        os.killpg(process.pid, signal.SIGKILL)  # with its workers
        _, _, usage = os.wait4(process.pid, 0)
        os.close(screen)
    return f"{seconds:.1f} s; {usage.ru_utime + usage.ru_stime:.1f} s of CPU time"


def read_until(pattern: str, screen: int) -> None:
    shown = ""
    with suppress(OSError):  # how Linux says that the process has ended
        while more := os.read(screen, 4096):
            shown += more.decode(errors="replace")
            if re.search(pattern, shown):
                return
    raise SystemExit(f"main.py ended without showing {pattern!r}:\n{shown}")


def rows(case: Case) -> Iterator[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "stops.npy", np.random.default_rng(0).uniform(size=(STOPS, 2)))
        for cache, target in zip(("empty", "full"), case.targets, strict=True):
            yield f"{case.what}, {cache} cache", target, wait_for(case, folder)


def main() -> None:
    flags = parser(__doc__, CASES).parse_args()
    print_rows(row for name in flags.rows for row in rows(CASES[name]))


if __name__ == "__main__":
    main()
