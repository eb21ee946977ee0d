"""PyVRP's search of a large plan, in a process of its own.

With thousands of stops, one call into PyVRP can take many seconds, and nothing interrupts it. A
process can be ended at any moment, so the time limit and Ctrl-C hold. It reads its job from
standard input and writes each better plan to standard output, both as pickles.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import NamedTuple

from pointer_tsp.solver.search.pyvrp_search import Problem, Routes, Search
from pointer_tsp.support.deadline import Deadline, WorkLimit
from pointer_tsp.support.errors import RunError
from pointer_tsp.support.threads import thread_map

GRACE = 0.25  # seconds after the deadline, for the process to hand in its last plans
TICK = 0.05  # seconds between two looks at the deadline

Process = subprocess.Popen[bytes]


class Job(NamedTuple):
    problem: Problem
    seeds: list[int]  # one for each thread
    first: Routes | None


@contextmanager
def search_process() -> Iterator[Process]:
    """It loads PyVRP while the caller prepares the job."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # Ctrl-C is for the parent, which ends in good order
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        for pipe in filter(None, (process.stdin, process.stdout)):
            with suppress(BrokenPipeError):  # the job may be only partly sent
                pipe.close()


def _plans_from(process: Process, job: Job, deadline: Deadline) -> Iterator[Routes]:
    """Until the process ends."""
    assert process.stdin
    assert process.stdout
    with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):
        pickle.dump((job, deadline), process.stdin, pickle.HIGHEST_PROTOCOL)
        process.stdin.flush()
        while True:
            yield pickle.load(process.stdout)


def run_job(
    process: Process, job: Job, deadline: Deadline, offer: Callable[[Routes], object]
) -> None:
    if isinstance(deadline, WorkLimit):
        own_deadline: Deadline = WorkLimit(deadline.left, Deadline())
    else:
        own_deadline = Deadline(deadline.left)

    def talk() -> None:
        for routes in _plans_from(process, job, own_deadline):
            offer(routes)

    with ThreadPoolExecutor(1) as pool:
        talking = pool.submit(talk)
        try:
            while not talking.done() and not deadline.clock.passed:
                wait([talking], TICK)
            if not deadline.clock.cancelled:
                wait([talking], GRACE)
            ended_by_itself = talking.done() and not deadline.clock.cancelled
        finally:
            if not talking.done():
                process.kill()
    talking.result()
    if ended_by_itself and (status := process.wait()):
        raise RunError(f"the search's process ended with status {status}. Is memory short?")


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the pipe is closed
    os._exit(0)


def _serve() -> None:
    job, deadline = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    search = Search(job.problem)
    seeds = job.seeds
    first = job.first
    del job  # PyVRP has its own copy of the matrices

    def offer(routes: Routes) -> None:
        sys.stdout.buffer.write(pickle.dumps(routes))
        sys.stdout.buffer.flush()

    thread_map(len(seeds), lambda seed: offer(search.run(deadline, seed, offer, first)), seeds)


if __name__ == "__main__":
    _serve()
