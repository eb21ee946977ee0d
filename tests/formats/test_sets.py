import pickle
import shlex

import numpy as np
import pytest

from pointer_tsp import problems
from pointer_tsp.formats.sets import check_set_output, read_set, write_set
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.tours import tour_lengths
from pointer_tsp.support.errors import InputError

POINTS = np.random.default_rng(0).random((2, 3, 2))
TOURS = np.array([[0, 2, 1], [1, 0, 2]])
PLAIN = [Group(problems.POINTS, np.arange(2), POINTS, None)]
LABELLED = [Group(problems.POINTS, np.arange(2), POINTS, TOURS)]
MIXED = [
    Group(problems.POINTS, np.array([1]), np.array([[[0.5, 0.5], [0.0, 0.0]]]), np.array([[1, 0]])),
    Group(problems.POINTS, np.array([0, 2]), POINTS, TOURS),
]


def contents(groups):
    return [[np.asarray(a).tolist() for a in (g.rows, g.points, g.tours)] for g in groups]


@pytest.mark.parametrize(
    ("suffix", "groups"),
    [(".npy", PLAIN)] + [(s, g) for s in (".npz", ".txt") for g in (PLAIN, LABELLED, MIXED)],
)
def test_a_set_reads_back_exactly(tmp_path, suffix, groups):
    write_set(tmp_path / f"set{suffix}", groups)
    assert contents(read_set(tmp_path / f"set{suffix}")) == contents(groups)


@pytest.mark.parametrize(("stored", "given"), [("f4", "f4"), (">f4", "f4"), ("i2", "f8")])
def test_a_single_instance_of_any_type(tmp_path, stored, given):
    np.save(tmp_path / "set.npy", np.ones((5, 2), stored))
    (group,) = read_set(tmp_path / "set.npy")
    assert (group.points.shape, group.points.dtype) == ((1, 5, 2), given)


def test_padded_labels_may_repeat_the_first_city(tmp_path):
    x = np.stack([POINTS[0], [[0.5, 0.5], [0, 0], [0, 0]], POINTS[1]])
    np.savez(tmp_path / "set.npz", x=x, y=[[1, 3, 2, 1], [2, 1, 2, 0], [2, 1, 3, 0]])
    assert contents(read_set(tmp_path / "set.npz")) == contents(MIXED)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"locs": np.zeros((2, 3, 3))}, r"found shape \(2, 3, 3\); wanted \(count, n, 2\)"),
        ({"locs": np.zeros((0, 3, 2))}, "not empty"),
        ({"locs": POINTS * [[[1]], [[np.nan]]]}, "row 1, city 0"),
        ({"locs": POINTS, "tours": TOURS + 1}, "row 0: the tour does not visit"),
        ({"locs": POINTS, "tours": TOURS[:1]}, r"found shape \(1, 3\); wanted \(2, 3\)"),
        ({"x": POINTS, "y": TOURS}, "row 0: y must list each city"),
        ({"locs": POINTS, "format_version": 2}, "format_version 2"),
        ({"locs": POINTS.astype(object)}, "pickle"),
        (
            {"locs": POINTS, "demand": TOURS, "depot": POINTS[:, 0]},
            "'demand', 'depot', so it is no",
        ),
        ({"locs": POINTS, "time_windows": POINTS}, "closes before it opens"),
        ({"locs": POINTS, "time_windows": POINTS, "durations": POINTS}, "'durations'"),
        ({"x": POINTS, "y": TOURS + 1, "Capacity": 9}, "'Capacity'"),
        ({"cost_matrix": np.ones((2, 4, 4)), "tw_end": TOURS}, "'tw_end'"),
        ({"other": POINTS}, "wanted 'locs'"),
    ],
)
def test_wrong_archives(tmp_path, arrays, message):
    np.savez(tmp_path / "set.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read_set(tmp_path / "set.npz")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no instances"),
        ("0 0 1", "line 1: found 3 coordinates"),
        ("0 0 1 1 output 1 1", "line 1: the tour"),
        ("0 0 1 1 output 1 2 1\n\n0 0", "line 3: .*cut off"),
    ],
)
def test_wrong_text(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_set(saved(text))


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_a_cut_off_file(tmp_path, suffix):
    path = tmp_path / f"set{suffix}"
    write_set(path, PLAIN)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut off"):
        read_set(path)


def test_a_header_that_claims_petabytes_allocates_nothing(tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**6, 2)}
    with (tmp_path / "set.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="cut off"):
        read_set(tmp_path / "set.npy")


@pytest.mark.parametrize("name", ["set.pkl", "objects.npy"])
def test_the_line_that_converts_a_pickle_works(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "set.pkl").write_bytes(pickle.dumps(POINTS.tolist()))
    np.save("objects.npy", POINTS.astype(object))
    with pytest.raises(InputError, match="pickle") as refusal:
        read_set(name)
    exec(shlex.split(str(refusal.value))[-1])
    assert contents(read_set("converted.npy")) == contents(PLAIN)


@pytest.mark.parametrize(
    ("name", "labelled", "mixed"),
    [("a.npy", True, False), ("a.npy", False, True), ("a.npz", False, True), ("a", False, False)],
)
def test_a_format_that_cannot_hold_the_set_is_refused(name, labelled, mixed):
    with pytest.raises(InputError, match="is written as"):
        check_set_output(name, problems.POINTS, labelled, mixed)


def test_the_pointer_networks_test_set_has_its_published_mean(public_data):
    (group,) = read_set(public_data / "ptrnet" / "tsp_10_test_exact.txt")
    assert group.points.shape == (10_000, 10, 2)
    assert tour_lengths(group.points, group.tours).mean() == pytest.approx(2.8669, abs=1e-4)
