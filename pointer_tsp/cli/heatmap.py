"""The `heatmap` command: write the probability of each edge, for every instance of a set."""

import logging
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from pointer_tsp.config import HEATMAP, OPTIONS, Config, check_problem
from pointer_tsp.evaluation import test_set
from pointer_tsp.evaluation.evaluate import weights_and_set
from pointer_tsp.evaluation.tsplib_set import FileGroup, names_of
from pointer_tsp.formats import heatmaps
from pointer_tsp.formats.heatmaps import MAX_DENSE_CITIES, MAX_DENSE_ENTRIES
from pointer_tsp.methods.engines import open_engine
from pointer_tsp.methods.protocols import Workload
from pointer_tsp.problem.groups import Group, as_rows
from pointer_tsp.problems import POINTS
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.files import check_writable
from pointer_tsp.support.messages import plural
from pointer_tsp.support.terminal import progress_bar

DENSE = ".npy"
SPARSE = ".npz"
CANDIDATES = ".cand"
FOLDER = ""
NO_EDGES = np.empty((0, 2), np.int64)

log = logging.getLogger(__name__)


def heatmap(config: Config) -> None:
    output = Path(config.file("output"))
    form = FOLDER if output.is_dir() else output.suffix.lower()
    if not config.output or form not in (DENSE, SPARSE, CANDIDATES, FOLDER):
        raise InputError(
            "heatmap needs --output: .npy for dense heatmaps, .npz for sparse ones, and for LKH's "
            "candidates .cand or a folder"
        )
    for name in "fix_share", "careful_below":
        if name in config.given:
            log.warning("--%s has no effect on a heatmap", name)
    own = {name: x for name, x in config.chosen.items() if HEATMAP in OPTIONS[name].commands}
    config, checkpoint, groups = weights_and_set(Config(**own, references=False))
    config = config.with_architecture(checkpoint.meta["config"], checkpoint.source)
    check_problem(config, groups[0].problem, "the test set")

    if form in (DENSE, SPARSE):
        _check_array_output(output, form, groups)
        if "candidates" in config.given:
            log.warning("--candidates has no effect: it is for LKH's candidate files")
        files = [output]
    else:
        files = _candidate_files(output, form, groups)
    for file in files:
        check_writable(file, [test_set.locate(config), Path(checkpoint.source)])

    workload = Workload(groups[-1].size)
    engine = open_engine(config, checkpoint.part("model"), checkpoint.source, workload)
    rows = as_rows(groups)
    found = []
    with progress_bar(total=len(rows), desc="heatmaps", delay=2, leave=False) as bar:
        for row in rows:
            found.append(engine.heatmap(row.points, NO_EDGES))
            bar.update()

    if form == DENSE:
        heatmaps.write_dense(output, found)
    elif form == SPARSE:
        heatmaps.write_sparse(output, found)
    else:
        _write_candidates(files, found, groups, config.candidates)
    print(f"{output}: the heatmaps of {len(found)} {plural('instance', len(found))}")


def _check_array_output(output: Path, form: str, groups: list[Group]) -> None:
    size = groups[-1].size
    count = sum(len(group.rows) for group in groups)
    too_large = size > MAX_DENSE_CITIES or count * size**2 > MAX_DENSE_ENTRIES
    if form == DENSE and (groups[0].size != size or too_large):
        raise InputError(
            f"dense heatmaps have one size, of up to {MAX_DENSE_CITIES:,} cities, and "
            f"{MAX_DENSE_ENTRIES:,} entries in all: write .npz"
        )
    if output.exists():  # a set has the same extensions, and a set of matrices the same shape
        raise InputError(f"{output} exists, and would be lost. Delete it, or name another file")


def _candidate_files(output: Path, form: str, groups: list[Group]) -> list[Path]:
    if groups[0].problem is not POINTS:
        raise InputError("LKH's candidate files are written for points only: write .npy or .npz")
    names = names_of(groups)
    if form == FOLDER:
        return [output / f"{name}{CANDIDATES}" for name in names]
    if len(names) > 1:
        raise InputError(
            f"a candidate file is for one instance, and there are {len(names)}: name a folder"
        )
    return [output]


def _write_candidates(
    files: list[Path], found: list[csr_array], groups: list[Group], most: int
) -> None:
    """LKH knows a city by the id in its file. Any other set's cities count from 1."""
    for group in groups:
        ids = group.instance.ids if isinstance(group, FileGroup) else range(1, group.size + 1)
        for row in group.rows:
            heatmaps.write_candidates(files[row], found[row], ids, most)
