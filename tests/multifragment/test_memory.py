"""What passes from one decoding step to the next: in decoding, in training and in a checkpoint."""

import numpy as np
import pytest
import tensorflow as tf

import pointer_tsp
from pointer_tsp import Config, InputError, Model, MultiFragment, register_model
from pointer_tsp.checkpoints.archive import read_checkpoint
from pointer_tsp.methods.multifragment import loss, pool
from pointer_tsp.methods.multifragment.batches import Steps
from pointer_tsp.methods.multifragment.cpu.gradient import NumbaGradient, Recording
from pointer_tsp.methods.multifragment.memory import Memory, separated
from pointer_tsp.methods.multifragment.settings import StepRule
from pointer_tsp.methods.variables import to_arrays
from pointer_tsp.problem.registry import DISTRIBUTIONS
from pointer_tsp.problems.points.labeller import label
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.parts import imported
from pointer_tsp.trainer import Trainer
from tests.support import (
    ROOT,
    StopsAt,
    as_if_it_had_died,
    checkpoints,
    cities,
    last_weights,
    tiny,
    train,
)

PROBLEMS = ["uniform", "roads", "medium", "cvrp_varied"]
RULE = StepRule(0.2, np.inf)


def first_state(distribution, size=24, seed=0):
    instance = DISTRIBUTIONS[distribution](np.random.default_rng(seed), size)
    return imported(Config(distribution=distribution).spec.settings.state_class).of(instance)


def fix_surest(state, graph, logits):
    state.fix(state.ends[graph.ends[state.choose(graph, logits, RULE)]])


@pytest.mark.parametrize("distribution", PROBLEMS)
def test_each_end_and_edge_gets_its_own_state_back(distribution):
    state, rng, before = first_state(distribution), np.random.default_rng(0), None
    kept = new = 0
    while state.edges_left:
        graph = state.observe()
        ends = state.ends.tolist()
        edges = [frozenset(pair) for pair in state.ends[graph.ends].tolist()]
        sources = state.recall(graph).sources
        if before:
            assert sources.nodes.tolist() == [before[0].index(end) for end in ends]
            expected = [before[1].index(edge) if edge in before[1] else -1 for edge in edges]
            assert sources.edges.tolist() == expected
            kept, new = kept + np.sum(sources.edges >= 0), new + np.sum(sources.edges < 0)
        state.remember(graph, Memory(graph.nodes, graph.edges))
        fix_surest(state, graph, rng.normal(size=len(edges)))
        before = ends, edges
    assert kept > new > 0


@pytest.mark.parametrize("distribution", PROBLEMS)
def test_both_engines_give_the_same_scores_at_every_step_and_those_depend_on_the_past(distribution):
    model = Model(tiny(distribution=distribution, hidden_dim=20))
    numba, tensorflow = (model.engine(24, name=name).backend for name in ("numba", "tensorflow"))
    ours, theirs, other = (first_state(distribution, seed=seed) for seed in (0, 0, 1))
    for step in range(4):
        ((graph, logits),) = numba.score([ours])
        (other_graph, other_logits), (_, defined) = tensorflow.score([other, theirs])
        assert logits == pytest.approx(defined, abs=1e-4)
        assert np.allclose(logits, numba.logits([graph])[0], atol=0.01) == (step == 0)
        fix_surest(other, other_graph, other_logits)
        for state in ours, theirs:
            fix_surest(state, graph, logits)


@pytest.mark.parametrize("engine", ["numba", "tensorflow"])
def test_the_memory_outlasts_each_look_at_the_clock(engine):
    backend = Model(tiny()).engine(100, name=engine).backend
    size = 4000 if engine == "numba" else 40  # enough for the Numba kernel to pause
    stepped, whole = first_state("uniform", size), first_state("uniform", size)
    while stepped.edges_left:
        fix_surest(stepped, *backend.score([stepped])[0])
    looks = []
    backend.complete([whole], RULE, np.random.default_rng(0), Deadline(1e6), looks.append)
    assert len(looks) > 1 and np.array_equal(whole.tour(), stepped.tour())


def test_the_gradient_runs_back_through_the_memory_as_finite_differences_say():
    weights = to_arrays(Model(tiny()).network)
    gradient = NumbaGradient({name: array.shape for name, array in weights.items()})
    vector = np.concatenate([array.ravel() for array in weights.values()])
    gradient.load(vector)
    states = {k: first_state("uniform", 12 + 9 * k, k) for k in range(3)}
    steps, recording = Steps((16, 32)), Recording(gradient)
    for step in range(3):
        inputs = {k: state.recall(state.observe()) for k, state in states.items()}
        graphs = [given.graph for given in inputs.values()]
        whole = steps.add(inputs, {k: given.graph.edges[:, 0] for k, given in inputs.items()})
        outputs = separated(recording.step(whole), graphs)
        for state, graph, output in zip(states.values(), graphs, outputs, strict=True):
            state.remember(graph, output.memory)
            fix_surest(state, graph, output.logits)
        del states[step]  # so that the others' rows move
    slopes = np.zeros_like(recording.logits())
    slopes[-len(whole.graph.edges) :] = 1  # the loss is of the last step alone
    found = gradient(recording, slopes)

    def loss_at(vector):
        gradient.load(vector.astype(np.float32))
        again = Recording(gradient)
        for given in steps.inputs:
            again.step(given)
        return again.logits().astype(float) @ slopes

    for direction in found, found * np.random.default_rng(0).uniform(0, 2, len(found)):
        nudge = 1e-3 * direction / np.linalg.norm(direction)
        rise = (loss_at(vector + nudge) - loss_at(vector - nudge)) / 2
        assert rise == pytest.approx(found @ nudge, rel=0.003)


