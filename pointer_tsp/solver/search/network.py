"""The network's side of `solve`. TensorFlow is imported only if the network is going to serve."""

import logging
import threading
from collections.abc import Iterator
from contextlib import suppress

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.checkpoints.cache import digest
from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.config import Config
from pointer_tsp.methods.decoder import Decoder
from pointer_tsp.methods.engines import choose_engine, describe_engine, open_engine
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.methods.multifragment.settings import FAST_SHARE, MultiFragmentConfig
from pointer_tsp.methods.multifragment.state import NO_EDGES
from pointer_tsp.methods.protocols import Constraints, DecoderConfig, Engine, Moves, Workload
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problems import MATRIX
from pointer_tsp.solver.search.network_stage import USUAL_SHARE
from pointer_tsp.solver.settings import default_time_limit
from pointer_tsp.support.deadline import Deadline, OutOfTime, WorkLimit
from pointer_tsp.support.errors import InputError

GRAPH_STEP_SECONDS = 0.01  # the most for a TensorFlow step without XLA, which is slow to compile
# All instances of up to so many cities share an engine.
SMALL = 31
USUAL = 127
KEPT_ENGINES = 8

log = logging.getLogger(__name__)

# Kept, so that a second solve() compiles nothing.
_engines: dict[tuple[object, ...], Engine] = {}
_opening = threading.Lock()
_shipped: dict[object, tuple[Checkpoint, str]] = {}  # reading takes longer than a small instance


def _weights(config: Config) -> tuple[Checkpoint, str]:
    """With their digest."""
    key = config.model, config.load_path  # all that decides which shipped weights are found
    shipped = config.load_path in ("", "shipped")
    if shipped and key in _shipped:
        return _shipped[key]
    checkpoint = find_checkpoint(config)
    found = checkpoint, digest(*checkpoint.part("model").values())
    return _shipped.setdefault(key, found) if shipped else found


class NetworkSolver:
    """What `network_stage.Network` asks for, with the model that `--load_path` names."""

    def __init__(
        self,
        config: Config,
        closed: bool,
        constraints: Constraints | None = None,
        work_limit: float | None = None,
        threads: int | None = None,
    ) -> None:
        config = config.replace(polish=config.polish is not False)
        self.work_limit = work_limit
        self.threads = threads
        self.constraints = constraints or Constraints()
        (self.checkpoint, self._digest) = _weights(config)
        self.closed = closed
        self.config = config.with_architecture(
            self.checkpoint.meta["config"], self.checkpoint.source
        )
        self.engine_name = choose_engine(self.config, on_cpu=True)
        self.matrices = self.config.spec.problem is MATRIX
        self.prepared = False

    def seconds_needed(self, size: int) -> float:
        step, scan = self.config.spec.step_seconds
        seconds = size * (step + scan * size)
        if self.scores_edges:  # those figures are for the usual share
            share = self.config.part(MultiFragmentConfig).fix_share
            seconds *= (MultiFragmentConfig.fix_share + 0.02) / (share + 0.02)
        return seconds

    @property
    def scores_edges(self) -> bool:
        return self.config.spec.takes("fix_share")

    def seconds_to_score(self, size: int) -> float:
        step, scan = self.config.spec.step_seconds
        return size * (0.06 * step + 0.3 * scan * size)  # the first step's part in a greedy pass

    def first_logits(self, points: Floats, fixed_edges: Ints) -> tuple[Ints, Floats]:
        assert isinstance(self.decoder.engine, FragmentEngine)
        return self.decoder.engine.first_logits(points, fixed_edges)

    def fit_schedule(self, size: int, seconds: float) -> None:
        """Take the fast schedule if a greedy pass would need longer."""
        if self.scores_edges and self.seconds_needed(size) > seconds:
            self.config = self.config.replace(fix_share=FAST_SHARE)

    def prepare(self, size: int) -> None:
        config = self.config
        only_greedy = "decode" in config.given and config.decode == "greedy"
        share = min(0.5, USUAL_SHARE * (config.time_limit or default_time_limit(size)))
        long = size * GRAPH_STEP_SECONDS > share or not (config.polish or only_greedy)
        # One instance cannot fill a GPU, whose compiling and large sweeps would use up the time.
        workload = Workload(
            SMALL if size <= SMALL else USUAL, long, on_cpu=True, threads=self.threads
        )
        engine = self._engine(workload)
        log.info("The network runs on %s", describe_engine(self.engine_name, engine))
        if not (self.closed or engine.open_paths):
            raise InputError(f"--start with --end does not work with --model={config.model}")
        if "decode" not in config.given and engine.open_paths:
            config = config.replace(decode="reconstruct")
        asked = "decode" in self.config.given or not config.polish
        rebuilds = asked and config.decode == "reconstruct"
        if rebuilds and self.work_limit and not self.scores_edges:
            raise InputError(f"--work_limit cannot limit reconstruction by --model={config.model}")
        self.decoder = Decoder(
            engine.constrained(self.constraints), config.part(DecoderConfig), self.closed
        )
        self.decoder.prepare(1, size)
        if self.scores_edges and config.polish:  # TensorFlow traces it now
            self.first_logits(config.spec.problem.toy(), NO_EDGES)
        self.prepared = True

    def _engine(self, workload: Workload) -> Engine:
        config = self.config
        weights = self._digest
        settings = repr(config.part(config.spec.settings))
        key = (weights, config.spec.network, settings, self.engine_name, workload)
        with _opening:
            if key not in _engines:
                if len(_engines) >= KEPT_ENGINES:
                    _engines.clear()
                _engines[key] = open_engine(
                    config, self.checkpoint.part("model"), self.checkpoint.source, workload
                )
            return _engines[key]

    def paths(self, points: Floats, closed: bool, until: Deadline) -> Iterator[tuple[str, Ints]]:
        assert closed == self.closed  # what `prepare` compiled for
        name = self.decoder.method
        if work := self.work_limit:
            until = WorkLimit(work * (USUAL_SHARE if self.config.polish else 1), until.unlimited())
        with suppress(OutOfTime):
            first = self.decoder.first(points[None], until)
            yield (
                f"network: {'one sample' if self.config.decode == 'sample' else 'greedy'}",
                first[0],
            )
            for orders in self.decoder.improvements(points[None], first, until):
                yield f"network: {name}", orders[0, 0].copy()

    def choices(self, points: Floats) -> Moves:
        """A greedy order, its moves, and each move's likeliest cities with their probabilities."""
        if not self.prepared:
            self.prepare(len(points))
        return self.decoder.engine.moves(points, self.closed, self.decoder.greedy_search)
