import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

from pointer_tsp.evaluation.table_formats import Cell, as_csv, as_latex, as_markdown
from pointer_tsp.problems.points.generators import GENERATORS
from tests.support import ROOT, cities

RUN = ROOT / "tests" / "stored" / "released" / "multifragment"


def test_each_cell_is_what_an_evaluation_gives(cli):
    np.save("mine.npy", cities(5, 12))
    sets = {"mine.npy": "mine.npy", "explosion:15": "drawn.npy"}
    drawing = "--distribution=explosion", "--max_data_length=15", "--random_seed=1234"
    cli("generate", "--output=drawn.npy", *drawing, "--test_num=4")
    status, out, err = cli(
        "table",
        f"--sets={','.join(sets)}",
        f"--models=shipped,{RUN}",
        "--decoders=greedy,sample:3",
        "--temperature=2",
        "--test_num=4",
        *(f"--output=table.{form}" for form in ("md", "tex", "csv")),
    )
    assert status == 0 and "warning" not in err
    assert out == Path("table.md").read_text()
    rows = list(csv.DictReader(Path("table.csv").read_text().splitlines()))
    assert len({(row["set"], row["model"], row["decoder"]) for row in rows}) == len(rows) == 8
    for row in rows:
        flags = [f"--test_data={sets[row['set']]}", f"--load_path={row['model']}", "--test_num=4"]
        if row["decoder"] != "greedy":
            flags += ["--decode=sample", "--width=3", "--temperature=2"]
        alone = json.loads(cli(*flags, "--json")[1])
        assert (float(row["gap"]), float(row["gap_se"])) == (alone["gap"], alone["gap_se"])
        assert f"{alone['gap']:.3f} ± {alone['gap_se']:.3f}" in out
        assert f"{alone['gap']:.3f} $\\pm$ {alone['gap_se']:.3f}" in Path("table.tex").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "needs --sets"),
        ("--sets=uniform:9,absent.npy", "absent.npy"),
        ("--sets=unifrom:9", "must be one of"),
        ("--sets=uniform:0", "1 to 20,000 cities"),
        ("--sets=uniform:9,uniform:9", "different names"),
        ("--sets=uniform:9 --models=shipped,absent", "--models: absent does not exist"),
        ("--sets=uniform:9 --models=matrix", "needs --model=multifragment"),
        ("--sets=uniform:9 --decoders=greedy:3", "wanted a name such as"),
        ("--sets=uniform:9 --decoders=beam:1.5", "whole number"),
        ("--sets=uniform:9 --output=table.pdf", ".md, .tex, .csv"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, flags, cause):
    status, out, err = cli("table", *flags.split())
    assert (status, out) == (2, "") and cause in err and "Decoding" not in err


def test_a_flag_that_no_decoder_takes_gets_a_warning(cli):
    err = cli("table", "--sets=uniform:9", "--test_num=2", "--decoders=beam:2", "--width=3")[2]
    assert "--width has no effect" in err


def test_names_stay_text_and_infeasible_tours_are_counted():
    cells = [Cell("a|b_1", "=x&<b>_", "greedy", 1.5, np.nan, 2.0, 3, 2, 9.0, "network", "ours")]
    assert "| =x\\&\\<b\\>\\_ | greedy | 1.500 (2 infeasible) | 2.00 |" in as_markdown(cells)
    assert "| a\\|b_1: gap, % |" in as_markdown(cells)
    assert r"=x\&\textless{}b\textgreater{}\_ & greedy & 1.500 (2 infeasible)" in as_latex(cells)
    assert "a|b_1,'=x&<b>_,greedy,1.5,,2.0,3,2," in as_csv(cells)


def test_the_shifted_distributions_have_their_shapes():
    def largest_hole_and_crowd(kind):
        rng, holes, crowds = np.random.default_rng(0), [], []
        for _ in range(20):
            points = GENERATORS[kind](rng, 500)
            assert (points.min(), points.max()) == pytest.approx((0, 1), abs=0.02)
            tree = KDTree(points)
            holes.append(tree.query(rng.random((500, 2)))[0].max())
            crowds.append(tree.query_ball_point(points, 0.05, return_length=True).max())
        return np.array([np.median(holes), np.median(crowds)])

    usual = largest_hole_and_crowd("uniform")
    assert largest_hole_and_crowd("explosion")[0] > 2 * usual[0]
    assert largest_hole_and_crowd("implosion")[1] > 2 * usual[1]
    assert largest_hole_and_crowd("rotation")[0] > 2 * usual[0]