@pytest.mark.parametrize("distribution", PROBLEMS)
def test_a_resumed_pool_remembers_what_it_remembered(distribution):
    settings = {"distribution": distribution, "min_data_length": 20, "max_data_length": 24}
    settings |= {"unroll": 2, "valid_num": 2, "batch_size": 4, "max_step": 9}
    train(**settings, checkpoint_steps=5)
    unbroken = as_if_it_had_died()
    assert read_checkpoint(checkpoints()[-1]).arrays["pool/last/node_states"].any()
    train(**settings)
    assert np.array_equal(last_weights(), unbroken)


def test_a_label_is_made_once_and_used_several_times_also_across_a_break(monkeypatch):
    monkeypatch.setattr(loss, "BLOCK", 64)
    labelled = []

    def counting(points):
        labelled.append(points.tobytes())
        return label(points)

    monkeypatch.setattr(pool, "label_function", lambda problem: counting)
    run = train(max_step=40, model_dir="whole")
    draws = int(read_checkpoint(checkpoints("whole")[-1]).arrays["pool/started"])
    assert len(set(labelled)) == len(labelled) == draws - 5 * 64 > 64  # it is in the second block
    train([StopsAt(13)], max_step=run.step)
    train(max_step=run.step)
    assert np.array_equal(last_weights(), last_weights("whole"))


def test_nomemory_is_the_network_that_forgets_and_a_stored_run_without_the_setting_has_none(cli):
    run = train(memory=False, max_step=2)
    assert not any("carry" in name for name in to_arrays(run.model.network))
    assert Config().memory and not pointer_tsp.load("run").config.memory
    released = ROOT / "tests" / "stored" / "released" / "multifragment"
    assert not pointer_tsp.load(released).config.memory
    status, _, err = cli(f"--load_path={released}", "--memory")
    assert status == 2 and "--memory=False" in err


class Shifted(MultiFragment):
    def __call__(self, graph):
        return super().__call__(graph) + 1


class OwnLoop(MultiFragment):
    def __call__(self, graph):
        nodes, edges = self.embed(graph)
        for layer in self.layers:
            nodes, edges = layer(nodes, edges, graph)
        return self.logits(nodes, edges, graph)


class Traced(MultiFragment):
    @tf.function(autograph=False)
    def __call__(self, graph):
        return super().__call__(graph)


@pytest.mark.parametrize(
    ("kind", "remembers"), [(Shifted, True), (OwnLoop, False), (Traced, False)]
)
def test_a_subclass_that_deals_in_logits_has_memory_or_is_told_that_it_has_none(
    kind, remembers, registries, caplog
):
    register_model("mine", kind)
    model = train(model="mine", max_step=2, unroll=2).model
    backend, state = model.engine(24).backend, first_state("uniform")
    fix_surest(state, *backend.score([state])[0])
    ((graph, logits),) = backend.score([state])
    assert np.allclose(logits, backend.logits([graph])[0], atol=1e-4) != remembers
    assert (f"{kind.__name__} has no memory" in caplog.text) != remembers


def test_a_saved_model_remembers_and_merges_repeats_as_decoding_does(cli):
    train(max_step=3)
    assert cli("export", "--output=saved", "--load_path=run")[0] == 0
    serve = tf.saved_model.load("saved").signatures["serving_default"]
    points = cities(6, 30).astype(np.float32)
    points[1, 10:] = points[1, np.arange(20) % 7]
    points[2], points[3] = points[2, 0], points[3, np.arange(30) % 2]
    tours = pointer_tsp.load("run").decode(points).tours
    assert np.array_equal(serve(points=points)["tours"], tours)


@pytest.mark.parametrize(
    ("settings", "least", "most"),
    [({}, 0.25, 0.6), ({"min_train_share": 0, "max_train_share": 0.1}, 0, 0.1)],
)
def test_examples_take_steps_of_the_shares_that_were_asked_for(settings, least, most):
    trainer = Trainer(tiny(model="multifragment", max_step=0, **settings))
    trainer.train()
    objective = trainer.objective
    shares = [example.share for _ in range(10) for example in objective.more_examples()]
    assert least <= min(shares) < (least + most) / 2 < max(shares) <= most


def test_a_least_share_above_the_most_is_refused():
    with pytest.raises(InputError, match=r"0\.7 is above --max_train_share=0\.6"):
        train(min_train_share=0.7)


def test_a_teacher_pulls_the_network_towards_its_own_probabilities():
    teacher = train(max_step=0, model_dir="teacher", memory=False)
    points = cities(16, 9)
    plain, taught = (
        train(max_step=40, model_dir=f"run{k}", teacher=name).model.heatmap(points)
        for k, name in enumerate(["", "teacher"])
    )
    wanted = teacher.model.heatmap(points)
    assert np.abs(taught - wanted).mean() < 0.8 * np.abs(plain - wanted).mean()
    with pytest.raises(InputError, match="cannot teach matrix"):
        train(distribution="roads", teacher="teacher", model_dir="other")
