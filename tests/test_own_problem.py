"""A problem from a user's own file gets training, every decoder, evaluation and `compare`."""

import json
import runpy
from itertools import permutations

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from pointer_tsp import (
    Config,
    InputError,
    Labeller,
    Model,
    MultiFragment,
    Problem,
    RunError,
    State,
    register_model,
    register_problem,
)
from pointer_tsp.support.deadline import Deadline
from tests.support import ROOT, as_if_it_had_died, last_weights, path_length, tiny_flags, train

pytestmark = pytest.mark.usefixtures("registries")
EXAMPLE = ROOT / "examples" / "orienteering.py"


def prize(points, tour):
    cities = [city for city in tour if city]
    assert len(set(cities)) == len(cities)
    assert path_length(points[:, :2], [0, *cities, 0]) <= points[0, 2] + 1e-9
    return sum(points[cities, 2])


def test_the_example_is_short_and_learns_to_beat_its_baseline(cli):
    assert len(EXAMPLE.read_text().splitlines()) <= 150
    problem = runpy.run_path(EXAMPLE)["Orienteering"]()
    flags = tiny_flags(model="orienteering", min_data_length=20, max_data_length=20, test_num=64)
    status, out, err = cli(*flags, "--max_step=200", "--json", "--tours_out=tours.npy")
    assert status == 0, err
    result, tours = json.loads(out), np.load("tours.npy")
    prizes = list(map(prize, problem.test_set(), tours))
    assert result["length"] == pytest.approx(-np.mean(prizes)) and result["gap"] is None
    assert result["length"] < result["baselines"][0]["length"] < 0
    assert tours.shape[1] < 40  # of 50 cities
    model = Model.load("run")  # a policy's logits must not drift up to where edges count as certain
    steps = [step for x in problem.test_set()[:4] for step in model.engine(50).steps(x)]
    assert np.median([step.probabilities.max() for step in steps]) < 0.8
    assert np.mean([len(step.fixed) for step in steps]) < 1.05
    tags = EventAccumulator("run/validation").Reload().Tags()["tensors"]
    assert {"length", "infeasible"} <= set(tags)


def test_the_example_resumes_and_takes_every_decoder_and_compare(cli):
    problem = runpy.run_path(EXAMPLE)["Orienteering"]()
    settings = {"model": "orienteering", "objective": "self_improve", "max_step": 5, "unroll": 2}
    train(**settings, checkpoint_steps=3)
    unbroken = as_if_it_had_died()
    model = train(**settings).model
    assert np.array_equal(last_weights(), unbroken)

    instances = [problem.draw(np.random.default_rng(size), size) for size in (3, 8, 30)]
    instances[0][0, 2] = 0  # nothing is in reach
    greedy = model.decode(instances).lengths
    for decoder in (
        {"decode": "sample", "width": 4},
        {"decode": "beam", "width": 4},
        {"decode": "reconstruct", "time_limit": 0.05},
        {"engine": "tensorflow"},
    ):
        tours, costs = model.decode(instances, **decoder)
        assert -costs == pytest.approx(list(map(prize, instances, tours))) and costs[0] == 0
    assert costs == pytest.approx(greedy)

    train(**settings, random_seed=5, model_dir="other")
    status, out, err = cli("compare", "run", "other", "--test_num=4", "--json")
    assert status == 0, err
    (group,) = json.loads(out)["groups"]
    assert group["seeds"] == [123, 5] and group["length"] < 0


class Latency(Problem):
    """The sum of all arrival times, which is no sum over edges."""

    name = "latency"
    columns = ("x", "y")
    directed = True
    visits_each_once = True
    test_size = 7

    def draw(self, rng, size):
        return rng.random((size, 2))

    def cost(self, points, tour):
        return np.linalg.norm(np.diff(points[tour], axis=0), axis=1).cumsum().sum()


class Onwards(State):
    def __init__(self, points):
        super().__init__(points)
        self.path = [0]

    def add(self, a, b):
        if a != self.path[-1] or b in self.path:
            return False
        self.path.append(b)
        self.finished = len(self.path) == len(self.points)
        return True

    def observe(self):
        others = np.setdiff1d(np.arange(len(self.points)), self.path)
        lengths = np.linalg.norm(self.points[others] - self.points[self.path[-1]], axis=1)
        edges = [(self.path[-1], city) for city in others]
        return self.graph(edges, {"left": len(others) / 4}, {"length": 4 * lengths})

    def tour(self):
        return self.path


