"""What a researcher sees in TensorBoard: figures, pictures, the settings, and profiles."""

from collections import defaultdict
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import tensorflow as tf

from pointer_tsp.drawing.tiles import pairs_picture
from pointer_tsp.support.files import atomic_write
from pointer_tsp.training.callbacks import Callback, Run

TRAIN_STEPS = 25  # training figures are means over this many steps, or up to a report


class Summaries(Callback):
    """Two runs, `train` and `validation`, so that their curves share a chart."""

    def __init__(self) -> None:
        self.writers: dict[str, tf.summary.SummaryWriter] = {}
        self.recent: dict[str, list[float]] = defaultdict(list)
        self.reported = -1

    def on_train_begin(self, run: Run) -> None:
        for name in ("train", "validation"):
            self.writers[name] = tf.summary.create_file_writer(str(run.folder / name))
        # Indented, it is a code block to TensorBoard's Markdown, so a path stays text.
        settings = "\n".join(
            f"    {name} = {value!r}" for name, value in run.config.as_dict().items()
        )
        with self.writers["train"].as_default(run.step):
            tf.summary.text("config", settings)

    def on_step_end(self, run: Run) -> None:
        for name, value in run.figures.items():
            self.recent[name].append(value)
        if run.step % TRAIN_STEPS == 0 or run.fresh_report:
            self.write(run)

    def on_train_end(self, run: Run) -> None:
        self.write(run)

    def write(self, run: Run) -> None:
        with self.writers["train"].as_default(run.step):
            for name, values in self.recent.items():
                tf.summary.scalar(name, values[-1] if name == "learning_rate" else np.mean(values))
        self.recent.clear()
        if (report := run.fresh_report) and self.reported != run.step:
            self.reported = run.step
            rows, columns = run.config.sample_image_grid
            pairs = [(s.points, s.predicted, s.reference) for s in report.samples[: rows * columns]]
            picture = pairs_picture(pairs, rows, columns)
            with self.writers["validation"].as_default(run.step):
                for name, value in report.figures.items():
                    tf.summary.scalar(name, value)
                tf.summary.image("tours", picture[None], description="Predicted, then reference.")
            with atomic_write(
                Path(run.config.sample_model_dir or run.folder, f"{run.step}.png")
            ) as file:
                iio.imwrite(file, picture, extension=".png")
        for writer in self.writers.values():
            writer.flush()

    def close(self) -> None:
        for writer in self.writers.values():
            writer.close()


class Profiler(Callback):
    """Records the steps from `first` to `last` for TensorBoard's Profile tab."""

    def __init__(self, first: int, last: int) -> None:
        self.steps, self.recording = range(first, last + 1), False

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
