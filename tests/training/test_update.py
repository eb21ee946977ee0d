import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.eager import context

from pointer_tsp.trainer import Trainer
from tests.support import tiny


def operations_of(work):
    """Those of the graphs that `work` runs on weights, as optimised, loops included."""
    context.enable_run_metadata()
    try:
        work()
        graphs = context.export_run_metadata().function_graphs
    finally:
        context.disable_run_metadata()
    for graph in (both.post_optimization_graph for both in graphs):
        if all(op.op != "ReadVariableOp" for op in graph.node):
            continue  # eager operations are recorded too, even those of earlier tests
        library = {function.signature.name: function for function in graph.library.function}
        waiting = list(graph.node)
        while waiting:
            yield (op := waiting.pop())
            for name in {value.func.name for value in op.attr.values()} & library.keys():
                waiting += library.pop(name).node_def


@pytest.mark.optimised
@pytest.mark.parametrize(
    "settings",
    [
        {"model": "cascade"},
        {"objective": "actor_critic", "model": "stepwise"},
        {"model": "lstm", "num_layers": 2, "num_glimpse": 2},
    ],
    ids=lambda settings: str(next(iter(settings.values()))),
)
def test_gradients_are_summed_in_pairs_and_equal_the_tapes(settings):
    """A longer sum rounds differently in only some runs, too seldom to test directly."""
    trainer = Trainer(tiny(max_step=0, valid_num=1, **settings))
    trainer.train()
    update, batch = trainer.update, trainer.objective.batch(0)
    operations = operations_of(lambda: update.run(update.share.of(batch), 0.0))
    sums = [op for op in operations if op.op.endswith("AddN")]
    assert {op.attr["N"].i for op in sums} == {2}

    eager, _ = update.backward(tf.nest.map_structure(tf.constant, batch))
    assert np.allclose(update.compiled(batch)[0], eager, atol=1e-5)
