"""Plans that rounding, scaling or their size could spoil. Each has too many stops to try all."""

import signal
import subprocess
import threading

import numpy as np
import pytest

from pointer_tsp import InputError, RunError, solve
from pointer_tsp.solver.search import one_vehicle, plan_stages, pyvrp_process

COUNT = 10


def on_a_line(**columns):
    """A depot at 0, and a stop at each whole kilometre. Each column is a function of that."""
    stops = [
        {"name": f"s{k}", "x": k, "y": 0} | {key: value(k) for key, value in columns.items()}
        for k in range(1, COUNT + 1)
    ]
    return [{"name": "Depot", "x": 0, "y": 0}, *stops]


def scattered(size, **columns):
    points = np.random.default_rng(0).uniform(0, 100, (size, 2))
    stops = [{"name": f"s{k}", "x": x, "y": y} | columns for k, (x, y) in enumerate(points)]
    return [{"name": "Depot", "x": 50, "y": 50}, *stops]


@pytest.mark.parametrize("vehicles", [1, 2])
def test_arrivals_that_just_meet_their_limits_are_kept(vehicles):
    stops = on_a_line(close_min=lambda k: k * 60 / 45)
    assert solve(stops, speed=45, vehicles=vehicles, work_limit=1).length == 2 * COUNT


@pytest.mark.parametrize(("capacity", "vehicles"), [(COUNT / 3, 1), (COUNT / 3 - 1e-9, 2)])
def test_a_load_that_just_fits_is_kept_and_one_a_hair_over_is_not(capacity, vehicles):
    plan = solve(on_a_line(demand=lambda _: 1 / 3), capacity=capacity, vehicles=2, work_limit=1)
    assert (len(plan.routes), plan.length) == (vehicles, 2 * COUNT + 2 * (vehicles - 1))


def test_huge_prizes_are_won_in_their_order():
    stops = on_a_line(demand=lambda _: 3, prize=lambda k: 2e12 if k == 7 else 1e12)
    plan = solve(stops, capacity=10, work_limit=1)
    assert (plan.length, len(plan.skipped), "s7" in plan.tour) == (14, COUNT - 3, True)


def test_an_optional_pair_that_cannot_be_served_is_skipped():
    stops = on_a_line()
    stops[1] |= {"open": 50, "close": 60}
    stops[2] |= {"open": 0, "close": 30, "after": "s1", "prize": 99}
    plan = solve(stops, work_limit=1)
    assert (plan.skipped, plan.cost) == (["s1", "s2"], 2 * COUNT + 99)


def test_a_plan_may_be_able_to_serve_nothing():
    plan = solve(on_a_line(prize=lambda _: 5, demand=lambda _: 9), capacity=8, work_limit=1)
    assert (plan.tour, plan.cost) == (["Depot"], 5 * COUNT)


def test_a_small_plan_is_not_called_optimal_if_some_vehicles_were_not_tried():
    fleet = [{"capacity": capacity} for capacity in range(1, 20)]
    stops = on_a_line(demand=lambda _: 5)[:4]
    hurried = solve(stops, fleet=fleet, time_limit=1e-9)
    assert (hurried.length, hurried.optimal) == (6 + 2, False)
    assert "time ran out" in hurried.notes[-1]
    assert solve(stops, fleet=fleet, time_limit=3600).length == 6


def test_stops_on_the_way_to_the_end_are_worth_any_prize():
    plan = solve([*on_a_line(prize=lambda _: 0.1), {"name": "End", "x": 20, "y": 0}], end="End")
    assert (plan.skipped, plan.length) == ([], 20)


@pytest.mark.parametrize("vehicles", [1, 2])
def test_a_huge_cost_for_no_road_does_not_set_the_scale(vehicles):
    """Each stop has roads to the next two only, and the longer one is the cheaper way round."""
    size = COUNT + 1
    costs = np.full((size, size), 1e12)
    for stop in range(size):
        costs[stop, [stop, (stop + 1) % size, (stop + 2) % size]] = 0, 3, 2
    rows = [
        {"name": f"s{k}"} | {f"s{j}": cost for j, cost in enumerate(costs[k])} | {"close": 1000}
        for k in range(size)
    ]
    assert solve(rows, vehicles=vehicles, work_limit=1).length == 2 * size