def latency(points, tour):
    assert sorted(tour) == list(range(len(points)))
    return sum(path_length(points, tour[: k + 1]) for k in range(len(tour)))


def every_order(points, effort=1):
    tours = ([0, *rest] for rest in permutations(range(1, len(points))))
    return min(tours, key=lambda tour: latency(points, tour))


class LabelledLatency(Latency):
    labeller = Labeller(every_order, method="every order")
    test_size = 6


def test_reconstruction_judges_by_the_problems_own_cost():
    register_problem(Latency(), Onwards, num_layers=1, hidden_dim=16)
    engine = Model(Config(model="latency")).engine(6)
    for points in np.random.default_rng(0).random((4, 6, 2)):
        reconstruction = engine.reconstruction(np.random.default_rng(0))
        reconstruction.add(points, np.arange(6))
        costs = [latency(points, np.arange(6))]
        for _ in range(40):
            reconstruction.round(np.zeros(8, int), reconstruction.rng, Deadline())
            costs.append(latency(points, reconstruction.tours()[0]))
        assert costs == sorted(costs, reverse=True)
        assert costs[-1] < 1.1 * latency(points, every_order(points))


def test_with_a_labeller_it_imitates_and_has_gaps_also_in_a_variant_and_from_a_file(cli):
    settings = register_problem(LabelledLatency(), Onwards, num_layers=2)
    register_model("variant", type("Variant", (MultiFragment,), {}), settings)
    assert Config(model="variant").spec.problem.name == "latency"
    assert Config(model="variant").num_layers == 2

    flags = "--distribution=latency", "--min_data_length=4", "--max_data_length=6", "--test_num=20"
    assert cli("generate", *flags, "--labels", "--output=set.npz")[0] == 0
    flags = tiny_flags(model="latency", min_data_length=5, max_data_length=5, test_num=None)
    status, out, err = cli(*flags, "--max_step=60", "--test_data=set.npz", "--json")
    assert status == 0, err
    assert 0 <= json.loads(out)["gap"] < 8  # a random order is at about 50
    status, _, err = cli(*flags, "--states=own", "--model_dir=own")
    assert status == 2 and "best_completion" in err


def test_without_a_labeller_what_needs_labels_is_refused(cli):
    register_problem(Latency(), Onwards)
    assert Config(model="latency").objective == "self_improve"
    for flags in (
        tiny_flags(model="latency", objective="imitation"),
        [*tiny_flags(model="latency"), "--worst=2"],
        ["generate", "--distribution=latency", "--labels", "--output=a.npz", "--test_num=2"],
    ):
        status, _, err = cli(*flags)
        assert status == 2 and "no labeller" in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (([(0, 99)], {}, {}), "nodes from 0 to 11"),
        (([], {}, {}), "at least one edge"),
        (([(0.0, 1.0)], {}, {}), "whole numbers"),
        (([(0, 1)], {"size": np.ones(2)}, {}), r"size has shape \(2,\); wanted \(12,\)"),
        (([(0, 1)], {}, {"length": np.nan}), "length is not finite"),
        (([(0, 1)], {"a": 1}, {"a": 1}), "a name of its own"),
    ],
)
def test_a_wrong_graph_is_refused_before_compiled_code_sees_it(graph, message):
    wrong = type("Wrong", (Onwards,), {"observe": lambda self: self.graph(*graph)})
    with pytest.raises(InputError, match=message):
        register_problem(Latency(), wrong)


def test_a_state_that_takes_no_edge_is_an_error_and_no_endless_loop():
    register_problem(Latency(), type("Stubborn", (Onwards,), {"add": lambda self, a, b: False}))
    with pytest.raises(RunError, match="Stubborn took none"):
        Model(Config(model="latency")).decode(np.random.default_rng(0).random((1, 5, 2)))


@pytest.mark.parametrize("name", ["cvrp", "attention", "uniform"])
def test_a_built_in_name_is_not_taken(name):
    with pytest.raises(InputError, match="another name"):
        register_problem(type("Mine", (Latency,), {"name": name})(), Onwards)


def test_a_misspelt_default_is_refused():
    register_problem(Latency(), Onwards, num_layer=2)
    with pytest.raises(InputError, match="num_layers"):
        Config(model="latency")
