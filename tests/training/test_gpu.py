"""The paths that a GPU takes, run on the CPU. test_gpu_kernels.py looks at their graphs."""

import itertools
import threading
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.eager import context

import pointer_tsp
from benchmarks import gpu_check
from pointer_tsp import Callback, Config, Model, MultiFragment, RunError, register_model
from pointer_tsp.methods.autoregressive.objectives import rounds
from pointer_tsp.methods.autoregressive.objectives.imitation import Imitation
from pointer_tsp.methods.autoregressive.rollouts import runner
from pointer_tsp.methods.gpu import full_precision
from pointer_tsp.methods.multifragment import tensorflow_backend
from pointer_tsp.solver.search.network import NetworkSolver
from pointer_tsp.support import runtime
from pointer_tsp.trainer import Trainer
from tests.support import (
    ROOT,
    SHORT_TRACE,
    checkpoints,
    cities,
    last_weights,
    tiny,
    tiny_flags,
    train,
)

STORED = ROOT / "tests" / "stored" / "released"

tensor_float_32_is_on = tf.config.experimental.tensor_float_32_execution_enabled


@pytest.fixture
def simulated_gpu(monkeypatch):
    """The CPU is listed as a GPU too. TensorFlow runs there whatever asks for a missing device."""
    cpus = tf.config.list_logical_devices("CPU")
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda kind: cpus)


@pytest.fixture
def eagerly():
    """So that a network's Python runs at each call, and can look around."""
    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)


@pytest.fixture
def unchecked(monkeypatch):
    """A network that a test has changed is not tried out when its engine opens."""
    monkeypatch.setattr(tensorflow_backend, "check_independence", lambda *_: None)


def before_each_call(monkeypatch, owner, name, action):
    method = getattr(owner, name)

    def watched(*arguments, **named):
        action()
        return method(*arguments, **named)

    monkeypatch.setattr(owner, name, watched)


def allocate_too_much(wanted):
    """More than any address space holds, so that TensorFlow's own allocator fails."""
    return tf.reduce_sum(tf.random.uniform([tf.cast(wanted, tf.int64) * 2**58]))


def run_out_of_memory():
    """What the allocator raises, without the ten seconds for which it tries again."""
    raise tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor")


@pytest.mark.usefixtures("simulated_gpu")
def test_a_batch_is_padded_to_less_than_twice_its_size():
    on_gpu = runner.RolloutRunner(Model(tiny(model="stepwise")).network, 20)
    assert all(count <= on_gpu.rows(count) < 2 * count for count in (1, 9, 32, 1000))
    assert on_gpu.rows(10_000) == runner.GPU_STATES


@pytest.mark.usefixtures("simulated_gpu")
def test_solve_keeps_to_the_cpu():
    (solver := NetworkSolver(Config(model="stepwise", decode="greedy"), True)).prepare(5)
    assert (solver.decoder.engine.device, solver.decoder.engine.states) == (
        "/CPU:0",
        runner.CPU_STATES,
    )


@pytest.mark.usefixtures("simulated_gpu", "eagerly")
def test_the_default_network_runs_on_the_device_that_is_logged(monkeypatch, cli):
    """TensorFlow would put a graph on a GPU by itself, wherever its weights are."""
    asked_for = []

    def note_the_device():
        asked_for.append(context.context().device_spec.device_type)

    before_each_call(monkeypatch, MultiFragment, "logits", note_the_device)
    monkeypatch.setattr(runtime, "device_name", lambda: "GPU (simulated)")
    np.save("a.npy", cities(1, 9)[0])
    flags = "--engine=tensorflow", f"--load_path={STORED}/multifragment"
    assert "runs on CPU" in cli("solve", "a.npy", "--nopolish", "--decode=greedy", *flags)[2]
    assert set(asked_for) == {"CPU"}
    assert "on GPU (simulated)" in cli("--test_data=a.npy", "--noreferences", *flags)[2]
    assert asked_for[-1] == "GPU"


