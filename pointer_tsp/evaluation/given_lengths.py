"""Reading `--reference_lengths`: someone else's length for each instance of a set."""

import csv
from pathlib import Path

import numpy as np

from pointer_tsp.config import Config
from pointer_tsp.evaluation.result import no_formula
from pointer_tsp.evaluation.tsplib_set import names_of
from pointer_tsp.formats import npy
from pointer_tsp.formats.source import open_binary, start_and_size
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.groups import Group
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import about, quoted

LENGTH_HEADINGS = ("length", "optimum")
NAME_HEADINGS = ("name", "instance")


def read_lengths(config: Config, groups: list[Group]) -> Floats:
    """A length for each instance, in the order of the set."""
    path = Path(config.reference_lengths)
    names = names_of(groups)
    with about(path):
        content = read_array_or_text(path)
        if isinstance(content, str):
            content = _from_text(content, names)
        if content.ndim != 1:
            raise InputError(f"found shape {content.shape}; wanted one length for each instance")
        check_count(len(content), "lengths", groups, config)
        lengths = np.array(content[: len(names)], np.float64)
        for name, length in zip(names, lengths, strict=True):
            if not 0 < length < np.inf:
                raise InputError(f"the length of instance {name} is {length}")
    return lengths


def read_array_or_text(path: Path) -> np.ndarray | str:
    with open_binary(path) as file:
        start, _ = start_and_size(file)
        npy.refuse_pickle(path, start)
        if start.startswith(npy.NPY_MAGIC):
            return npy.read_npy(file, path)
        try:
            return file.read().decode("utf-8-sig")
        except UnicodeError:
            raise InputError("wanted a .npy file, or UTF-8 text") from None


def check_count(found: int, what: str, groups: list[Group], config: Config) -> None:
    """A file for another set must not pass, so it may have more only with `--test_num`."""
    wanted = sum(len(group.rows) for group in groups)
    if found < wanted or (found > wanted and config.test_num is None):
        raise InputError(
            f"found {found} {what} for {wanted} instances. Is it for this --test_data? To "
            "evaluate only the first instances, give --test_num"
        )


def _from_text(text: str, names: list[str]) -> Floats:
    """A number on each line, or a table. Rows that have names are matched by those."""
    try:
        lines = csv.reader(text.splitlines(), skipinitialspace=True)
        rows = [[cell.strip() for cell in line] for line in lines if "".join(line).strip()]
    except csv.Error as error:
        raise InputError(str(error)) from None
    heading = [cell.lower() for cell in rows[0]] if rows else []
    length_column = _column(heading, LENGTH_HEADINGS)
    if length_column is None:
        return np.array([_number(",".join(row)) for row in rows])

    for row in rows[1:]:
        if len(row) != len(heading):
            raise InputError(f"the row {quoted(','.join(row))} does not fit the heading")
    name_column = _column(heading, NAME_HEADINGS)
    if name_column is None:
        return np.array([_number(row[length_column]) for row in rows[1:]])

    by_name: dict[str, str] = {}
    for row in rows[1:]:
        name = no_formula(row[name_column])  # as --results_out has already spelt it
        if name in by_name:
            raise InputError(f"instance {quoted(name)} has two rows")
        by_name[name] = row[length_column]
    for name in names:
        if not by_name.get(no_formula(name)):
            raise InputError(f"there is no length for instance {quoted(name)}")
    return np.array([_number(by_name[no_formula(name)]) for name in names])


def _column(heading: list[str], wanted: tuple[str, ...]) -> int | None:
    return next((heading.index(name) for name in wanted if name in heading), None)


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        raise InputError(
            f"found {quoted(cell)}; wanted a number on each line, or a column called length, with "
            "commas between the columns"
        ) from None
