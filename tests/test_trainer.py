import errno
import re
import shlex
import shutil
import signal
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from pointer_tsp.checkpoints.archive import read_checkpoint
from pointer_tsp.support.errors import RunError
from pointer_tsp.trainer import Trainer
from pointer_tsp.training.callbacks import Callback
from tests.support import (
    SHORT_TRACE,
    checkpoints,
    last_weights,
    spawn,
    tiny,
    tiny_flags,
    train,
    wait_for,
)


class Recorder(Callback):
    def __init__(self, stop_at=None):
        self.events, self.losses, self.stop_at = [], [], stop_at

    def on_train_begin(self, run):
        self.events.append("[")

    def on_epoch_begin(self, run):
        self.events.append("(")

    def on_step_begin(self, run):
        self.events.append("<")

    def on_step_end(self, run):
        self.events.append(">")
        self.losses.append(run.metrics["loss"])
        if run.step == self.stop_at:
            run.stop()

    def on_epoch_end(self, run):
        self.events.append(")")

    def on_train_end(self, run):
        self.events.append("]")


def events(folder):
    return EventAccumulator(str(folder), {"tensors": 0}).Reload()


def test_a_report_prints_only_the_beginning_of_a_long_tour(cli):
    sizes = {"min_data_length": 130, "max_data_length": 130}
    status, _, err = cli(*tiny_flags(max_step=1, valid_num=1, num_log_samples=1, **sizes))
    assert status == 0
    assert re.search(r"predicted (\d+ ){100}and 30 more\n", err)
    assert re.search(r"true +(\d+ ){100}and 30 more \((no )?match\)", err)


@pytest.mark.optimised
def test_the_main_job_learns_reports_and_can_be_evaluated_again(cli, monkeypatch):
    monkeypatch.setattr("pointer_tsp.support.terminal._PlainLines.next_line", 0)  # the run is short
    flags = tiny_flags(model_dir="", max_step=90, log_step=30, num_log_samples=2, profile="2,3")
    status, out, err = cli(
        *flags,
        "--sample_image_grid=1,2",
        "--batch_size=32",
        "--valid_num=64",
        "--distribution=uniform",
    )
    assert status == 0
    (folder,) = Path("logs").glob("tsp_*")
    gaps = [float(gap) for gap in re.findall(r"gap ([\d.]+)%", err)]
    assert len(gaps) == 3
    assert min(gaps) < 5  # nearest neighbour is at about 9
    assert err.count("  predicted 0 ") == err.count("match)") == 6
    assert all(text in err for text in ("parameters", "samples/s", "CPU", "engine numba"))

    validation, training = events(folder / "validation"), events(folder / "train")
    logged = [float(tf.make_ndarray(event.tensor_proto)) for event in validation.Tensors("gap")]
    assert logged == pytest.approx(gaps, abs=1e-3)
    assert {"loss", "accuracy", "length", "reference_length", "tours"} < {
        *validation.Tags()["tensors"]
    }
    assert {"objective_loss", "learning_rate", "config"} < {*training.Tags()["tensors"]}
    assert not {*training.Tags()["tensors"]} & {*validation.Tags()["tensors"]}  # one scale a chart
    assert {"gap_by_size/9", "_hparams_/session_start_info"} < {*validation.Tags()["tensors"]}
    assert iio.imread(folder / "60.png").shape == (234, 880, 3)
    assert list(folder.glob("train/plugins/profile/*/*.xplane.pb"))
    assert read_checkpoint(folder / "best.npz").meta["step"] == 30 * (1 + np.argmin(gaps))

    again = shlex.split(re.search(r"To evaluate again: .*?(--load_path.*)", out)[1])
    assert cli(*again)[1].split()[:3] == out.split()[:3]
    assert cli("--load_path=latest", "--test_num=4")[1].split()[:3] == out.split()[:3]


@pytest.mark.optimised  # as in the processes that it starts
def test_signals_kills_and_damage_all_lead_to_the_weights_of_an_unbroken_run(cli):
    flags = tiny_flags(max_step=150, checkpoint_steps=5, max_num_checkpoints=2, log_step=70)
    process = spawn(*flags)
    wait_for(checkpoints, process)
    process.send_signal(signal.SIGSTOP)  # so that it cannot finish in the meantime
    status, _, err = cli(*flags)
    assert (status, err) == (2, "error: another trainer is running in run\n")
    process.terminate()
    process.send_signal(signal.SIGCONT)
    assert process.wait() == 128 + signal.SIGTERM
    text = Path("log.txt").read_text()
    assert text.startswith("Training on ")
    assert not re.search(r"oneDNN|cuda|XLA|Traceback|WARNING", text)
    stopped = checkpoints()[-1]
    assert f"Stopped at step {read_checkpoint(stopped).meta['step']} " in text

    process = spawn(*flags)
    wait_for(lambda: not stopped.exists(), process)
    process.kill()
    process.wait()
    checkpoints()[-1].write_bytes(checkpoints()[-1].read_bytes()[:-2000])

    status, _, err = cli(*flags)
    assert status == 0
    assert "damaged; falling back" in err
    assert [path.name for path in checkpoints()] == ["ckpt-00000145.npz", "ckpt-00000150.npz"]
    assert cli(*flags, "--model_dir=unbroken", "--data_dir=other")[0] == 0
    assert np.array_equal(last_weights(), last_weights("unbroken"))


