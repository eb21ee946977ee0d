"""The training loop. Everything that only watches it is a callback."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import tensorflow as tf

from pointer_tsp.cache import digest
from pointer_tsp.config import Config
from pointer_tsp.data_loader import TSPDataLoader
from pointer_tsp.decoding.decoder import check_support
from pointer_tsp.decoding.walker import Walker
from pointer_tsp.errors import RunError
from pointer_tsp.evaluation import test_set
from pointer_tsp.evaluation.evaluate import evaluate
from pointer_tsp.evaluation.result import Evaluation
from pointer_tsp.export import check_export_folder, export
from pointer_tsp.formats.checkpoint import Checkpoint
from pointer_tsp.formats.sets import Group
from pointer_tsp.formats.writing import check_writable
from pointer_tsp.model import Model
from pointer_tsp.runtime import device_name, start_tensorflow
from pointer_tsp.seeds import AnyRandom, Stream, generator
from pointer_tsp.training.callbacks import Callback, Run
from pointer_tsp.training.checkpointing import Checkpointing
from pointer_tsp.training.console import ConsoleReport, ProgressBar
from pointer_tsp.training.devices import Devices
from pointer_tsp.training.objectives import objective_class
from pointer_tsp.training.resuming import resumed_config
from pointer_tsp.training.run_folder import RunFolder, find_checkpoint
from pointer_tsp.training.schedules import learning_rate
from pointer_tsp.training.stopping import Clock, signals_stop
from pointer_tsp.training.summaries import Profiler, Summaries
from pointer_tsp.training.update import Update
from pointer_tsp.training.validation import EarlyStopping, Validation
from pointer_tsp.utils import show_all_variables
from pointer_tsp.variables import restore, to_arrays

log = logging.getLogger(__name__)


class Trainer:
    """`train()` fits a model and `test()` evaluates one. Without `rng`, `--random_seed` decides."""

    def __init__(
        self, config: Config, rng: AnyRandom = None, callbacks: Sequence[Callback] = ()
    ) -> None:
        self.config, self.rng, self.extra_callbacks = config, rng, list(callbacks)
        self.folder = RunFolder(Path(config.model_dir)) if config.model_dir else None
        self.callbacks: list[Callback] = []
        self.trained = False
        start_tensorflow(config)

    def train(self, began: float | None = None) -> Run:
        """Train to the limit. `began` is the `time.monotonic()` from which minutes count."""
        self.clock = Clock(self.config, time.monotonic() if began is None else began)
        try:
            with ExitStack() as stack:
                self._set_up(stack)
                self._loop()
        except OSError as error:
            raise RunError(f"{error}. The last checkpoint is intact") from error
        except tf.errors.OpError as error:
            clustered = self.config.strategy == "multi_worker"
            cause = "the cluster failed; was a worker lost?" if clustered else "TensorFlow failed:"
            raise RunError(f"{cause} {error.message.strip()[-300:]}") from error
        self.trained = True
        if self.config.export_dir and self.devices.is_chief and not self.run.signal:
            export(self._own_config(), Path(self.config.export_dir))
        return self.run

    def test(self, groups: list[Group] | None = None) -> Evaluation:
        """Evaluate this trainer's run, or else `--load_path`, on `groups` or else `--test_data`."""
        groups = groups or test_set.load(self.config)
        if self.trained and self.loader.has_seen(groups):
            log.warning("The test set shares instances with the training or validation data")
        return evaluate(config := self._own_config(), find_checkpoint(config), groups)

    def _own_config(self) -> Config:
        if self.folder and (self.trained or not self.config.load_path):
            return self.config.replace(load_path=str(self.folder.path))
        return self.config

    def _loop(self) -> None:
        config, run = self.config, self.run
        self._call("on_train_begin")
        in_epoch = False
        while self._goes_on():
            if not in_epoch:
                self._call("on_epoch_begin")
            self._call("on_step_begin")

            rate = learning_rate(config, run.step, run.progress)
            with tf.profiler.experimental.Trace("train", step_num=run.step, _r=1):
                figures = self.update(self.objective.batch(run.step), rate)
            if not all(map(math.isfinite, figures.values())):
                raise RunError(
                    f"the loss or the weights became NaN or infinite at step {run.step + 1}. The "
                    "last checkpoint is intact; try a lower --lr_start"
                )
            run.step, run.figures = run.step + 1, {**figures, "learning_rate": rate}
            run.progress = self.clock.progress(run.step)
            self._call("on_step_end")

            in_epoch = self._epochs_done() == run.epoch
            while run.epoch < self._epochs_done():  # a tiny set can be passed over twice in a step
                run.epoch += 1
                self._call("on_epoch_end")
                if run.epoch < self._epochs_done():
                    self._call("on_epoch_begin")
        self._call("on_train_end")
        log.info(
            "Stopped at step %d after %.0f s: %s", run.step, self.clock.seconds, run.stop_reason
        )

    def _call(self, hook: str) -> None:
        for callback in self.callbacks:
            getattr(callback, hook)(self.run)

    def _epochs_done(self) -> int:
        return self.objective.instances_used(self.run.step) // self.loader.train_num

    def _goes_on(self) -> bool:
        """Whether to go on. In a cluster, the chief's clock counts, and anyone's stop."""
        run, chief = self.run, self.devices.is_chief
        progress = self.clock.progress(run.step) if chief else 0.0
        run.progress, stops, signals = self.devices.total(
            progress, bool(run.stop_reason), bool(run.signal)
        )
        if run.progress >= 1:
            run.stop("the limit is reached")
        elif stops:
            run.signal = run.signal or (15 if signals else 0)
            run.stop("another worker stopped")
        return run.progress < 1 and not stops

    def _set_up(self, stack: ExitStack) -> None:
        """Build everything, and only then touch the run folder: bad input must change nothing."""
        self._check_folders()
        self.devices = Devices(self.config)  # a cluster has to form before any other operation
        resumed = None
        if self.folder:
            if self.devices.is_chief:
                stack.enter_context(self.folder.claimed())
            resumed = self.folder.newest()
        initial = find_checkpoint(self.config) if self.config.load_path and not resumed else None
        if resumed:
            self.config = resumed_config(self.config, resumed)
        elif initial:
            self.config = self.config.with_architecture(initial.meta["config"], initial.source)

        config = self.config
        self.loader = TSPDataLoader(config, self.rng)
        self.loader.writes = self.devices.is_chief
        with self.devices.strategy.scope():
            self.model = Model(config, generator(self.loader.seed, Stream.WEIGHTS))
            walker = Walker(self.model.network, self.loader.max_size)
            check_support(config, walker)
            self.objective = objective_class(config, self.model.network)(
                config, walker, self.loader
            )
            self.update = Update(config, self.objective, self.devices)
        if initial:
            restore(self.model.network, initial.part("model"), initial.source)
        log.info("Training on %s, %d replica(s)", device_name(), self.devices.replicas)
        show_all_variables(self.model.network)

        if self.folder is None:
            self.folder = RunFolder.new(config)
            stack.enter_context(self.folder.claimed())
        self.run = Run(config, self.model, self.folder.path, self._checkpoint)
        stack.enter_context(signals_stop(self.run))
        self.valid_key = digest(*(group.points for group in self.loader.valid))
        if resumed:
            self._resume(resumed, self.folder)
        steps, workers = self.devices.total(self.run.step, 1)
        if steps != workers * self.run.step:
            raise RunError("the workers resumed from different steps; they must share --model_dir")
        if self.devices.is_chief:
            log.info("Run folder: %s", self.folder.path)
            self.folder.write_settings(config)
            watchers = [
                ProgressBar(),
                Validation(walker, self.loader),
                ConsoleReport(),
                Summaries(),
            ]
            if config.profile:
                watchers.append(Profiler(*config.profile))
            self.callbacks = [
                *watchers,
                EarlyStopping(),
                Checkpointing(self.folder),
                *self.extra_callbacks,
            ]
            for callback in self.callbacks:
                stack.enter_context(closing(callback))

    def _check_folders(self) -> None:
        config = self.config
        for folder in (config.model_dir or config.log_dir, config.sample_model_dir):
            if folder:
                check_writable(Path(folder, "config.json"), [])
        if config.export_dir:
            check_export_folder(Path(config.export_dir))

    def _state(self) -> dict[str, Any]:
        helpers = {**self.objective.helpers, **self.objective.kept}
        return {
            "model": self.model.network,
            "optimizer": self.update.optimizers,
            "objective": helpers,
        }

    def _checkpoint(self) -> Checkpoint:
        run = self.run
        meta = {
            "step": run.step,
            "seconds": self.clock.seconds,
            "config": self.config.as_dict(),
            "validation": {
                "key": self.valid_key,
                "best_gap": run.best_gap,
                "stale": run.stale_reports,
            },
        }
        pool = {f"pool/{name}": array for name, array in self.objective.pool.items()}
        return Checkpoint(meta, to_arrays(self._state()) | pool)

    def _resume(self, checkpoint: Checkpoint, folder: RunFolder) -> None:
        run = self.run
        for name, module in self._state().items():
            restore(module, checkpoint.part(name), checkpoint.source)
        self.objective.pool = checkpoint.part("pool")
        self.clock.resume(checkpoint.meta["seconds"])
        run.step = checkpoint.meta["step"]
        run.epoch, run.progress = self._epochs_done(), self.clock.progress(run.step)
        best = folder.finest() or checkpoint  # which may be newer than the checkpoint
        if best.source == str(folder.best) and best.meta["validation"]["key"] == self.valid_key:
            run.best_gap = best.meta["validation"]["best_gap"]
            run.stale_reports = checkpoint.meta["validation"]["stale"]
        log.info("Resuming from step %d", run.step)
