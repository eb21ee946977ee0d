"""A network with its settings: load it, make tours with it, and look at what it would choose."""

import logging
import os
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import tensorflow as tf

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.config import EVALUATE, Config
from pointer_tsp.methods.decoder import Decoded, Decoder
from pointer_tsp.methods.engines import LONG_STEPS, live_engine
from pointer_tsp.methods.networks import build_network
from pointer_tsp.methods.protocols import DecoderConfig, Engine, TensorFlowEngine, Workload
from pointer_tsp.methods.variables import restore
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import tour_lengths
from pointer_tsp.registration import register_model
from pointer_tsp.support.errors import InputError

__all__ = ["Model", "register_model"]

DECODE_SETTINGS = (
    *("decode", "width", "temperature", "augment", "top_k", "both_ends", "time_limit"),
    *("random_seed", "engine"),
)
BLOCK_CITIES = 200_000  # decoded at once, which keeps memory flat
MAX_HEATMAP_CITIES = 5_000

log = logging.getLogger(__name__)


class Model(tf.Module):
    """The weights are those of `checkpoint`, else of `config.load_path`, else random."""

    def __init__(
        self,
        config: Config,
        rng: np.random.Generator | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        checkpoint = checkpoint or (find_checkpoint(config) if config.load_path else None)
        if checkpoint:
            config = config.with_architecture(checkpoint.meta["config"], checkpoint.source)
        self.config, self.network = config, build_network(config, rng)
        if checkpoint:
            restore(self.network, checkpoint.part("model"), checkpoint.source)
        self._engines: dict[str, Callable[[], Engine]] = {}

    @classmethod
    def load(
        cls,
        checkpoint: Checkpoint | str | os.PathLike[str] = "shipped",
        config: Config | None = None,
    ) -> "Model":
        """`checkpoint` may be anything that `--load_path` takes."""
        config = config or Config()
        if not isinstance(checkpoint, Checkpoint):
            checkpoint = find_checkpoint(config.replace(load_path=checkpoint))
        return cls(config, checkpoint=checkpoint)

    def decode(self, points: Floats, **settings: Any) -> Decoded:
        """Tours of a batch (count, n, 2) in any unit, by the network alone, with their lengths.

        The settings are the flags in DECODE_SETTINGS. They default to the model's own `config`.
        """
        if other := settings.keys() - set(DECODE_SETTINGS):
            raise InputError(f"decode takes {', '.join(DECODE_SETTINGS)}, and not {min(other)}")
        points, config = self._checked(points, 3), self.config.replace(**settings, polish=False)
        Config(**{"model": config.model, "decode": config.decode} | settings).warn_of_unused(
            EVALUATE
        )
        count, size = points.shape[:2]
        long = count * size >= LONG_STEPS or config.decode != "greedy"
        decoder = Decoder(self.engine(size, long, config.engine), config.part(DecoderConfig))
        blocks = []
        for block in np.array_split(points, -(-count // decoder.block(size, BLOCK_CITIES))):
            decoder.prepare(len(block), size)
            blocks.append(decoder.decode(block))
        if decoder.cut_short:
            log.warning("time_limit cut the search short on %d instances", decoder.cut_short)
        tours = np.concatenate(blocks)
        lengths = np.where(tours[..., 0] < 0, np.inf, tour_lengths(points[:, None], tours))
        return (
            Decoded(tours, lengths) if tours.shape[1] > 1 else Decoded(tours[:, 0], lengths[:, 0])
        )

    def heatmap(self, points: Floats) -> Floats:
        """For one instance (n, 2), the probability (n, n) that each edge is in the tour."""
        points = self._checked(points, 2)
        if len(points) > MAX_HEATMAP_CITIES:
            raise InputError(f"a heatmap takes up to {MAX_HEATMAP_CITIES:,} cities")
        return self.engine(len(points)).heatmap(points)

    def __call__(self, points: Floats, visited: Ints) -> Floats:
        """Log-probabilities (count, n) of the next city, -inf where it cannot be next.

        `points` is (count, n, 2), in any unit; `visited` is (count, k), the tour so far, k < n.
        """
        engine = cast(TensorFlowEngine, self.engine(1, False, "tensorflow"))
        return engine.next_city(self._checked(points, 3), np.asarray(visited))

    def engine(self, largest: int, long: bool = True, name: str | None = None) -> Engine:
        """What runs the network as it is now. It is kept, so a second call compiles nothing."""
        config = self.config.replace(engine=name or self.config.engine)
        workload = Workload(2 ** int(largest).bit_length() - 1, long)
        if (key := f"{config.engine} {workload}") not in self._engines:
            self._engines[key] = live_engine(config, self.network, workload)
        return self._engines[key]()

    def _checked(self, points: Any, rank: int) -> Floats:
        matrices = self.config.spec.matrices
        what = "costs" if matrices else "points"
        wanted = f"({'count, ' * (rank == 3)}n, {'n' if matrices else 2})"
        try:
            points = np.asarray(points, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"the {what} must be an array {wanted} of numbers") from error
        width = max(3, points.shape[-2]) if matrices and points.ndim == rank else 2
        if points.ndim != rank or points.shape[-1] != width or not points.size:
            more = ", with 3 cities or more" if matrices else ', or load(model="matrix") for costs'
            raise InputError(
                f"the {what} have shape {points.shape}; wanted {wanted}, and not empty{more}"
            )
        if not np.isfinite(points).all():
            raise InputError(f"the {what} must be finite")
        return points