@pytest.mark.usefixtures("simulated_gpu")
def test_the_next_round_is_made_on_all_cores_while_this_one_trains_and_resumes_exactly(monkeypatch):
    second_round = threading.Event()
    two_threads = threading.Barrier(2, timeout=60)
    calls = itertools.count()

    def examples(self, group, rng):  # which depend on the weights that made them
        if next(calls) < 2:
            two_threads.wait()
        batch = original(self, group, rng)
        return batch | {"points": batch["points"] + self.runner.network.roles[0, 0].numpy()}

    def collect(self, number, rng):
        if number == 1:
            second_round.set()
        return original_collect(self, number, rng)

    class Stops(Callback):
        def on_step_end(self, run):
            assert second_round.wait(60)  # the first lasts 16 steps
            if run.step == 20:
                run.stop()

    original = Imitation.examples
    original_collect = Imitation.collect
    monkeypatch.setattr(Imitation, "collect", collect)
    monkeypatch.setattr(Imitation, "examples", examples)
    monkeypatch.setattr(rounds, "usable_cores", lambda: 2)
    monkeypatch.setattr("pointer_tsp.training.validation.Validator.validate", lambda *_: None)
    settings = {"model": "stepwise", "states": "reference", "max_step": 40, "optimizer": "momentum"}
    train([Stops()], **settings)
    train(**settings)
    train(**settings, model_dir="unbroken")
    assert np.array_equal(last_weights(), last_weights("unbroken"))


def updates_outside_xla(update):
    """How many assignments to variables a traced training step makes that XLA does not compile."""
    graph = update.compiled.get_concrete_function().graph.as_graph_def()
    nodes = list(graph.node)
    for function in graph.library.function:
        if not function.attr["_XlaMustCompile"].b:
            nodes += function.node_def
    return sum(node.op.startswith("Assign") for node in nodes)


def test_a_gpu_compiles_the_optimiser_and_takes_the_steps_of_a_cpu_which_does_not(request):
    settings = {"max_step": 3, "lr_warmup_step": 0, "states": "reference", "valid_num": 1}
    settings |= SHORT_TRACE
    on_cpu = Trainer(tiny(strategy="mirrored", model_dir="cpu", **settings))  # one part, as a GPU
    on_cpu.train()
    assert updates_outside_xla(on_cpu.update) > len(on_cpu.update.weights["model"])

    request.getfixturevalue("simulated_gpu")
    on_gpu = Trainer(tiny(pool_workers=1, **settings))
    on_gpu.train()
    assert updates_outside_xla(on_gpu.update) == 0
    assert last_weights() == pytest.approx(last_weights("cpu"), abs=1e-4)
    state = on_gpu.update.optimizers["model"].variables
    assert tf.int32 not in {variable.dtype for variable in state}  # which stays on the host


@pytest.mark.usefixtures("simulated_gpu", "eagerly", "unchecked")
@pytest.mark.parametrize(("name", "method"), [("multifragment", "logits"), ("stepwise", "step")])
def test_a_loaded_model_runs_in_full_precision_and_the_host_keeps_its_own(
    name, method, monkeypatch
):
    tf.config.experimental.enable_tensor_float_32_execution(True)
    model = pointer_tsp.load(STORED / name, engine="tensorflow")
    settings = []
    before_each_call(
        monkeypatch, type(model.network), method, lambda: settings.append(tensor_float_32_is_on())
    )
    for use in (
        lambda: model.decode(cities(1, 4)),
        lambda: model.decode(cities(1, 4), decode="beam", width=2),
        lambda: model(cities(1, 4), [[0]]),
    ):
        settings.clear()
        use()
        assert set(settings) == {False}
        assert tensor_float_32_is_on()


@pytest.mark.parametrize("hosts", [False, True])
def test_full_precision_lasts_until_the_last_of_two_overlapping_calls_ends(hosts):
    tf.config.experimental.enable_tensor_float_32_execution(hosts)
    first, second = full_precision(), full_precision()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert not tensor_float_32_is_on()
    second.__exit__(None, None, None)
    assert tensor_float_32_is_on() == hosts


def test_a_host_programs_memory_limit_and_tensor_float_32_are_left_alone(monkeypatch):
    def refuse(*_):
        raise ValueError("Cannot set memory growth on device when virtual devices configured")

    monkeypatch.setattr("tensorflow.config.list_physical_devices", lambda _: ["gpu"])
    monkeypatch.setattr("tensorflow.config.experimental.set_memory_growth", refuse)
    tf.config.experimental.enable_tensor_float_32_execution(True)
    runtime.start_tensorflow(Config(gpu_memory_fraction=1), own_threads=False)
    assert tensor_float_32_is_on()