@pytest.mark.parametrize("count", [4, COUNT])
def test_an_open_route_ends_its_last_service_within_the_shift(count):
    stops = on_a_line(service=lambda _: 5)[: count + 1]
    stops[0] |= {"open": 0, "close": 6 * count - 1}
    plan = solve(stops, open=True, vehicles=2, work_limit=1)
    assert (plan.length, len(plan.routes)) == (count + 1, 2)


def test_open_routes_cannot_end_at_their_depot():
    with pytest.raises(InputError, match="--open: routes that --end at their depot"):
        solve(on_a_line(), vehicles=2, open=True, end="Depot")


def test_exact_is_for_the_plans_that_can_be_proven():
    assert solve(on_a_line()[:9], vehicles=2, exact=True).lower_bound == 16
    with pytest.raises(InputError, match="plans of up to 8 stops"):
        solve(on_a_line(), vehicles=2, exact=True)


@pytest.mark.parametrize(
    ("header", "length"),
    [
        ("TYPE: CVRP\nDISTANCE: 12\nSERVICE_TIME: 1", 1.5 + 18.25**0.5 + 4),
        ("TYPE: CVRP\nDISTANCE: 11\nSERVICE_TIME: 1\nSCALE: 100", 3 + 8),
        ("TYPE: TSP\nDISTANCE: 9\nSALESMEN: 2", 3 + 8),
    ],
)
def test_vrplib_limits_travel_plus_service_and_does_not_round_exact_2d(saved, header, length):
    text = f"{header}\nEDGE_WEIGHT_TYPE: EXACT_2D\nNODE_COORD_SECTION\n1 0 0\n2 1.5 0\n3 0 4\n"
    assert solve(saved(text)).length == pytest.approx(length)


LARGE = plan_stages.MANY_STOPS + 1
FLEET = {"vehicles": 50, "capacity": 10, "network": False}  # so that PyVRP begins at once


@pytest.fixture
def processes(monkeypatch):
    """Those that the search starts."""
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, *arguments, **settings):
            super().__init__(*arguments, **settings)
            if pyvrp_process.__name__ in self.args:
                started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return started


def test_a_large_plan_is_searched_in_a_process_and_repeats_under_a_work_limit(processes):
    first, again = (solve(scattered(LARGE, demand=1), work_limit=0.02, **FLEET) for _ in range(2))
    assert first.method == "classical: nearest stop next + classical: PyVRP"
    assert first.length < first.stages[0].length
    assert first.routes == again.routes
    assert [process.returncode for process in processes] == [0, 0]


def test_a_search_that_does_not_answer_is_ended_by_a_stop(processes):
    """A frozen process stands for a call into PyVRP that takes very long."""
    stop = threading.Event()

    def freeze(plan):
        if "PyVRP" in plan.method:
            processes[0].send_signal(signal.SIGSTOP)
            stop.set()

    plan = solve(
        scattered(LARGE, demand=1), time_limit=3600, stop=stop, on_progress=freeze, **FLEET
    )
    assert "Interrupted" in plan.notes[-1]
    assert processes[0].returncode == -signal.SIGKILL


def test_an_error_in_a_callback_ends_the_search_and_its_process(processes):
    def fail(plan):
        if "PyVRP" in plan.method:
            raise BrokenPipeError("of the caller")

    with pytest.raises(BrokenPipeError, match="of the caller"):
        solve(scattered(LARGE, demand=1), time_limit=3600, on_progress=fail, **FLEET)
    assert processes[0].returncode == -signal.SIGKILL


def test_a_lost_process_is_a_failed_run(processes):
    with pytest.raises(RunError, match="ended with status -9"):
        solve(scattered(LARGE, demand=1), on_progress=lambda _: processes[0].kill(), **FLEET)


def test_many_narrow_windows_of_one_vehicle_go_to_the_annealing():
    size = one_vehicle.MAX_LOOSE_STOPS + 1
    stops = [{"x": k, "y": 0, "open": max(0, k - 3), "close": k + 3} for k in range(1, size)]
    plan = solve([{"x": 0, "y": 0}, *stops], work_limit=0.01)
    assert (plan.method, plan.length) == (one_vehicle.METHOD, 2 * (size - 1))