def test_a_run_of_format_1_resumes_and_refuses_what_does_not_fit(cli):
    shutil.copytree(Path(__file__).parent / "stored" / "run_format_1", "run")
    before = Path("run/config.json").read_text()
    for change in ({"hidden_dim": 32}, {"optimizer": "sgd"}):
        status, _, err = cli(*tiny_flags(model="stepwise", **change))
        assert status == 2
        assert f"--{next(iter(change))}=" in err
    assert Path("run/config.json").read_text() == before
    assert "Resuming from step 30" in cli(*tiny_flags(model="stepwise", max_step=34))[2]
    assert checkpoints()[-1].name == "ckpt-00000034.npz"


@pytest.mark.parametrize("engine", ["numba", "tensorflow"])
def test_a_diverged_run_fails_and_keeps_its_last_good_checkpoint(cli, engine):
    settings = SHORT_TRACE | {"engine": engine}
    train(**settings, max_step=2)
    before = last_weights()
    status, _, err = cli(*tiny_flags(**settings, max_step=99, lr_start=1e30, checkpoint_steps=1))
    assert status == 1
    assert "NaN" in err.splitlines()[-1]
    assert np.array_equal(last_weights(), before)


def test_a_full_disk_fails_the_run_and_keeps_the_last_checkpoint(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    class FillsTheDisk(Callback):
        def on_step_end(self, run):
            monkeypatch.setattr("os.fsync", full)

    with pytest.raises(RunError, match="No space"):
        train([FillsTheDisk()], max_step=9, checkpoint_steps=1, states="reference")
    assert [read_checkpoint(path).meta["step"] for path in checkpoints()] == [1]
    assert not list(Path("run").glob(".*partial"))


def test_callbacks_of_the_default_model_see_whole_epochs_and_can_stop_it():
    recorder = Recorder(stop_at=9)
    run = train([recorder], train_num=20, checkpoint_epochs=1, max_num_checkpoints=99)
    seen = "".join(recorder.events)
    assert re.fullmatch(r"\[(\((<>)*\))*(\((<>)+)?\]", seen) and seen.count("<>") == 9
    assert (
        seen.count(")")
        == run.epoch
        == read_checkpoint(checkpoints()[-1]).arrays["pool/started"] // 20
        > 1
    )


def test_callbacks_see_epochs_and_steps_and_can_stop_the_run():
    recorder = Recorder(stop_at=5)
    run = train([recorder], model="lstm", train_num=32, checkpoint_epochs=1, max_num_checkpoints=9)
    assert "".join(recorder.events) == "[(<><>)(<><>)(<>]"
    assert [read_checkpoint(path).meta["step"] for path in checkpoints()] == [2, 4, 5]
    assert run.report.metrics["free_loss"] > 0


def test_debug_runs_eagerly_with_the_same_losses_and_one_trace_serves_otherwise():
    eager, compiled = Recorder(stop_at=3), Recorder()
    train([eager], **SHORT_TRACE, max_step=40, debug=True, model_dir="eager")
    assert tf.config.functions_run_eagerly()
    trainer = Trainer(tiny(**SHORT_TRACE, max_step=40, engine="tensorflow"), callbacks=[compiled])
    trainer.train()
    assert eager.losses == pytest.approx(compiled.losses[:3], rel=1e-4)
    assert trainer.update.compiled.experimental_get_tracing_count() == 1


def test_a_target_stops_the_run_and_the_model_is_exported():
    run = train(log_step=4, target_gap=1000, export_dir="saved")
    assert run.step == 4
    serve = tf.saved_model.load("saved").signatures["serving_default"]
    assert sorted(serve(points=tf.eye(5, 2)[None])["tours"].numpy()[0]) == list(range(5))


def test_fine_tuning_that_only_harms_leaves_the_starting_weights_as_the_best(cli):
    start = train(max_step=40, model_dir="start").folder
    flags = tiny_flags(
        load_path=start, max_step=2, lr_start=9, lr_warmup_step=0, states="reference"
    )
    status, _, err = cli(*flags)
    assert status == 0
    assert "step 0, validation" in err
    assert "No report beat the starting weights" in err
    best, first = (read_checkpoint(path) for path in (Path("run/best.npz"), *checkpoints(start)))
    assert np.array_equal(best.arrays["model/point/kernel"], first.arrays["model/point/kernel"])


def test_reinforcement_curves_do_not_double_back_after_a_crash():
    settings = {"model": "attention", "max_step": 4, "log_step": 1, "checkpoint_steps": 2}
    train(**settings)
    checkpoints()[-1].unlink()  # as if it had died before writing this
    Path("run/best.npz").unlink()
    train(**settings)
    for folder, tag in ("train", "entropy"), ("train", "sampled_length"), ("validation", "gap"):
        assert [event.step for event in events(f"run/{folder}").Tensors(tag)] == [1, 2, 3, 4]
