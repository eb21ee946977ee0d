import csv

import numpy as np
import pytest

from pointer_tsp.formats.reading import read_instance, read_tour
from pointer_tsp.support.errors import InputError

TRIANGLE = """NAME : triangle
TYPE : TSP
DIMENSION : 3
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 30 0
3 0 40
EOF
"""
EXPLICIT = (
    "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\nEDGE_WEIGHT_SECTION\n{}\n"
)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" : ", ":"),
        ("\n", " \r\n"),
        ("EOF\n", ""),
        ("EOF", "  EOF  \n\nsent by mail"),
        ("TSP", "TSP (M.~Hofmeister)\nCOMMENT: one\nCOMMENT: EOF, DIMENSION: 9"),
        ("30 0", "3.0e+01\t0.0"),
        ("DIMENSION : 3\n", ""),
    ],
)
def test_spellings(read, old, new):
    instance = read(TRIANGLE.replace(old, new))
    assert (instance.ids, instance.length(np.arange(3))) == ([1, 2, 3], 120)


def test_ids_and_fixed_edges_are_the_files_own(read):
    text = TRIANGLE.replace("3 0 40", "0 0 40").replace("EOF", "FIXED_EDGES_SECTION\n1 0\n-1")
    instance = read(text)
    assert (instance.ids, instance.fixed_edges) == ([1, 2, 0], ((0, 2),))


@pytest.mark.parametrize(
    ("layout", "weights"),
    [
        ("FULL_MATRIX", "9 1 2 3 1 9\n4 5 2 4 9 6 3 5 6 9"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_explicit_layouts(read, layout, weights):
    instance = read(EXPLICIT.format(layout, weights))
    assert instance.data.tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


def test_display_data_is_never_measured(read):
    display = "DISPLAY_DATA_SECTION\n2 9 9\n1 0 0\n3 7 7\n4 8 8"
    instance = read(EXPLICIT.format("UPPER_ROW", "1 2 3 4 5 6") + display)
    assert instance.display[:, 0].tolist() == [0, 9, 7, 8]
    assert instance.length(np.arange(4)) == 1 + 4 + 6 + 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (": 3", ": 4", "DIMENSION is 4, but .* has 3 rows"),
        (": 3", ": 1000000000", "the limit is 2,000,000"),
        ("EUC_2D", "XRAY1", "EDGE_WEIGHT_TYPE 'XRAY1'"),
        ("TSP", "CVRP", "vehicle routing"),
        ("TSP", "SOP", "TYPE 'SOP'"),
        ("30 0", "nan 0", "line 7: found 'nan'"),
        ("30 0", "30", "line 7: .*wanted an id, x and y"),
        ("30 0", "30,5 0", "line 7: found '30,5'"),
        ("3 0 40", "2 0 40", "line 8: .*no other city"),
        ("EOF", "FIXED_EDGES_SECTION\n1 9\n-1", "FIXED_EDGES_SECTION"),
    ],
)
def test_refusals(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(TRIANGLE.replace(old, new))


def test_three_dimensions(read):
    text = "EDGE_WEIGHT_TYPE: EUC_3D\nNODE_COORD_SECTION\n1 0 0 0\n2 2 3 6\n"
    assert read(text).length(np.arange(2)) == 14


def test_lines_that_are_not_read_and_places_off_the_globe_are_told(read):
    text = "By mail\n" + TRIANGLE.replace("EUC_2D", "GEO").replace("2 30", "# far\n2 300") + "4 1 1"
    account = read(text).account
    assert [skip.row for skip in account.skipped] == [1, 8, 12]
    assert "city 2 at 300, 0" in account.warnings[0]


def test_a_cut_off_matrix_is_refused(read):
    with pytest.raises(InputError, match=r"wants 6 weights, but .* has 5"):
        read(EXPLICIT.format("UPPER_ROW", "1 2 3 4 5"))


def test_the_whole_library_reads_and_its_optimal_tours_have_the_published_lengths(public_data):
    folder = public_data / "tsplib"
    with (folder / "optima.csv").open() as file:
        optima = {row["name"]: int(row["optimum"]) for row in csv.DictReader(file)}
    instances = {path.stem: read_instance(path) for path in folder.glob("*.tsp")}
    lengths = {
        name: instance.length(read_tour(folder / f"{name}.opt.tour", instance))
        for name, instance in instances.items()
        if (folder / f"{name}.opt.tour").exists()
    }
    assert (len(instances), len(lengths)) == (111, 32)
    assert lengths == {name: optima[name] for name in lengths}
    assert instances["linhp318"].name == "linhp318"  # its NAME says lin318
    assert instances["linhp318"].fixed_edges == ((0, 213),)


def test_other_problems(public_data):
    instance = read_instance(public_data / "other_problems" / "ftv33.atsp")
    assert (instance.size, instance.symmetric, instance.data.trace()) == (34, False, 0)
    with pytest.raises(InputError, match="vehicle routing"):
        read_instance(public_data / "other_problems" / "eil22.vrp")
