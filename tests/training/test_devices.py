import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from pointer_tsp import Config, Imitation, Model, TSPDataLoader
from pointer_tsp.checkpoints.archive import read_checkpoint
from pointer_tsp.methods.objective import Share
from pointer_tsp.support import runtime
from tests.support import (
    ROOT,
    SHORT_TRACE,
    checkpoints,
    last_weights,
    python_running,
    spawn,
    tiny,
    tiny_flags,
    train,
    wait_for,
)

# Teacher forcing and momentum: nothing here blows a difference in rounding up.
SETTINGS = {
    "model": "stepwise",
    "states": "reference",
    "optimizer": "momentum",
    "lr_start": 0.02,
    "batch_size": 15,
}
TWO_DEVICES = """
import sys, tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
sys.path.insert(0, sys.argv[1])
from pointer_tsp.main import main
from pointer_tsp.methods.multifragment import loss
loss.LONG_STEPS = 0  # so that even this short run takes XLA
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    folder = tmp_path_factory.mktemp("single")
    train(max_step=60, model_dir=folder, data_dir=folder / "data", **SETTINGS)
    return last_weights(folder)


def test_two_devices_reach_the_weights_of_two_cores(monkeypatch):
    """The default model cuts a batch into parts as it draws it, so both must have two."""
    settings = SETTINGS | {"model": None, "max_step": 20, "batch_size": 16, "lr_start": 0.2}
    settings |= SHORT_TRACE
    command = python_running(TWO_DEVICES, ROOT, *tiny_flags(strategy="mirrored", **settings))
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "2 replica(s), engine tensorflow" in done.stderr
    monkeypatch.setattr("pointer_tsp.training.update.usable_cores", lambda: 2)
    train(**settings, model_dir="cores")
    assert last_weights() == pytest.approx(last_weights("cores"), abs=1e-4)


def test_the_default_model_trains_on_two_workers_and_goes_on_after_one_is_lost():
    flags = tiny_flags(
        **SHORT_TRACE,
        max_step=60,
        strategy="multi_worker",
        checkpoint_steps=2,
        valid_num=64,
        lr_start=0.02,
        lr_warmup_step=0,
    )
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
    assert read_checkpoint(checkpoints()[-1]).meta["validation"]["gap"] < 3


def two_workers():
    """TF_CONFIG for each, on ports of this machine that are free."""
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        workers = [f"127.0.0.1:{server.getsockname()[1]}" for server in (a, b)]
    tasks = ({"type": "worker", "index": index} for index in range(2))
    return [json.dumps({"cluster": {"worker": workers}, "task": task}) for task in tasks]


def cluster(stack, flags):
    processes = []
    for index, setting in enumerate(two_workers()):
        processes.append(spawn(*flags, log=f"{index}.txt", TF_CONFIG=setting))
        stack.callback(processes[-1].kill)
    return processes


def test_two_workers_of_the_stepwise_model_reach_the_weights_of_one_device(single):
    with ExitStack() as stack:
        workers = cluster(stack, tiny_flags(max_step=60, strategy="multi_worker", **SETTINGS))
        assert [worker.wait(300) for worker in workers] == [0, 0]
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


WORKER = """
import os, signal, sys, time
import numpy as np
sys.path.insert(0, sys.argv[1])
from pointer_tsp import Config
from pointer_tsp.training import devices
import tensorflow as tf

cluster = devices.Devices(Config(strategy="multi_worker"))
me = cluster.own_replicas.start
gathered = cluster.gather({"mine": np.arange(3 + me) / 7})
assert [part["mine"].tolist() for part in gathered] == [[k / 7 for k in range(n)] for n in (3, 4)]
threads = len(os.listdir("/proc/self/task"))
assert all(cluster.total(1) == [2] for _ in range(2000))
assert len(os.listdir("/proc/self/task")) < threads + 10
if me:
    time.sleep(600)  # alive, but silent
devices.PEER_TIMEOUT_SECONDS = 1
try:
    cluster.total(1)
except tf.errors.OpError as error:
    print(error.message, flush=True)
os._exit(0)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="threads are counted in /proc")
def test_threads_stay_flat_over_2000_collectives_and_a_silent_worker_ends_the_wait():
    with ExitStack() as stack:
        processes = []
        for setting in two_workers():
            command, environment = python_running(WORKER, ROOT), {"TF_CONFIG": setting}
            processes.append(
                subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment)
            )
            stack.callback(processes[-1].kill)
        assert b"a worker was silent" in processes[0].communicate(timeout=300)[0]


def test_each_worker_makes_only_its_own_runs_of_instances():
    class Counting(Imitation):
        def examples(self, group, rng):
            made.append(group.rows.tolist())
            return super().examples(group, rng)

    config, shares = tiny(model="stepwise", states="reference", batch_size=32), []
    for worker in range(2):
        made, objective = [], Counting(config, Model(config).network, TSPDataLoader(config))
        objective.share = Share(range(worker, worker + 1), 2)
        objective.collect(0, np.random.default_rng(0))
        shares.append({row for rows in made for row in rows})
    assert len(shares[0]) == len(shares[1]) == objective.round_instances / 2
    assert not shares[0] & shares[1]