@pytest.mark.usefixtures("registries", "simulated_gpu")
def test_training_out_of_memory_names_the_flag_and_keeps_the_last_checkpoint(cli, monkeypatch):
    is_full = tf.Variable(False, trainable=False)
    saved = []

    class Hungry(MultiFragment):
        def __call__(self, graph):
            return super().__call__(graph) + allocate_too_much(is_full)

    def fill_after_a_checkpoint():
        if checkpoints():
            saved.append(checkpoints()[-1].read_bytes())
            is_full.assign(True)

    register_model("hungry", Hungry)
    before_each_call(monkeypatch, Trainer, "_goes_on", fill_after_a_checkpoint)
    flags = tiny_flags(
        model="hungry", max_step=4, checkpoint_steps=2, optimizer="sgd", unroll=1, pool_workers=1
    )
    status, out, err = cli(*flags)
    assert (status, out) == (1, "")
    assert err.splitlines()[-1].startswith(
        "error: out of memory in a training step: lower --batch_size"
    )
    assert "Traceback" not in err
    assert [path.read_bytes() for path in checkpoints()] == saved

    is_full.assign(False)
    assert Model.load(Path("run")).decode(cities(1, 5)).tours.shape == (1, 5)


@pytest.mark.usefixtures("eagerly", "unchecked")
def test_validation_out_of_memory_names_its_own_flag(monkeypatch):
    before_each_call(monkeypatch, MultiFragment, "logits", run_out_of_memory)
    with pytest.raises(RunError, match="out of memory in validation: lower --valid_num"):
        train(max_step=0, engine="tensorflow")


@pytest.mark.usefixtures("eagerly", "unchecked")
@pytest.mark.parametrize(
    ("name", "method", "decode"),
    [
        ("multifragment", "logits", "greedy"),
        ("multifragment", "logits", "beam"),
        ("stepwise", "step", "beam"),
    ],
)
def test_decoding_out_of_memory_is_one_line(name, method, decode, cli, monkeypatch):
    network = type(pointer_tsp.load(STORED / name).network)
    before_each_call(monkeypatch, network, method, run_out_of_memory)
    np.save("a.npy", cities(2, 9))
    flags = f"--load_path={STORED / name}", f"--decode={decode}", "--engine=tensorflow"
    status, _, err = cli("--test_data=a.npy", "--noreferences", *flags)
    assert status == 1
    assert err.splitlines()[-1].startswith("error: out of memory while decoding: lower --width")


def test_weights_that_do_not_fit_are_one_line(cli, monkeypatch):
    before_each_call(monkeypatch, MultiFragment, "make_layer", run_out_of_memory)
    np.save("a.npy", cities(2, 9))
    evaluating = ["--test_data=a.npy", "--noreferences"]
    for flags, advice in (tiny_flags(), "lower --hidden_dim"), (evaluating, "raise --gpu_memory"):
        status, _, err = cli(*flags, "--engine=tensorflow")
        assert status == 1
        assert "out of memory for the weights" in err and advice in err.splitlines()[-1]


@pytest.mark.parametrize(("level", "shown"), [("DEBUG", True), ("INFO", False)])
def test_tensorflows_reason_for_using_no_gpu_is_shown_at_debug(monkeypatch, capfd, level, shown):
    def none(_):
        runtime.os.write(2, b"Cannot dlopen some GPU libraries")
        return []

    warnings = []
    monkeypatch.setattr("tensorflow.config.list_physical_devices", none)
    monkeypatch.setattr(runtime, "_limit_gpu_memory", lambda _: None)
    monkeypatch.setattr(runtime, "_has_driver", lambda: True)
    monkeypatch.setattr(runtime.log, "warning", warnings.append)
    runtime.start_tensorflow(Config(log_level=level))
    assert ("Cannot dlopen" in capfd.readouterr().err) == shown
    assert "--log_level=DEBUG" in warnings[0]


def test_the_gpu_check_does_not_pass_without_a_gpu(monkeypatch, capsys):
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: [])
    monkeypatch.setattr("sys.argv", ["gpu_check"])
    assert gpu_check.main() == 2
    out, err = capsys.readouterr()
    assert out == "" and "no GPU, so nothing was checked" in err


def test_the_gpu_check_fails_if_a_run_falls_back_to_the_cpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    np.save("a.npy", cities(1, 5))
    flags = "--test_data=a.npy", "--noreferences", "--engine=numba"
    with pytest.raises(SystemExit, match="that run was not on the GPU"):
        gpu_check.GPU.run(Path.cwd(), *flags)
