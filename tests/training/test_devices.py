import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from pointer_tsp.config import Config
from pointer_tsp.support import runtime
from tests.support import ROOT, checkpoints, last_weights, spawn, tiny_flags, train, wait_for

# Teacher forcing and momentum: nothing here blows a difference in rounding up.
SETTINGS = {"states": "reference", "optimizer": "momentum", "lr_start": 0.02, "batch_size": 15}
TWO_DEVICES = """
import sys, tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
sys.path.insert(0, sys.argv[1])
from pointer_tsp.main import main
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    folder = tmp_path_factory.mktemp("single")
    train(max_step=60, model_dir=folder, data_dir=folder / "data", **SETTINGS)
    return last_weights(folder)


def test_two_devices_reach_the_weights_of_one(single):
    flags = tiny_flags(max_step=60, strategy="mirrored", **SETTINGS)
    command = [sys.executable, "-c", TWO_DEVICES, ROOT, *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "2 replica(s)" in done.stderr
    assert last_weights() == pytest.approx(single, abs=1e-4)


def cluster(stack, flags):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        workers = [f"127.0.0.1:{server.getsockname()[1]}" for server in (a, b)]
    processes = []
    for index in range(2):
        setting = {"cluster": {"worker": workers}, "task": {"type": "worker", "index": index}}
        processes.append(spawn(*flags, log=f"{index}.txt", TF_CONFIG=json.dumps(setting)))
        stack.callback(processes[-1].kill)
    return processes


def test_a_lost_worker_fails_the_run_and_a_restart_reaches_the_weights_of_one_device(single):
    flags = tiny_flags(max_step=60, strategy="multi_worker", checkpoint_steps=2, **SETTINGS)
    with ExitStack() as stack:
        chief, other = cluster(stack, flags)
        wait_for(checkpoints, chief, other)
        other.kill()
        assert chief.wait(300) == 1
        assert "worker" in Path("0.txt").read_text().splitlines()[-1]

        chief, other = cluster(stack, flags)
        assert (chief.wait(300), other.wait(300)) == (0, 0)
    assert "Resuming" in Path("1.txt").read_text()
    assert chief.stdout.read().startswith("test result")
    assert other.stdout.read() == ""
    assert len(list(Path("run/train").iterdir())) == 2  # the chief's events, from each start
    assert last_weights() == pytest.approx(single, abs=1e-4)


def test_a_cluster_needs_tf_config(cli, monkeypatch):
    monkeypatch.delenv("TF_CONFIG", raising=False)
    status, _, err = cli(*tiny_flags(strategy="multi_worker"))
    assert status == 2
    assert "needs TF_CONFIG" in err


def test_a_gpu_memory_fraction_becomes_megabytes_of_the_visible_gpu(monkeypatch):
    limits = []
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    monkeypatch.setattr("tensorflow.config.list_physical_devices", lambda _: ["gpu"])
    monkeypatch.setattr(
        "tensorflow.config.set_logical_device_configuration",
        lambda _, settings: limits.append(settings[0].memory_limit),
    )
    monkeypatch.setattr(
        "subprocess.run",
        lambda query, **_: subprocess.CompletedProcess(query, 0, "8000\n" * ("--id=3" in query)),
    )
    runtime.start_tensorflow(Config(gpu_memory_fraction=0.25))
    assert limits == [2000]
