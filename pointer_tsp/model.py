"""A network with its settings: load it, make tours with it, and look at what it would choose."""

import logging
import math
import os
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import tensorflow as tf

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.config import DECODE_SETTINGS, EVALUATE, Config
from pointer_tsp.formats.heatmaps import MAX_DENSE_CITIES, MAX_DENSE_ENTRIES, MAX_SPARSE_CITIES
from pointer_tsp.methods.decoder import BLOCK_CITIES, Decoded, Decoder
from pointer_tsp.methods.engines import LONG_STEPS, LiveEngines
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import STEP_SETTINGS
from pointer_tsp.methods.networks import build_network
from pointer_tsp.methods.protocols import DecoderConfig, Engine, TensorFlowEngine, Workload
from pointer_tsp.methods.variables import restore, restore_partly
from pointer_tsp.problem.arguments import as_batch, as_groups, fixed_edges_of, paths_of
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.groups import in_row_order, tours_in_row_order
from pointer_tsp.registration import register_model
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.parts import imported

__all__ = ["Model", "register_model"]

MAX_TOUR_CITIES = 200_000_000  # in all the tours of one call
SAMPLE_SETTINGS = ("random_seed", *STEP_SETTINGS, "engine")

log = logging.getLogger(__name__)


class Model(tf.Module):
    """The weights are those of `checkpoint`, else of `config.load_path`, else random."""

    def __init__(
        self,
        config: Config,
        rng: np.random.Generator | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        if not checkpoint and config.load_path:
            checkpoint = find_checkpoint(config)
        if checkpoint:
            stored = checkpoint.meta["config"]
            config = config.with_architecture(stored, checkpoint.source, config.load_partly)
        self.config = config.settled()
        self.network = build_network(self.config, rng)
        if checkpoint:
            load = restore_partly if config.load_partly else restore
            load(self.network, checkpoint.part("model"), checkpoint.source)
        self._problem = config.spec.problem
        self._engines = LiveEngines()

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

    def decode(self, points: Any, **settings: Any) -> Decoded:
        """Tours by the network alone, with their lengths in the points' unit.

        `points` is a batch (count, n, 2), or a list of instances of any sizes, whose tours -1 pads.
        The settings are the flags in DECODE_SETTINGS. They default to the model's own `config`.
        """
        tours, lengths = self._tours(points, Decoder.decode, settings)
        if tours.shape[1] > 1:  # with top_k
            return Decoded(tours, lengths)
        return Decoded(tours[:, 0], lengths[:, 0])

    def sample(self, points: Any, width: int, temperature: float = 1.0, **settings: Any) -> Decoded:
        """Every sampled tour (count, width, n), with its length. No greedy tour is added to them.

        It also takes `random_seed`, `fix_share`, `caution`, `careful_below` and `engine`. One seed
        gives the same samples.
        """
        if other := settings.keys() - set(SAMPLE_SETTINGS):
            raise InputError(f"sample takes {', '.join(SAMPLE_SETTINGS)}, and not {min(other)}")
        settings |= {"decode": "sample", "width": width, "temperature": temperature, "augment": 1}
        return self._tours(points, Decoder.samples, settings)

    def heatmap(
        self, points: Any, visited: Any = None, fixed_edges: Any = None, sparse: bool = False
    ) -> Any:
        """The probability (n, n) that each edge is in the tour; for a batch, (count, n, n).

        A partial tour is a path of `visited` cities (k,), or any `fixed_edges` (k, 2), or both;
        for a batch, one of them for each instance. Its edges get 1. If `sparse`, the result is a
        `scipy.sparse.csr_array`, or a list of them.
        """
        batch, single = as_batch(self._problem, points)
        count, size = batch.shape[:2]
        if size > MAX_SPARSE_CITIES:
            raise InputError(f"a heatmap takes up to {MAX_SPARSE_CITIES:,} cities")
        if not sparse and (size > MAX_DENSE_CITIES or count * size**2 > MAX_DENSE_ENTRIES):
            raise InputError(
                f"a dense heatmap takes up to {MAX_DENSE_CITIES:,} cities, and "
                f"{MAX_DENSE_ENTRIES:,} entries in all: give sparse=True"
            )
        partials = fixed_edges_of(self._problem, batch, single, visited, fixed_edges)
        maps = list(map(self.engine(size).heatmap, batch, partials))
        if not sparse:
            maps = np.stack([heat.toarray() for heat in maps])  # type: ignore[assignment]
        return maps[0] if single else maps

    def observe(
        self, points: Floats, visited: Any = None, fixed_edges: Any = None
    ) -> tuple[Observation, Ints]:
        """The tensors that a multi-fragment network gets of one instance, and each node's city."""
        if self.config.spec.method != "multifragment":
            raise InputError(f"--model={self.config.model} sees no graph of open ends")
        batch, single = as_batch(self._problem, points)
        if not single:
            raise InputError("observe takes one instance, and not a batch")
        (edges,) = fixed_edges_of(self._problem, batch, single, visited, fixed_edges)
        state = imported(self.config.spec.settings.state_class).of(batch[0], edges)
        if not state.edges_left:
            raise InputError("the tour is complete, so there is nothing to see")
        graph = tf.nest.map_structure(tf.constant, state.observe())
        return graph, state.city_of(state.ends)

    def __call__(self, points: Floats, visited: Ints) -> Floats:
        """Log-probabilities (count, n) of the next city, -inf where it cannot be next.

        `points` is (count, n, 2), in any unit; `visited` is (count, k), the tour so far, k < n.
        """
        if not self._problem.visits_each_once:
            raise InputError(f"--model={self.config.model} has no next city: use `heatmap`")
        (group, *others) = as_groups(self._problem, points)
        paths = np.array(paths_of(group.points, visited))
        if others or not 0 < paths.shape[1] < group.size:
            raise InputError("wanted instances of one size, each with some of its cities visited")
        engine = cast(TensorFlowEngine, self.engine(1, False, "tensorflow"))
        return engine.next_city(group.points, paths)

    def engine(self, largest: int, long: bool = True, name: str | None = None) -> Engine:
        """What runs the network as it is now."""
        return self._engine(self.config.replace(engine=name or self.config.engine), largest, long)

    def _engine(self, config: Config, largest: int, long: bool) -> Engine:
        # Rounded up to just below a power of two, so that similar sizes share an engine.
        workload = Workload(2 ** int(largest).bit_length() - 1, long)
        return self._engines(config, self.network, workload)

    def _tours(
        self, points: Any, make: Callable[[Decoder, Floats], Ints], settings: dict[str, Any]
    ) -> Decoded:
        """What `make` gives for each instance: (count, k, n)."""
        if other := settings.keys() - set(DECODE_SETTINGS):
            raise InputError(f"decode takes {', '.join(DECODE_SETTINGS)}, and not {min(other)}")
        groups = as_groups(self._problem, points)
        config = self.config.replace(**settings, polish=False)
        of_this_call = Config(**{"model": config.model, "decode": config.decode} | settings)
        of_this_call.warn_of_unused(EVALUATE)
        cities = sum(len(group.rows) * group.size for group in groups)
        if make is Decoder.samples and cities * config.width > MAX_TOUR_CITIES:
            raise InputError(f"the samples may hold up to {MAX_TOUR_CITIES:,} cities in all")
        long = cities >= LONG_STEPS or config.decode != "greedy"
        decoder = Decoder(self._engine(config, groups[-1].size, long), config.part(DecoderConfig))
        tours = []
        lengths = []
        for group in groups:
            blocks = []
            count = math.ceil(len(group.rows) / decoder.block(group.size, BLOCK_CITIES))
            for block in np.array_split(group.points, count):
                decoder.prepare(len(block), group.size)
                blocks.append(make(decoder, block))
            found = np.concatenate(blocks)
            tours.append(found)
            measured = self._problem.scored(group.points[:, None], np.maximum(found, 0))
            lengths.append(np.where(found[..., 0] < 0, np.inf, measured))
        if decoder.cut_short:
            log.warning("time_limit cut the search short on %d instances", decoder.cut_short)
        return Decoded(tours_in_row_order(groups, tours), in_row_order(groups, lengths))
