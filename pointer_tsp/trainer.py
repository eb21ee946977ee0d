"""The training loop. Everything that only watches it is a callback."""

import logging
import math
import signal
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.checkpoints.cache import digest
from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.checkpoints.provenance import record_of
from pointer_tsp.checkpoints.run_folder import RunFolder
from pointer_tsp.checkpoints.saved_model import GreedyDecoder, check_export, export
from pointer_tsp.config import TRAIN, Config
from pointer_tsp.data_loader import TSPDataLoader
from pointer_tsp.evaluation.evaluate import evaluate_given, evaluate_stored
from pointer_tsp.evaluation.result import Evaluation
from pointer_tsp.methods.decoder import check_support
from pointer_tsp.methods.engines import choose_engine, open_engine
from pointer_tsp.methods.gpu import out_of_memory
from pointer_tsp.methods.protocols import DecoderConfig, Engine, Workload
from pointer_tsp.methods.registry import objective_of
from pointer_tsp.methods.variables import restore, to_arrays
from pointer_tsp.model import Model
from pointer_tsp.problem.groups import Group
from pointer_tsp.support.errors import InputError, RunError
from pointer_tsp.support.parts import imported
from pointer_tsp.support.runtime import device_name, start_tensorflow
from pointer_tsp.support.seeds import Stream, generator
from pointer_tsp.training.callbacks import Callback, Run
from pointer_tsp.training.checkpointing import Checkpointing
from pointer_tsp.training.compiling import compiling_alongside
from pointer_tsp.training.console import ConsoleReport, ProgressBar
from pointer_tsp.training.devices import Devices
from pointer_tsp.training.feeder import Feeder
from pointer_tsp.training.schedules import ScheduleConfig, learning_rate
from pointer_tsp.training.starting import Start, check_folders, starting_point
from pointer_tsp.training.stopping import Clock, signals_stop
from pointer_tsp.training.summaries import Profiler, Summaries
from pointer_tsp.training.update import Update
from pointer_tsp.training.validation import EarlyStopping, Validator
from pointer_tsp.utils import show_all_variables

# What to do when memory runs out. A resumed run cannot change its batch size.
SMALLER_NETWORK = "for the weights: lower --hidden_dim or --num_layers"
SMALLER_STEP = (
    "in a training step: lower --batch_size. The last checkpoint, if any, is intact, and a new run "
    "can start from it with --load_path"
)

ERROR_CHARACTERS = 300  # shown from the end of TensorFlow's long messages, where the cause is

log = logging.getLogger(__name__)


