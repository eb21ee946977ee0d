"""TSPLIB files as a test set: each is decoded in a plane, and measured in its own metric."""

import csv
import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pointer_tsp.config import MAX_SET_CITIES
from pointer_tsp.formats.sets import MIN_MATRIX
from pointer_tsp.formats.tsplib import read_tsplib_file, read_tsplib_tour
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.projection import plane_of
from pointer_tsp.problems import MATRIX, POINTS
from pointer_tsp.support.errors import InputError

SUFFIXES = (".tsp", ".atsp", ".tsp.gz", ".atsp.gz")
OPTIMA = "optima.csv"

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class FileGroup(Group):
    """One file. `tours` is its .opt.tour, if it has one."""

    name: str
    instance: Instance
    optimum: float | None  # from optima.csv


def names_of(groups: list[Group]) -> list[str]:
    """Of any set's instances, in its order: a file's name, or else the row number."""
    names = {}
    for group in groups:
        for row in group.rows.tolist():
            names[row] = group.name if isinstance(group, FileGroup) else str(row)
    return [names[row] for row in sorted(names)]


def files_of(path: Path) -> list[Path]:
    """The TSPLIB files that `path` names: none, if it is a set in another format."""
    found = sorted(path.iterdir()) if path.is_dir() else [path]
    return [file for file in found if file.name.lower().endswith(SUFFIXES)]


def read_tsplib_set(path: Path, matrices: bool = False) -> list[Group]:
    """Smallest first. In a folder, a file that the network cannot take is named and left out.

    The files that are matrices are taken if `matrices`, or if there are only .atsp files.
    """
    matrices = matrices or all(".atsp" in file.name.lower() for file in files_of(path))
    optima = _read_optima((path if path.is_dir() else path.parent) / OPTIMA)
    groups: list[Group] = []
    for file in files_of(path):
        instance = read_tsplib_file(file)
        plane = plane_of(instance)
        suffix = next(suffix for suffix in SUFFIXES if file.name.lower().endswith(suffix))
        name = file.name[: -len(suffix)]
        reason = ""
        if matrices and (plane is not None or instance.size < MIN_MATRIX or instance.lacks_roads):
            reason = f"it is no whole matrix of {MIN_MATRIX} cities or more"
        elif not matrices and (plane is None or plane.shape[1] != 2):
            reason = "it has no coordinates in a plane"
        elif instance.fixed_edges:
            reason = "it has fixed edges"
        elif instance.size > MAX_SET_CITIES:
            reason = f"it has more than {MAX_SET_CITIES:,} cities"
        if reason and not path.is_dir():
            raise InputError(f"{file} cannot be evaluated: {reason}. Use `solve` for it")
        if reason:
            log.warning("%s is left out: %s", file.name, reason)
            continue
        known = file.with_name(f"{name}.opt.tour")
        tours = read_tsplib_tour(known, instance)[None] if known.exists() else None
        rows = np.array([len(groups)])
        seen = instance.data if plane is None else plane
        groups.append(
            FileGroup(
                MATRIX if matrices else POINTS,
                rows,
                seen[None],
                tours,
                name=name,
                instance=instance,
                optimum=optima.get(name),
            )
        )
    if not groups:
        raise InputError(f"{path} has no .tsp file that can be evaluated")
    return sorted(groups, key=lambda group: group.size)


def _read_optima(path: Path) -> dict[str, float]:
    if not path.exists():
        return {}
    try:
        rows = csv.reader(path.read_text("utf-8-sig").splitlines(), skipinitialspace=True)
        heading, *rest = ([cell.strip() for cell in row] for row in rows if any(row))
        name, optimum = map([cell.lower() for cell in heading].index, ("name", "optimum"))
        optima = {row[name]: float(row[optimum]) for row in rest if row[optimum]}
    except (ValueError, IndexError, csv.Error) as error:
        raise InputError(f"{path}: wanted the columns name,optimum with numbers: {error}") from None
    for instance, value in optima.items():
        if not 0 <= value < np.inf:
            raise InputError(f"{path}: the optimum of {instance} is {value}")
    return optima
