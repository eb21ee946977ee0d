from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pointer_tsp
from pointer_tsp.formats.sets import read_set
from pointer_tsp.methods.multifragment import pool
from pointer_tsp.problem.groups import Row
from pointer_tsp.problem.partial_tour import cut
from pointer_tsp.problem.tours import as_cities, as_nodes
from pointer_tsp.problems.matrix.generators import matnet, roads
from pointer_tsp.problems.matrix.labeller import label
from pointer_tsp.problems.matrix.reconstruction import MatrixReconstruction
from pointer_tsp.problems.matrix.state import MatrixState
from tests.support import as_if_it_had_died, cost_of, last_weights, tiny_flags, train

SMALL = {"hidden_dim": 16, "num_layers": 2, "distribution": "roads"}


@pytest.fixture(scope="module")
def model():
    return pointer_tsp.load(model="matrix")


def matrices(count, size, make=roads):
    rng = np.random.default_rng(0)
    return np.stack([make(rng, size) for _ in range(count)])


@given(st.integers(3, 12), st.integers(0, 99), st.sampled_from([1, 2, 1000]))
def test_every_candidate_leads_from_a_leaving_end_to_another_fragment(size, seed, values):
    graph = MatrixState.of(
        np.random.default_rng(seed).integers(values, size=(size, size))
    ).observe()
    leaving, arriving = graph.ends.T
    assert (
        (leaving % 2 == 1).all() and (arriving % 2 == 0).all() and (leaving != arriving + 1).all()
    )
    assert len(np.unique(graph.ends)) == 2 * size
    assert all(np.isfinite(features).all() for features in graph)


def test_after_a_wrong_step_the_label_is_the_best_tour_with_the_fixed_edges():
    rng = np.random.default_rng(0)
    for costs in matrices(8, 7):
        _, (example,) = pool.new_examples(MatrixState, Row(costs), (0.1, 0.45), rng)
        example.advance(rng.normal(-5, 1, len(example.graph.ends)), own_states=True)
        among = example.state.costs
        best = min(cost_of(among, order) for order in permutations(range(len(among))))
        numbers = {node: k for k, node in enumerate(example.state.ends)}
        order = as_cities(np.array([numbers[node] for node in example.tour]))
        assert cost_of(among, order) == pytest.approx(best)


@pytest.mark.parametrize("make", [roads, matnet])
@pytest.mark.parametrize(
    "settings",
    [
        {"decode": "beam", "width": 4},
        {"decode": "sample", "width": 4},
        {"augment": 4},
        {"decode": "reconstruct", "time_limit": 0.05},
        {"engine": "tensorflow"},
        {"decode": "reconstruct", "time_limit": 0.05, "engine": "tensorflow"},
    ],
)
def test_decoders_give_short_tours_in_the_right_direction(model, make, settings):
    costs = matrices(4, 30, make)
    tours, lengths = model.decode(costs, **settings)
    assert lengths == pytest.approx(list(map(cost_of, costs, tours)))
    if settings.get("decode") != "sample":  # which never sees the greedy tour
        assert (lengths <= model.decode(1000 * costs).lengths / 1000 + 1e-9).all()
    assert lengths.sum() < 1.05 * sum(cost_of(c, label(c)) for c in costs)


def test_reconstruction_begins_an_area_with_an_edge_that_the_tour_lacks(model):
    rng = np.random.default_rng(0)
    reconstruction = MatrixReconstruction(model.engine(12).backend, MatrixState, rng)
    for costs in matrices(20, 12):
        tour = label(costs)  # which the network would mostly build again
        left = cut(as_nodes(tour), 2 * np.sort(rng.choice(12, 8, replace=False)) + 1)
        state, nodes = MatrixState.areas(costs).state(*left, rng)
        reconstruction.begin([state], rng)
        cities = nodes // 2
        joined = {
            (cities[a], cities[b])
            for a, links in enumerate(state.partial.links)
            for b in links
            if b >= 0 and nodes[a] % 2 and a // 2 != b // 2
        }
        assert len(joined - set(zip(tour, np.roll(tour, -1), strict=True))) >= 1


def test_on_a_one_way_ring_every_answer_goes_round_it(model):
    costs = (np.arange(9) - np.arange(9)[:, None]) % 9.0
    assert model.decode(costs[None]).tours.tolist() == [list(range(9))]
    assert model.heatmap(costs).argmax(1).tolist() == [*range(1, 9), 0]
    assert model(costs[None], np.array([[0, 1, 2]])).argmax() == 3


def test_solve_uses_it_on_a_matrix_and_keeps_the_ends_of_a_path():
    (costs,) = matrices(1, 8)
    found = pointer_tsp.solve(costs, start=2, end=5, polish=False, time_limit=0.3)
    assert found.method == "network: greedy + network: reconstruction"
    assert (found.tour[0], found.tour[-1]) == (2, 5)
    paths = ([2, *middle, 5] for middle in permutations([0, 1, 3, 4, 6, 7]))
    assert found.length == pytest.approx(min(cost_of(costs, path, False) for path in paths))
    assert "coordinates" in pointer_tsp.solve(costs, model="cascade").notes[0]


def test_a_set_of_matrices_is_generated_trained_on_evaluated_and_drawn(cli):
    sizes = "--min_data_length=6", "--max_data_length=9", "--distribution=matrices"
    assert cli("generate", "--output=m.npz", "--test_num=40", "--labels", *sizes)[0] == 0
    for group in read_set("m.npz"):
        assert group.points.shape[1:] == (group.tours.shape[1],) * 2
    flags = [flag for flag in tiny_flags() if "data_length" not in flag]
    status, out, _ = cli(*flags, "--train_data=m.npz", "--test_data=m.npz", "--max_step=3")
    assert status == 0 and "patched assignment" in out and Path("run", "3.png").exists()

    np.save("m.npy", costs := matrices(3, 12))
    status, out, _ = cli("--test_data=m.npy", "--tours_out=t.npy", "--worst=2", "--plot=w.png")
    assert float(out.split()[2]) == pytest.approx(np.mean([*map(cost_of, costs, np.load("t.npy"))]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--test_data=m.npy --model=cascade", "needs --model=matrix"),
        ("--test_data=p.npy --model=matrix", "has points"),
        ("--test_data=negative.npy", "from city 0 to 1"),
        ("--is_train --model=stepwise --distribution=roads --test_data=p.npy", "matrices"),
        ("export --model=matrix --output=saved", "no SavedModel"),
        ("generate --distribution=roads --output=m.txt", ".npy or .npz"),
    ],
)
def test_the_wrong_kind_is_refused(cli, arguments, cause):
    np.save("m.npy", matrices(1, 5))
    np.save("negative.npy", -matrices(1, 5))
    np.save("p.npy", np.ones((1, 5, 2)))
    status, _, error = cli(*arguments.split())
    assert status == 2 and cause in error


def test_it_learns_and_resumes_exactly():
    whole = train(**SMALL, max_step=50, checkpoint_steps=45, valid_num=64)
    assert whole.report.metrics["gap"] < 8  # nearest neighbour is at about 14
    unbroken = as_if_it_had_died()
    train(**SMALL, max_step=50, valid_num=64)
    assert np.array_equal(last_weights(), unbroken)
