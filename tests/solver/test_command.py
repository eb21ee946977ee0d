import json
import math
import re
import signal
import subprocess
import sys
from pathlib import Path, PurePath

import numpy as np
import pytest
from PIL import Image

import pointer_tsp
from pointer_tsp.config import Config
from pointer_tsp.solver.search.network import NetworkSolver
from tests.support import ROOT, cities, length, optimum, path_length, shortest_path, spawn, wait_for

SQUARE = "name,x,y\nA,0,0\nB,2,2\nC,2,0\nD,0,2\nE,1,-1\n"
SQUARE_OPTIMUM = 6 + 2 * math.sqrt(2)


def test_solve_in_python_finds_the_optimum():
    points = cities(1, 8)[0] * 1e5
    solution = pointer_tsp.solve(points.tolist(), time_limit=2)
    assert isinstance(solution, pointer_tsp.Solution)
    assert solution.length == pytest.approx(length(points, solution.tour))
    assert solution.length == pytest.approx(optimum(points))


def test_the_network_alone_keeps_both_ends_and_is_named():
    points = cities(1, 8, seed=3)[0]
    solution = pointer_tsp.solve(points, start=0, end=5, polish=False, decode="beam", augment=4)
    assert (solution.tour[0], solution.tour[-1]) == (0, 5)
    assert solution.length == pytest.approx(path_length(points, solution.tour))
    assert solution.length < 1.1 * shortest_path(points, 0, [1, 2, 3, 4, 6, 7], 5)
    assert all(stage.method.startswith("network: ") for stage in solution.stages)


@pytest.mark.parametrize(
    ("settings", "model"), [({}, "multifragment"), ({"model": "stepwise"}, "stepwise")]
)
def test_the_shipped_model_serves_unless_another_is_named(settings, model):
    assert NetworkSolver(Config(**settings), closed=True).config.model == model


def test_json_a_table_and_an_animation_then_scoring_the_table(cli):
    Path("in.csv").write_text(SQUARE)
    status, out, _ = cli("solve", "in.csv", "--json", "--start=B", "--output=o.csv", "--plot=o.gif")
    answer = json.loads(out)
    assert status == 0
    assert answer["tour"] in (list("BDAEC"), list("BCEAD"))
    assert answer["length"] == pytest.approx(SQUARE_OPTIMUM)
    assert answer["lower_bound"] <= answer["length"]
    assert Image.open("o.gif").n_frames == 5
    scored = json.loads(cli("solve", "in.csv", "--tour=o.csv", "--json")[1])
    assert (scored["tour"], scored["method"]) == (answer["tour"], "given: tour")


def test_a_given_tour_is_scored_as_it_is_with_an_honest_bound(cli):
    Path("in.csv").write_text(SQUARE)
    Path("mine.txt").write_text("A\nB\nC\nD\nE\n")
    out = cli("solve", "in.csv", "--tour=mine.txt")[1]
    true = 2 + 5 * math.sqrt(2) + math.sqrt(10)
    assert f"length {true:.9g}" in out
    assert float(re.search(r"at most ([\d.]+)%", out)[1]) >= 100 * (true / SQUARE_OPTIMUM - 1)


@pytest.mark.parametrize(
    ("flag", "said"),
    [("--decode=greedy", "network: greedy"), ("--model=cascade", "network was not used")],
)
def test_a_matrix_gets_the_matrix_network_or_a_note(cli, flag, said):
    np.save("roads.npy", np.abs(np.subtract.outer(np.arange(6), np.arange(6))))
    out = cli("solve", "roads.npy", flag)[1]
    assert "length 10, proven optimal" in out
    assert said in out
    assert "network" not in cli("solve", "roads.npy", "--nonetwork")[1]


@pytest.mark.parametrize("flag", ["--output=in.csv", "--plot=a.bmp", "--start=Z", "--time_limit=0"])
def test_bad_flags_leave_the_input_whole(cli, flag):
    Path("in.csv").write_text(SQUARE)
    status, out, err = cli("solve", "in.csv", flag)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert Path("in.csv").read_text() == SQUARE


def test_ctrl_c_returns_the_best_tour_so_far():
    points = cities(1, 60)[0]
    np.save("in.npy", points)
    process = spawn("solve", "in.npy", "--json", "--nopolish", "--time_limit=600")
    wait_for(lambda: re.search(r"left, .*\d", Path("log.txt").read_text()), process)
    process.send_signal(signal.SIGINT)
    answer = json.loads(process.communicate()[0])
    assert process.returncode == 0
    assert answer["length"] == pytest.approx(length(points, answer["tour"]))
    assert "Interrupted" in answer["notes"][-1]


def test_the_example_is_solved_and_drawn(cli):
    status, out, _ = cli("solve", ROOT / "data" / "example.csv", "--exact", "--plot=tour.svg")
    assert status == 0
    assert "proven optimal" in out
    assert "<svg" in Path("tour.svg").read_text()


def test_an_output_does_not_replace_the_file_behind_standard_input():
    Path("in.csv").write_text(SQUARE)
    with Path("in.csv").open() as source:
        command = [sys.executable, ROOT / "main.py", "solve", "-", "--output=in.csv"]
        assert subprocess.run(command, stdin=source).returncode == 2
    assert Path("in.csv").read_text() == SQUARE


def test_an_output_does_not_replace_an_input_given_as_any_kind_of_path():
    Path("in.csv").write_text(SQUARE)
    with pytest.raises(pointer_tsp.InputError, match="never replaces"):
        pointer_tsp.solve(PurePath("in.csv"), output="in.csv")
    assert Path("in.csv").read_text() == SQUARE


def test_the_result_says_how_the_file_was_read(cli):
    Path("in.csv").write_text("Round\nname,street,zip,load\nA,Mill,1,2\n\nB,Farm,4,6\n")
    _, out, _ = cli("solve", "in.csv", "--input_kind=points")
    for line in ("x='zip', y='load', id='name'", "ignored: 'street'", "skipped row 4: empty"):
        assert line in out
    read = json.loads(cli("solve", "in.csv", "--input_kind=points", "--json")[1])["input"]
    assert (read["kind"], read["columns"]["x"], read["ignored"]) == ("points", "zip", ["street"])
    assert read["skipped"][0] == {"row": 1, "reason": "a title", "text": "Round"}


@pytest.mark.parametrize(("flags", "name"), [(["--json"], r'"\u0141\u00f3d\u017a"'), ([], "ód")])
def test_names_that_the_outputs_encoding_lacks_are_escaped(cli, monkeypatch, flags, name):
    Path("in.csv").write_text("name,x,y\nŁódź,0,0\nB,1,1", encoding="utf-8")
    with Path("out.txt").open("w", encoding="cp1252") as out, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        assert cli("solve", "in.csv", *flags)[0] == 0
    assert name in Path("out.txt").read_text(encoding="cp1252")


@pytest.mark.parametrize("text", ["x1,y1,x2,y2\n0,0,1,0\n0,1,1,1\n0,2,1,2", "x,y,z\n0,0,1\n1,2,3"])
def test_strokes_and_space_are_drawn_but_not_animated(cli, text):
    Path("in.csv").write_text(text)
    assert cli("solve", "in.csv", "--plot=tour.svg")[0] == 0
    assert "<svg" in Path("tour.svg").read_text()
    assert cli("solve", "in.csv", "--plot=tour.gif")[0] == 2
