import csv
import json
import re
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from scipy.stats import sem, ttest_rel

from pointer_tsp.classical.construction.baselines import nearest_neighbour
from pointer_tsp.classical.labels import label
from pointer_tsp.config import Config
from pointer_tsp.evaluation import test_set
from pointer_tsp.evaluation.result import Evaluation, Score
from tests.support import cities, length, optimum


def result(out):
    return float(re.fullmatch(r"test result (\S+) [\d.]+", out.splitlines()[0])[1])


def gap(out):
    return float(re.search(r"network: .* (-?[\d.]+)%", out)[1])


def test_the_default_set_is_made_and_one_in_the_current_folder_comes_first():
    (group,) = test_set.load(Config())
    assert np.array_equal(group.points, np.random.RandomState(1234).uniform(size=(10000, 20, 2)))
    np.save("test.data.npy", cities(3, 5))
    assert test_set.load(Config())[0].points.shape == (3, 5, 2)


def test_every_row_is_decoded_and_the_figures_can_be_recomputed(cli):
    points = (cities(37, 7) * 1000).astype(np.int32)
    np.save("test.data.npy", points)
    status, out, _ = cli("--tours_out=tours.npy", "--worst=2", "--plot=worst.png")
    tours = np.load("tours.npy")
    assert status == 0
    assert tours.shape == (37, 7)
    assert (tours[:, 0] == 0).all()
    lengths = np.array([length(p, tour) for p, tour in zip(points, tours, strict=True)])
    gaps = 100 * (lengths / [optimum(row) for row in points] - 1)
    assert result(out) == pytest.approx(lengths.mean(), rel=1e-8)
    assert gap(out) == pytest.approx(gaps.mean(), abs=1e-3)
    assert f"gap {gaps.max():.3f}%".replace("-", "") in out.split("worst: ")[1].replace("-", "")
    assert "nearest neighbour" in out
    assert "farthest insertion" in out
    assert iio.imread("worst.png").std() > 10


def test_references_follow_the_content_and_not_the_name(cli):
    for seed in (1, 2):
        points = cities(1, 7, seed)[0]
        np.save("mine.npy", points)
        out = cli("--test_data=mine.npy", "--exact" if seed == 2 else "--noexact")[1]
        reference = float(re.search(r"reference +([\d.]+)\n", out)[1])
        assert reference == pytest.approx(optimum(points), rel=1e-6)
    assert "proven optimal" in out


def write_text_set(rows, tours):
    lines = [
        " ".join(map(str, [*row.ravel(), "output", *np.add([*tour, tour[0]], 1), "\n"]))
        for row, tour in zip(rows, tours, strict=True)
    ]
    Path("set.txt").write_text("".join(lines))


def test_mixed_sizes_with_poor_labels_give_a_negative_gap(cli):
    rows = [cities(1, size, size)[0] for size in (30, 5, 30, 2)]
    write_text_set(rows, [nearest_neighbour(row) for row in rows])
    out = cli("--test_data=set.txt", "--tours_out=tours.npy")[1]
    lengths = [length(row, t[t >= 0]) for row, t in zip(rows, np.load("tours.npy"), strict=True)]
    assert result(out) == pytest.approx(np.mean(lengths))
    assert gap(out) < 0
    assert "the file's own tours" in out


@pytest.mark.parametrize("order", [range(7), [3, 0, 5, 1, 6, 2, 4]])
def test_placeholder_tours_are_no_references(cli, order):
    write_text_set(points := cities(12, 7), [order] * 12)
    _, out, err = cli("--test_data=set.txt", "--json")
    assert "far from optimal" in err
    assert json.loads(out)["reference"]["length"] == pytest.approx(np.mean([*map(optimum, points)]))


def test_cities_that_are_listed_in_the_order_of_a_good_tour_keep_it(cli):
    write_text_set([row[label(row)] for row in cities(12, 7)], [range(7)] * 12)
    _, out, err = cli("--test_data=set.txt")
    assert "the file's own tours" in out and "warning" not in err


