"""What a researcher sees in TensorBoard: metrics, pictures, the settings, and profiles."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import imageio.v3 as iio
import numpy as np
import tensorflow as tf
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.plugins.hparams import summary_v2 as hparams
from tensorflow.python.ops.summary_ops_v2 import import_event

from pointer_tsp.config import Config, shapes_training
from pointer_tsp.drawing.tiles import pairs_picture
from pointer_tsp.support.files import atomic_write
from pointer_tsp.training.callbacks import Callback, Run

TRAIN_STEPS = 25  # training metrics are means over this many steps, or up to a report
RECORD_FRAME = 16  # bytes of length and checksums round each record of an event file
# An objective's loss and accuracy are its own, and not on the scale of validation's.
TRAIN_TAGS = {"loss": "objective_loss", "accuracy": "objective_accuracy"}


class Summaries(Callback):
    """Two runs, `train` and `validation`. Curves of one name share a chart, and so a scale."""

    def __init__(self) -> None:
        self.writers: dict[str, tf.summary.SummaryWriter] = {}
        self.recent: dict[str, list[float]] = defaultdict(list)
        self.reported = -1

    def on_train_begin(self, run: Run) -> None:
        for name in ("train", "validation"):
            for file in (run.folder / name).glob("events.out.tfevents.*"):
                _cut_after(file, run.step)
            self.writers[name] = tf.summary.create_file_writer(str(run.folder / name))
            # For a TensorBoard that is running, and has already read what was just cut.
            restart = SessionLog(status=SessionLog.START)
            event = Event(wall_time=time.time(), step=run.step + 1, session_log=restart)
            with self.writers[name].as_default():
                import_event(event.SerializeToString())
        # Indented, it is a code block to TensorBoard's Markdown, so a path stays text.
        settings = "\n".join(
            f"    {name} = {value!r}" for name, value in run.config.as_dict().items()
        )
        with self.writers["train"].as_default(run.step):
            tf.summary.text("config", settings)
        with self.writers["validation"].as_default(run.step):
            hparams.hparams(_hyperparameters(run.config), trial_id=str(run.folder))
        self.write(run)

    def on_step_end(self, run: Run) -> None:
        for name, value in run.metrics.items():
            self.recent[name].append(value)
        if run.step % TRAIN_STEPS == 0 or run.fresh_report:
            self.write(run)

    def on_train_end(self, run: Run) -> None:
        self.write(run)

    def write(self, run: Run) -> None:
        with self.writers["train"].as_default(run.step):
            for name, values in self.recent.items():
                value = values[-1] if name == "learning_rate" else np.mean(values)
                tf.summary.scalar(TRAIN_TAGS.get(name, name), value)
        self.recent.clear()
        report = run.fresh_report
        if report and self.reported != run.step:
            self.reported = run.step
            rows, columns = run.config.sample_image_grid
            pairs = [(s.points, s.predicted, s.reference) for s in report.samples[: rows * columns]]
            picture = pairs_picture(run.config.spec.problem, pairs, rows, columns)
            with self.writers["validation"].as_default(run.step):
                for name, value in report.metrics.items():
                    tf.summary.scalar(name, value)
                tf.summary.image("tours", picture[None], description="Predicted, then reference.")
                for size, gap in report.gap_by_size.items():
                    tf.summary.scalar(f"gap_by_size/{size}", gap)
                for name, extra in report.pictures.items():
                    tf.summary.image(name, extra[None])
            path = Path(run.config.sample_model_dir or run.folder, f"{run.step}.png")
            with atomic_write(path) as file:
                iio.imwrite(file, picture, extension=".png")
        for writer in self.writers.values():
            writer.flush()

    def close(self) -> None:
        for writer in self.writers.values():
            writer.close()


def _cut_after(file: Path, step: int) -> None:
    """Drop what a broken-off run wrote after its last checkpoint: those steps are taken again."""
    size = 0
    with suppress(tf.errors.DataLossError):  # a last record that was half written
        for record in tf.data.TFRecordDataset(str(file)).as_numpy_iterator():
            event = Event.FromString(record)
            if event.step > step and event.HasField("summary"):
                os.truncate(file, size)
                return
            size += len(record) + RECORD_FRAME


def _hyperparameters(config: Config) -> dict[str, Any]:
    """The settings that shape the result, as the plain values that HParams takes."""
    return {
        name: value if isinstance(value, int | float | str) else str(value)
        for name, value in config.as_dict().items()
        if shapes_training(name)
    }


class Profiler(Callback):
    """Records the steps from `first` to `last` for TensorBoard's Profile tab."""

    def __init__(self, first: int, last: int) -> None:
        self.steps = range(first, last + 1)
        self.recording = False

    def on_step_begin(self, run: Run) -> None:
        if run.step + 1 in self.steps and not self.recording:
            tf.profiler.experimental.start(str(run.folder / "train"))
            self.recording = True

    def on_step_end(self, run: Run) -> None:
        if run.step + 1 not in self.steps:
            self.close()

    def close(self) -> None:
        if self.recording:
            self.recording = False
            tf.profiler.experimental.stop()