class Trainer:
    """`train()` fits a model and `test()` evaluates one. An `rng` draws the `--random_seed`."""

    def __init__(
        self,
        config: Config,
        rng: np.random.Generator | np.random.RandomState | None = None,
        callbacks: Sequence[Callback] = (),
    ) -> None:
        if rng is not None:
            if "random_seed" in config.given:
                log.warning("--random_seed has no effect: the seed is drawn from `rng`")
            config = config.replace(random_seed=int.from_bytes(rng.bytes(4)))
        self.flags = config  # as given
        self.config = config  # a resumed run adds its stored settings to this one
        self.extra_callbacks = list(callbacks)
        self.folder = RunFolder(Path(config.model_dir)) if config.model_dir else None
        self.callbacks: list[Callback] = []
        self.trained = False
        start_tensorflow(config)

    def train(self, began: float | None = None) -> Run:
        """Train to the limit. `began` is the `time.monotonic()` from which minutes count."""
        self.flags.warn_of_unused(TRAIN)
        began = time.monotonic() if began is None else began
        try:
            with ExitStack() as stack:
                self._set_up(stack, began)
                self._loop()
        except OSError as error:
            raise RunError(f"{error}. The last checkpoint is intact") from error
        except tf.errors.OpError as error:
            clustered = self.config.strategy == "multi_worker"
            cause = "the cluster failed; was a worker lost?" if clustered else "TensorFlow failed:"
            raise RunError(f"{cause} {error.message.strip()[-ERROR_CHARACTERS:]}") from error
        self.trained = True
        if self.config.export_dir and self.devices.is_chief and not self.run.signal:
            export(self._own_config(), Path(self.config.export_dir))
        return self.run

    def test(self) -> Evaluation:
        """Evaluate this trainer's run, or else `--load_path`, on `--test_data`."""
        if not self.trained and (self.flags.tours_in or self.flags.heatmaps_in):
            return evaluate_given(self.flags)
        return evaluate_stored(self._own_config(), self._warn_if_seen)

    def _warn_if_seen(self, groups: list[Group]) -> None:
        if self.trained and self.loader.has_seen(groups):
            log.warning("The test set shares instances with the training or validation data")

    def _own_config(self) -> Config:
        if self.folder and (self.trained or not self.flags.load_path):
            return self.flags.replace(load_path=str(self.folder.path))
        return self.flags

    def _loop(self) -> None:
        schedule = self.config.part(ScheduleConfig)
        run = self.run
        self._call("on_train_begin")
        in_epoch = False
        while self._goes_on():
            if not in_epoch:
                self._call("on_epoch_begin")
            self._call("on_step_begin")

            rate = learning_rate(schedule, run.step, run.progress)
            profiled = tf.profiler.experimental.Trace("train", step_num=run.step, _r=1)
            with profiled, out_of_memory(SMALLER_STEP):
                metrics = self.feeder.train(run.step, rate)
            if not all(map(math.isfinite, metrics.values())):
                raise RunError(
                    f"the loss or the weights became NaN or infinite at step {run.step + 1}. The "
                    "last checkpoint is intact; try a lower --lr_start"
                )
            run.step += 1
            run.metrics = {**metrics, "learning_rate": rate}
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
        run = self.run
        chief = self.devices.is_chief
        progress = self.clock.progress(run.step) if chief else 0.0
        run.progress, stops, signals = self.devices.total(
            progress, bool(run.stop_reason), bool(run.signal)
        )
        if run.progress >= 1:
            run.stop("the limit is reached")
        elif stops:
            if signals and not run.signal:
                run.signal = signal.SIGTERM
            run.stop("another worker stopped")
        return run.progress < 1 and not stops

    def _set_up(self, stack: ExitStack, began: float) -> None:
        """Build everything, and only then write to the run folder: bad input changes nothing."""
        check_folders(self.config)
        self.devices = Devices(self.config)  # a cluster has to form before any other operation
        stack.callback(self.devices.close)
        chief = self.devices.is_chief
        existed = bool(self.folder and self.folder.path.exists())
        if self.folder and existed and chief:
            stack.enter_context(self.folder.claimed())
        start = starting_point(self.flags)
        self.config = start.config
        self.clock = Clock(start.config, began)
        for warning in start.warnings:
            log.warning("%s", warning)
        if self.config.export_dir:
            check_export(self.config, Path(self.config.export_dir))
        self.code = record_of(self.config.spec)
        self._build(start.weights)
        stack.callback(self.feeder.close)

        self.folder = self.folder or RunFolder.new(self.config)
        if not existed and chief:
            stack.enter_context(self.folder.claimed())
        self.run = Run(self.config, self.model, self.folder.path, self._checkpoint)
        with compiling_alongside(self.objective.compiling_job()):
            valid = self.loader.valid  # a first run compiles the labeller here
        self.valid_key = digest(*(group.points for group in valid))
        stack.enter_context(signals_stop(self.run))
        if start.weights and start.resuming:
            self._resume(start.weights)
        if start.finished:
            self.run.stop("the limit is reached")
        steps, workers = self.devices.total(self.run.step, 1)
        if steps != workers * self.run.step:
            raise RunError("the workers resumed from different steps; they must share --model_dir")
        if chief:
            log.info("Run folder: %s", self.folder.path)
            callbacks = [*self._own_callbacks(self.folder, start), *self.extra_callbacks]
            self.callbacks = [stack.enter_context(closing(callback)) for callback in callbacks]

    def _build(self, start: Checkpoint | None) -> None:
        config = self.config
        self.loader = TSPDataLoader(config)
        self.loader.writes = self.devices.is_chief
        with self.devices.strategy.scope(), out_of_memory(SMALLER_NETWORK):
            self.model = Model(config, generator(self.loader.seed, Stream.WEIGHTS), start)
            build = imported(objective_of(config.spec, config.objective) or "")
            self.objective = build(config, self.model.network, self.loader)
            self.update = Update(config, self.objective, self.devices)
        self.objective.share = self.update.share
        if config.teacher and self.objective.variant_of != "reinforce":
            self.objective.teacher = self._teacher()
        self.loader.references = config.references or not self.objective.label_free
        self.feeder = Feeder(self.objective, self.update)
        in_tensorflow = self.model.engine(1, False, "tensorflow")
        check_support(config.part(DecoderConfig), in_tensorflow)
        if config.export_dir and not isinstance(config.spec.network, str):  # a registered one
            GreedyDecoder(in_tensorflow).traced()  # so that a refusal comes before the training
        validating = choose_engine(config)
        engine = "numba" if self.objective.on_host else "tensorflow"
        log.info(
            "Training on %s, %d replica(s), engine %s", device_name(), self.devices.replicas, engine
        )
        log.info("Validating with engine %s", validating)
        show_all_variables(self.model.network)

    def _teacher(self) -> Engine:
        config = Config(load_path=self.config.teacher, log_dir=self.config.log_dir)
        if self.config.teacher == "shipped":
            config = config.suited_to(self.config.spec.problem)
        weights = find_checkpoint(config)
        config = config.with_architecture(weights.meta["config"], weights.source)
        own = self.config.spec
        if (config.spec.method, config.spec.problem) != (own.method, own.problem):
            raise InputError(
                f"--teacher is a --model={config.model}, which cannot teach {self.config.model}"
            )
        workload = Workload(self.loader.max_size)
        return open_engine(config, weights.part("model"), weights.source, workload)

    def _own_callbacks(self, folder: RunFolder, start: Start) -> list[Callback]:
        """In the order in which they are called. Those after the `Validator` read its report."""
        callbacks = [
            ProgressBar(),
            Validator(self.objective, self.loader.valid, self.config.both_ends),
            ConsoleReport(),
        ]
        if not start.finished:
            callbacks.append(Summaries())
        callbacks.append(EarlyStopping())
        resumed_step = self.run.step if start.resuming else None
        callbacks.append(Checkpointing(folder, self.valid_key, resumed_step, self.code))
        if self.config.profile:
            callbacks.append(Profiler(*self.config.profile))
        return callbacks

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
            "ended": run.progress >= 1 or bool(run.stop_reason and not run.signal),
            "seed": self.loader.seed,
            "parts": [len(self.update.share.parts), self.update.share.total],
            "config": self.config.as_dict(),
            "code": self.code,
            "given": sorted(self.config.given),
            "validation": {
                "key": self.valid_key,
                "gap": run.report and run.report.score,
                "best_gap": run.best_score,
                "stale": run.stale_reports,
            },
        }
        return Checkpoint(meta, to_arrays(self._state()) | self.feeder.state())

    def _resume(self, checkpoint: Checkpoint) -> None:
        run = self.run
        meta = checkpoint.meta
        for name, module in self._state().items():
            restore(module, checkpoint.part(name), checkpoint.source)
        for optimizer in self.update.optimizers.values():
            optimizer.resumed()
        share = self.update.share
        mine = self.devices.is_chief and meta.get("parts") == [len(share.parts), share.total]
        if mine or self.objective.same_on_all_workers:
            self.objective.restore(checkpoint.part("pool"))
        else:
            log.info("The checkpoint's unfinished batches are for other devices, and are made anew")
        if mine:
            self.feeder.restore(checkpoint.arrays)
        self.clock.resume(meta["seconds"], meta["ended"])
        run.step = meta["step"]
        run.epoch = self._epochs_done()
        run.progress = self.clock.progress(run.step)
        if meta["validation"]["key"] == self.valid_key:
            run.best_score = meta["validation"]["best_gap"]
            run.stale_reports = meta["validation"]["stale"]
        log.info("Resuming from step %d", run.step)
