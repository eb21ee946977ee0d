"""Training and validation instances, made and labelled on demand or read from the user's sets."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pointer_tsp.checkpoints.cache import cached, digest
from pointer_tsp.classical.labeller import can_label, label_function
from pointer_tsp.classical.labels import LABEL_VERSION, label_all
from pointer_tsp.classical.placeholders import without_placeholders
from pointer_tsp.config import MAX_TRAINING_CITIES, Config, check_problem
from pointer_tsp.formats.sets import read_set
from pointer_tsp.methods.protocols import RUN
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem
from pointer_tsp.problem.groups import Group, Row, as_rows, by_size
from pointer_tsp.problem.registry import DISTRIBUTIONS, problem_of
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.seeds import Stream, generator
from pointer_tsp.support.terminal import progress_bar

if TYPE_CHECKING:
    import tensorflow as tf

DATA_VERSION = 2  # part of every cache key: raise it when a change gives other instances
SHARD = 8 * RUN  # instances in one cache file
INTERLEAVED = 32 * RUN  # generated instances that `interleaved` mixes
VALID_SEED = 123  # whatever --random_seed is, so that runs are compared on the same instances
MIN_TRAINING_CITIES = 4  # with fewer, every tour is optimal
SAMPLED_RUNS = 64  # whose sizes give the mean and the largest size of generated instances
HELD_OUT = 5  # by default, at most one in so many of a user's training instances validates
ROUNDING_MARGIN = 0.49  # widens the range of sizes, so that its two ends are drawn as often


def with_labels(
    problem: Problem, rows: Sequence[Row], label: Callable[[Floats], Ints]
) -> list[Group]:
    """The instances, each with the tour that `label` gives it. All sizes share the cores."""
    points = [row.points for row in rows]
    with progress_bar(total=len(points), desc="labelling", delay=5, leave=False) as bar:
        tours = label_all(points, label, bar.update)
    return by_size(problem, list(map(Row, points, tours)))


def overlap(rows: Sequence[Row], others: Sequence[Row]) -> list[bool]:
    """For each row, whether `others` has the same instance."""
    known = {hash(row.points.astype(np.float32).tobytes()) for row in others}
    return [hash(row.points.astype(np.float32).tobytes()) in known for row in rows]


class TSPDataLoader:
    """Training instances form an endless sequence, which repeats every `train_num` of them.

    Any part of it depends on the seed and the settings alone, never on what was asked for before.
    Generated training and validation instances come from separate random streams, and neither is
    the generator of the test sets.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        self.seed = config.random_seed
        self.problem = config.spec.problem
        self.references = True  # whether the validation set has tours
        self.writes = True  # whether to fill the cache; in a cluster, only the chief does
        self._shard = lru_cache(maxsize=8)(self._make_shard)
        self._order = lru_cache(maxsize=2)(self._shuffled)
        self._valid = self._read(config.valid_data) if config.valid_data else None
        if self._valid and "valid_num" in config.given:
            self._valid = self._valid[: config.valid_num]
        self.own_rows = self._own_training_rows() if config.train_data else None
        if self.own_rows:
            sizes = [len(row.points) for row in self.own_rows]
        else:
            check_problem(config, problem_of(config.distribution), "the --distribution")
            _check_sizes(
                "--min_data_length and --max_data_length",
                config.min_data_length,
                config.max_data_length,
            )
            sizes = [self._size(run) for run in range(SAMPLED_RUNS)]
        self.train_num = len(self.own_rows) if self.own_rows else config.train_num
        self.mean_size = float(np.mean(sizes))
        self.max_size = max(sizes)

    def train(self, first: int, count: int, labelled: bool = True) -> list[Group]:
        """Instances `first` to `first + count` of the sequence, in groups of one size."""
        rows = []
        for position in range(first, first + count):
            epoch, number = divmod(position, self.train_num)
            if self.own_rows:
                number = int(self._order(epoch)[number])
                rows.append(self._own_row(self.own_rows, number, labelled))
            else:
                rows.append(self._shard(Stream.TRAIN, number // SHARD, labelled)[number % SHARD])
        return by_size(self.problem, rows)

    def interleaved(self, position: int, labelled: bool) -> Row:
        """One instance, in an order that mixes sizes. Only a user's own come `labelled`."""
        if not self.own_rows:
            # Within each block, stride a little more than a run, and so to the next size.
            block_start = position - position % INTERLEAVED
            position = block_start + position * (RUN + 1) % INTERLEAVED
        (row,) = as_rows(self.train(position, 1, labelled and bool(self.own_rows)))
        return row

    @cached_property
    def valid(self) -> list[Group]:
        """The validation set."""
        labelled = self.references and can_label(self.problem)
        if self._valid:
            return by_size(self.problem, self._labelled(self._valid) if labelled else self._valid)
        shards = range(math.ceil(self.config.valid_num / SHARD))
        rows = [row for k in shards for row in self._shard(Stream.VALID, k, labelled)]
        return by_size(self.problem, rows)

    def has_seen(self, groups: Sequence[Group]) -> bool:
        """Whether the user's own training or validation set has any of these instances."""
        own = [*(self.own_rows or []), *(self._valid or [])]
        return bool(own) and any(overlap(own, as_rows(groups)))

    def dataset(self) -> "tf.data.Dataset":
        """One epoch for a loop of your own: zero-padded `points` and `tours`, and `sizes`."""
        import tensorflow as tf

        def rows() -> Iterator[dict[str, object]]:
            for first in range(0, self.train_num, SHARD):
                for points, tour in as_rows(self.train(first, min(SHARD, self.train_num - first))):
                    yield {"points": points, "tours": tour, "sizes": len(points)}

        # A matrix's rows grow with its size, so their width is left open.
        width = self.problem.width(4) if self.problem.width(4) == self.problem.width(5) else None
        signature = {
            "points": tf.TensorSpec([None, width], tf.float32),
            "tours": tf.TensorSpec([None], tf.int32),
            "sizes": tf.TensorSpec([], tf.int32),
        }
        dataset = tf.data.Dataset.from_generator(rows, output_signature=signature)
        return dataset.padded_batch(self.config.batch_size).prefetch(1)

    def _size(self, run: int) -> int:
        """Sizes are even on a log scale, and the golden ratio spreads any few runs over it."""
        low, high = self.config.min_data_length, self.config.max_data_length
        share = run * (math.sqrt(5) - 1) / 2 % 1
        top = high + ROUNDING_MARGIN
        bottom = low - ROUNDING_MARGIN
        size = round(top * (bottom / top) ** share)
        return int(np.clip(size, low, high))

    def _make_shard(self, stream: Stream, shard: int, labelled: bool) -> list[Row]:
        config = self.config
        first = shard * SHARD
        seed = self.seed if stream == Stream.TRAIN else VALID_SEED
        total = config.train_num if stream == Stream.TRAIN else config.valid_num
        sizes = [self._size(number // RUN) for number in range(first, min(first + SHARD, total))]

        def make() -> list[Row]:
            rng = generator(seed, stream, shard)
            place = DISTRIBUTIONS[config.distribution]
            return [Row(place(rng, size).astype(np.float32), None) for size in sizes]

        if not labelled:
            return make()
        key = digest(
            DATA_VERSION, LABEL_VERSION, seed, int(stream), shard, config.distribution, sizes
        )
        if not DISTRIBUTIONS[config.distribution].__module__.startswith("pointer_tsp.problems."):
            key = digest(key, *(row.points for row in make()))  # a user's code may have changed
        return self._cached_labels(key, make)

    def _cached_labels(self, key: str, rows: Callable[[], list[Row]]) -> list[Row]:
        def make() -> list[Group]:
            return with_labels(self.problem, rows(), label_function(self.problem))

        path = Path(self.config.data_dir, "labels", f"{key}.npz")
        return as_rows(cached(path, make, self.writes) if self.problem.built_in else make())

    def _labelled(self, rows: list[Row]) -> list[Row]:
        if rows[0].tour is not None:
            return rows
        key = digest(LABEL_VERSION, *(row.points for row in rows))
        return self._cached_labels(key, lambda: rows)

    def _own_row(self, rows: list[Row], number: int, labelled: bool) -> Row:
        if labelled and rows[number].tour is None:
            first = number - number % SHARD
            shard = slice(first, first + SHARD)
            rows[shard] = self._labelled(rows[shard])
        return rows[number]

    def _shuffled(self, epoch: int) -> Ints:
        """The first epoch goes shard by shard, so that missing labels are made as training goes."""
        rng = generator(self.seed, Stream.ORDER, epoch)
        numbers = np.arange(self.train_num)
        shards = rng.permutation(self.train_num // SHARD + 1)[numbers // SHARD]
        return np.argsort(rng.random(self.train_num) + (shards if epoch == 0 else 0))

    def _read(self, path: str) -> list[Row]:
        groups = read_set(path)
        check_problem(self.config, groups[0].problem, path)
        _check_sizes(path, groups[0].size, groups[-1].size)
        return as_rows(without_placeholders(groups, path, training=True))

    def _own_training_rows(self) -> list[Row]:
        config = self.config
        rows = self._read(self.config.train_data)
        if self._valid is None:
            most = len(rows) if "valid_num" in config.given else max(1, len(rows) // HELD_OUT)
            self._valid = rows[-min(config.valid_num, most) :]
        rows = [row for row, seen in zip(rows, overlap(rows, self._valid), strict=True) if not seen]
        if not rows:
            raise InputError(
                f"{config.train_data}: no instance is left beside those for validation"
            )
        return rows[: config.train_num] if "train_num" in config.given else rows


def _check_sizes(source: str, smallest: int, largest: int) -> None:
    if smallest < MIN_TRAINING_CITIES or largest > MAX_TRAINING_CITIES:
        raise InputError(
            f"{source}: training takes {MIN_TRAINING_CITIES} to {MAX_TRAINING_CITIES} cities in an "
            f"instance, not {smallest} to {largest}"
        )