def test_json_has_the_figures_and_a_tsplib_folder_is_summed_up_by_size(cli):
    points = [np.round(1000 * cities(1, size, size)[0]) for size in (20, 100, 101)]
    for cities_of_file in points:
        tsplib(f"f{len(cities_of_file):03}", cities_of_file)
    Path("set/optima.csv").write_text("name,optimum\nf020,3000\nf100,7000\nf101,7500\n")
    found = json.loads(cli("--test_data=set", "--json", "--tours_out=t.npy")[1])
    tours = [tour[tour >= 0] for tour in np.load("t.npy")]
    lengths = [
        np.floor(np.hypot(*(p[t] - p[np.roll(t, 1)]).T) + 0.5).sum()
        for p, t in zip(points, tours, strict=True)
    ]
    gaps = 100 * (np.array(lengths) / [3000, 7000, 7500] - 1)
    assert [found[k] for k in ("length", "gap", "gap_se")] == pytest.approx(
        [np.mean(lengths), gaps.mean(), sem(gaps)]
    )
    assert [(x["cities"], x["instances"], x["gap"]) for x in found["by_size"]] == [
        ("1 to 100", 2, pytest.approx(gaps[:2].mean())),
        ("101 to 200", 1, pytest.approx(gaps[2])),
    ]
    assert re.search(rf"101 to 200 +1 +{gaps[2]:.3f}%", cli("--test_data=set")[1])


def test_the_other_model_of_a_pair_decodes_at_the_same_share(cli):
    np.save("test.data.npy", cities(8, 80))
    found = json.loads(
        cli("--compare_with=shipped", "--fix_share=0.9", "--json", "--noreferences")[1]
    )
    assert found["compare_with"]["difference"] == 0 and found["gap"] is None


def test_polishing_is_named_and_references_can_be_skipped(cli):
    points = cities(2, 8)
    np.save("test.data.npy", points)
    out = cli("--polish", "--noreferences")[1]
    assert result(out) == pytest.approx(np.mean([optimum(row) for row in points]))
    assert "classical: Lin-Kernighan" in out
    assert not Path("data").exists()


def tsplib(name, points, metric="EUC_2D"):
    head = f"NAME: {name}\nTYPE: TSP\nDIMENSION: {len(points)}\nEDGE_WEIGHT_TYPE: {metric}\n"
    rows = "".join(f"{k} {x} {y}\n" for k, (x, y) in enumerate(points, 1))
    Path("set").mkdir(exist_ok=True)
    Path(f"set/{name}.tsp").write_text(f"{head}NODE_COORD_SECTION\n{rows}EOF\n")


def test_a_tsplib_folder_is_measured_in_each_files_metric_against_what_lies_beside_it(cli):
    square = [(0, 0), (10.2, 0), (10.2, 10.2), (0, 10.2)]  # sides of 10 rounded, or 11 rounded up
    tsplib("=up", square, "CEIL_2D")
    tsplib("near", [*square, (5, 0)])
    tsplib("toured", square)
    Path("set/optima.csv").write_text("\ufeffName, Optimum\r\n=up, 40\r\n", "utf-8")
    Path("set/toured.opt.tour").write_text("TYPE: TOUR\nTOUR_SECTION\n1\n3\n2\n4\n-1\n")
    Path("set/matrix.tsp").write_text(
        "TYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
        "EDGE_WEIGHT_SECTION\n1 2 3\n"
    )
    status, out, err = cli("--test_data=set", "--results_out=rows.csv", "--model=stepwise")
    assert status == 0
    assert "matrix.tsp is left out" in err
    assert "engine tensorflow" in err
    assert all(source in out for source in ("optima.csv", ".opt.tour", "Lin-Kernighan"))
    heading, *rows = csv.reader(Path("rows.csv").read_text().splitlines())
    assert heading == ["name", "cities", "length", "reference", "gap", "seconds"]
    assert [[row[0], *map(float, row[1:4])] for row in rows] == [
        ["'=up", 4, 44, 40],
        ["near", 5, 40, 40],
        ["toured", 4, 40, 48],  # two sides and two diagonals of 14
    ]
    assert float(rows[0][4]) == 10


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--test_data=.", "no .tsp file"),
        ("--test_data=set --results_out=set/optima.csv", "never replaces"),
        ("--test_data=set/one.tsp", "optima.csv: wanted the columns"),
        ("--results_out=rows.txt", ".csv"),
        ("--compare_with=absent", "--compare_with: absent does not exist"),
        ("--model=stepwise --engine=numba", "--engine=numba cannot run"),
    ],
)
def test_what_cannot_be_evaluated_is_refused_before_any_work(cli, arguments, cause):
    tsplib("one", cities(1, 5)[0])
    Path("set/optima.csv").write_text("name,optimum\none,short\n")
    status, out, err = cli(*arguments.split())
    assert (status, out) == (2, "")
    assert cause in err


def test_the_paired_interval_is_that_of_a_paired_t_test():
    ours, theirs = 100 + np.random.default_rng(0).random((2, 12))
    reference = Score("best", np.full(12, 100.0))
    tours = np.zeros((12, 1))
    result = Evaluation(Score("a", ours), tours, np.ones(12), reference, [], Score("b", theirs))
    mean, half = result.difference()
    assert (mean - half, mean + half) == pytest.approx(
        ttest_rel(ours, theirs).confidence_interval()
    )
