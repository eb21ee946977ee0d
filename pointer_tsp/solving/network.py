"""The network's side of `solve`. TensorFlow is imported only if the network is going to serve."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pointer_tsp.cache import digest
from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.config import Config
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.slots import as_cities, as_orders, as_problems
from pointer_tsp.solving.network_stage import USUAL_SHARE
from pointer_tsp.solving.pipeline import default_time_limit
from pointer_tsp.support.deadline import Deadline, OutOfTime
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.runtime import start_tensorflow

# One greedy step of the shipped model on one core takes the first, plus the second for each city.
STEP_SECONDS, SCAN_SECONDS = 3e-4, 1e-8
GRAPH_STEP_SECONDS = 0.01  # the most for a TensorFlow step without XLA, which is slow to compile

# Kept, so that a second solve() compiles nothing.
_walkers: dict[tuple[str, str, float, bool, bool], Any] = {}


class NetworkSolver:
    """What `solving.network_stage.Network` asks for, with the model that `--load_path` names."""

    def __init__(self, config: Config, closed: bool) -> None:
        config = config.replace(polish=config.polish is not False)
        self.checkpoint, self.closed = find_checkpoint(config), closed
        self.config = config.with_architecture(
            self.checkpoint.meta["config"], self.checkpoint.source
        )
        self.prepared = False

    def seconds_needed(self, size: int) -> float:
        return size * (STEP_SECONDS + SCAN_SECONDS * size)

    def prepare(self, size: int) -> None:
        start_tensorflow(self.config, own_threads=False)  # solve() may be a guest in a program
        from pointer_tsp.decoding.decoder import Decoder
        from pointer_tsp.decoding.walker import SMALL_SLOTS, Walker
        from pointer_tsp.model import Model

        config, weights = self.config, digest(*self.checkpoint.part("model").values())
        only_greedy = "decode" in config.given and config.decode == "greedy"
        share = min(0.5, USUAL_SHARE * (config.time_limit or default_time_limit(size)))
        slow = size * GRAPH_STEP_SECONDS > share
        xla = slow or not (config.polish or only_greedy)
        if (key := (weights, config.model, config.sure, xla, size < SMALL_SLOTS)) not in _walkers:
            if any(other[0] != weights for other in _walkers):
                _walkers.clear()
            _walkers[key] = Walker(Model.load(self.checkpoint, config).network, size, xla)
        network = _walkers[key].network
        if not (self.closed or network.open_paths):
            raise InputError(f"--start with --end does not work with --model={config.model}")
        if "decode" not in config.given and network.open_paths:
            config = config.replace(decode="reconstruct")
        self.decoder = Decoder(_walkers[key], config, self.closed)
        self.decoder.prepare(1, size)
        self.prepared = True

    def paths(self, points: Floats, closed: bool, deadline: float) -> Iterator[tuple[str, Ints]]:
        from pointer_tsp.decoding.decoder import method_name

        assert closed == self.closed  # what `prepare` compiled for
        until, name = Deadline(deadline - time.monotonic()), method_name(self.decoder.config)
        with suppress(OutOfTime):
            greedy = self.decoder.greedy(points[None], until)
            yield "network: greedy", greedy[0]
            for orders in self.decoder.improvements(points[None], greedy, until):
                yield f"network: {name}", orders[0, 0].copy()

    def choices(self, points: Floats) -> tuple[Ints, Ints, Ints, Floats]:
        """A greedy order, its moves, and each move's likeliest cities with their probabilities."""
        if not self.prepared:
            self.prepare(len(points))
        walks = self.decoder.walker.walk(as_problems(points[None], self.closed))
        moves, options = (
            as_cities(slots[0], len(points), self.closed) for slots in (walks.moves, walks.options)
        )
        return as_orders(walks.paths[0, 0], self.closed), moves, options, walks.probabilities[0]
