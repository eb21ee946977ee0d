"""Someone else's tours, lengths and heatmaps are measured by the code that measures ours."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.support import cities, cost_of, edge_set, length, optimum

POINTS = cities(4, 7)
TOURS = np.random.default_rng(0).permuted(np.tile(np.arange(7), (4, 1)), axis=1)
LENGTHS = np.array([*map(length, POINTS, TOURS)])


@pytest.fixture
def evaluate(cli):
    np.save("test.data.npy", POINTS)

    def run(*flags):
        status, out, err = cli("--json", *flags)
        assert status == 0, err
        return json.loads(out)

    return run


def write_tsp(path, points, ids):
    rows = "".join(f"{name} {x} {y}\n" for name, (x, y) in zip(ids, points, strict=True))
    heading = f"TYPE: TSP\nDIMENSION: {len(ids)}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f"{heading}{rows}EOF\n")


def test_tours_count_alike_however_they_are_saved(evaluate):
    np.save("plain.npy", TOURS)
    np.save("closed.npy", np.c_[TOURS, TOURS[:, 0]] + 1.0)
    np.save("top_k.npy", np.stack([TOURS, -np.ones_like(TOURS)], axis=1))
    Path("lines.csv").write_text("\ufeff" + "\r\n".join(", ".join(map(str, x)) for x in TOURS))
    gap = np.mean(100 * (LENGTHS / [*map(optimum, POINTS)] - 1))
    for name in "plain.npy", "closed.npy", "top_k.npy", "lines.csv":
        found = evaluate(f"--tours_in={name}")
        assert (found["length"], found["gap"]) == pytest.approx((LENGTHS.mean(), gap))
        assert found["seconds"] is None and name in found["method"]
    first = evaluate("--tours_in=plain.npy", "--test_num=2")
    assert first["length"] == pytest.approx(LENGTHS[:2].mean())
    polished = evaluate("--tours_in=plain.npy", "--polish")
    assert polished["gap"] == pytest.approx(0, abs=1e-9) and "classical" in polished["method"]


def test_our_own_tours_of_mixed_sizes_come_back_as_equals(cli):
    sizes = "--min_data_length=5", "--max_data_length=9"
    assert cli("generate", "--output=set.npz", *sizes, "--test_num=6", "--labels")[0] == 0
    assert cli("--test_data=set.npz", "--tours_out=ours.npy")[0] == 0
    _, out, err = cli("--test_data=set.npz", "--tours_in=ours.npy", "--compare_with=shipped")
    assert "shorter on 0, equal on 6, longer on 0" in out and "warning" not in err
    assert (
        "--decode has no effect"
        in cli("--test_data=set.npz", "--tours_in=ours.npy", "--decode=beam")[2]
    )


def test_tour_files_are_matched_by_name_and_id_and_measured_in_the_files_metric(evaluate):
    write_tsp("lib/box.tsp", [(0, 0), (3.4, 0), (3.4, 4), (0, 4)], [4, 2, 1, 3])
    Path("tours").mkdir()
    Path("tours/box.tour").write_text("TYPE: TOUR\nDIMENSION: 4\nTOUR_SECTION\n4\n1\n2\n3\n-1\n")
    Path("best.csv").write_text("name,optimum\nother,1\nbox,14\n")
    for given in "tours", "tours/box.tour":
        found = evaluate("--test_data=lib", f"--tours_in={given}", "--reference_lengths=best.csv")
        assert (found["length"], found["gap"]) == pytest.approx((5 + 4 + 5 + 4, 400 / 14))


def test_gaps_are_to_the_given_lengths_however_they_are_saved(evaluate):
    np.save("tours.npy", TOURS)
    theirs = (LENGTHS / [1.1, 1.2, 1.3, 1.4]).tolist()
    np.save("a.npy", theirs)
    Path("b.txt").write_text("\n".join(map(str, theirs)) + "\n\n")
    rows = "".join(f"{row}, {theirs[row]}\n" for row in (3, 1, 0, 2))
    Path("c.csv").write_text(f"Instance,Length\n{rows}9,1\n")
    for name in "a.npy", "b.txt", "c.csv":
        found = evaluate("--tours_in=tours.npy", f"--reference_lengths={name}")
        assert found["gap"] == pytest.approx(25)
    assert not Path("data/references").exists()
    evaluate("--results_out=ours.csv", "--noreferences")
    assert evaluate("--reference_lengths=ours.csv")["gap"] == 0


@pytest.mark.parametrize(
    ("flag", "content", "cause"),
    [
        ("tours_in", TOURS[:3], "3 tours for 4 instances"),
        ("tours_in", np.r_[TOURS, TOURS], "8 tours for 4 instances"),
        ("tours_in", TOURS[:, :6], "tour 0 (from 0) does not visit"),
        ("tours_in", np.r_[TOURS[:3], [[0, 1, 2, 3, 4, 5, 5]]], "tour 3 (from 0)"),
        ("tours_in", np.c_[TOURS, TOURS[:, 1]], "tour 0 (from 0)"),
        ("tours_in", "a,b,c", "found 'a,b,c'"),
        ("reference_lengths", "", "0 lengths for 4"),
        ("reference_lengths", "3,5\n" * 4, "found '3,5'"),
        ("reference_lengths", "instance,length\n0,1\n1,1\n2,1\n", "no length for instance '3'"),
        ("reference_lengths", "instance,length\n0,1\n0,2\n", "two rows"),
        ("reference_lengths", np.array([1, 1, np.nan, 1]), "instance 2 is nan"),
        ("reference_lengths", TOURS, "found shape"),
        ("heatmaps_in", np.ones((4, 6, 6)), "6 cities, not 7"),
        ("heatmaps_in", -np.ones((4, 7, 7)), "not logits"),
        ("heatmaps_in", POINTS, "found shape"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_with_its_cause(cli, flag, content, cause):
    np.save("test.data.npy", POINTS)
    with Path("theirs").open("wb") as file:
        file.write(content.encode()) if isinstance(content, str) else np.save(file, content)
    status, out, err = cli(f"--{flag}=theirs")
    assert (status, out) == (2, "") and cause in err and "theirs" in err


def test_an_output_does_not_replace_the_given_tours(cli):
    np.save("test.data.npy", POINTS)
    np.save("tours.npy", [np.arange(7)] * 4)
    status, _, err = cli("--tours_in=tours.npy", "--tours_out=tours.npy")
    assert status == 2 and "this is an input" in err


def marking(tours):
    heat = np.zeros((*tours.shape, tours.shape[1]))
    heat[np.arange(len(tours))[:, None], tours, np.roll(tours, -1, axis=1)] = 1
    return heat


def test_a_heatmap_leads_to_the_tour_that_it_marks(evaluate):
    evaluate("--tours_out=best.npy", "--polish")
    np.save("heat.npy", marking(TOURS))
    found = evaluate("--heatmaps_in=heat.npy")
    assert found["length"] == pytest.approx(LENGTHS.mean())
    pairs = zip(TOURS, np.load("best.npy"), strict=True)
    shared = 100 * np.mean([len(edge_set(a) & edge_set(b)) / 7 for a, b in pairs])
    assert found["coverage"] == pytest.approx({"among_five": shared, "at_zero": 100 - shared})

    np.save("costs.npy", costs := np.random.default_rng(1).random((4, 7, 7)) * (1 - np.eye(7)))
    np.save("heat.npy", marking(TOURS) + costs / 2)
    found = evaluate("--heatmaps_in=heat.npy", "--test_data=costs.npy", "--noreferences")
    assert found["length"] == pytest.approx(np.mean([*map(cost_of, costs, TOURS)]))


@pytest.mark.parametrize(("flag", "value"), [("--fix_share", 0.5), ("--careful_below", 5)])
def test_the_heatmap_command_warns_of_an_unused_setting(cli, evaluate, shipped, flag, value):
    status, _, warnings = cli("heatmap", "--output=heat.npy", f"{flag}={value}")
    assert status == 0 and f"{flag} has no effect on a heatmap" in warnings
    assert np.load("heat.npy") == pytest.approx(shipped.heatmap(POINTS), abs=1e-6)


def test_the_heatmap_command_writes_the_models_heatmaps_in_every_form(cli, evaluate, shipped):
    expected = shipped.heatmap(POINTS)
    for output in "heat.npy", "heat.npz", "lkh":
        assert cli("heatmap", f"--output={output}", "--candidates=3")[0] == 0
    assert np.load("heat.npy") == pytest.approx(expected, abs=1e-6)
    sparse, dense = np.load("heat.npz"), np.zeros_like(expected)
    dense[(sparse["instances"], *sparse["edges"].T)] = sparse["probabilities"]
    assert dense == pytest.approx(expected, abs=1e-6)
    assert evaluate("--heatmaps_in=heat.npz")["gap"] == evaluate("--heatmaps_in=heat.npy")["gap"]
    assert cli("heatmap", "--output=test.data.npy")[0] == cli("heatmap", "--output=a.cand")[0] == 2

    ids = [4, 2, 1, 3, 7, 6, 5]
    write_tsp("lib/named.tsp", POINTS[2], ids)
    assert cli("heatmap", "--test_data=lib/named.tsp", "--output=a.cand", "--candidates=3")[0] == 0
    for name, names in ("lkh/2.cand", range(1, 8)), ("a.cand", ids):
        size, *rows, end, _ = Path(name).read_text().splitlines()
        assert (size, end) == ("7", "-1")
        for city, row in enumerate(rows):
            a, b, c = (names[other] for other in np.argsort(-expected[2, city])[:3])
            assert row == f"{names[city]} 0 3 {a} 0 {b} 1 {c} 2"
