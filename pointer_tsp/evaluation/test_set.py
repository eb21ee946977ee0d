"""Finding, and if need be making, the set to evaluate on. Nothing here imports TensorFlow."""

import logging
from pathlib import Path

import numpy as np

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.config import MAX_SET_CITIES, OPTIONS, Config
from pointer_tsp.evaluation.tsplib_set import OPTIMA, files_of, read_tsplib_set
from pointer_tsp.formats.sets import Group, read_set, write_set
from pointer_tsp.formats.writing import check_extension, check_writable
from pointer_tsp.methods.engines import choose_engine
from pointer_tsp.problem.generators import standard_test_set
from pointer_tsp.problem.matrices import roads, standard_matrices
from pointer_tsp.support.errors import InputError

MAX_SEARCH_CITIES = 20_000_000
DEFAULT_NAME, MATRIX_NAME = "test.data.npy", "test.matrices.npy"

log = logging.getLogger(__name__)


def locate(config: Config) -> Path:
    if config.test_data:
        return Path(config.test_data)
    if config.spec.matrices:
        return Path(config.data_dir, MATRIX_NAME)
    here = Path(DEFAULT_NAME)
    return here if here.exists() else Path(config.data_dir, DEFAULT_NAME)


def load(config: Config, keep: bool = True) -> list[Group]:
    """Read the set, and refuse now any output that could not be written once it is decoded.

    A default set that has to be made is also saved, if `keep`.
    """
    path = locate(config)
    _check_outputs(config, path)
    if config.compare_with:
        rival_of(config)
    if path.is_dir() or files_of(path):
        if config.exact:
            raise InputError(
                "--exact does not go with TSPLIB files: list their optima in optima.csv"
            )
        groups = read_tsplib_set(path, config.spec.matrices)
    elif config.test_data or path.exists():
        groups = read_set(path)
    elif config.spec.matrices:
        groups = [Group(np.arange(128), standard_matrices(roads, 128, 100), None)]
        if keep:
            log.info("Making %s: 128 road matrices of 100 stops, from seed 1234", path)
            write_set(path, groups)
    else:
        groups = [Group(np.arange(10_000), standard_test_set(10_000, 20), None)]
        if keep:
            log.info("Making %s: 10,000 instances of 20 cities, from seed 1234", path)
            write_set(path, groups)
    if (largest := groups[-1].points.shape[1]) > MAX_SET_CITIES:
        raise InputError(
            f"{path}: an instance has {largest:,} cities, and evaluation takes up to "
            f"{MAX_SET_CITIES:,}; use `solve` for it"
        )
    if config.decode in ("sample", "beam") and config.width * largest > MAX_SEARCH_CITIES:
        raise InputError(f"--width times the cities may be {MAX_SEARCH_CITIES:,} at most")
    if config.test_num is None:
        return groups
    if config.test_num > (count := sum(len(group.rows) for group in groups)):
        log.warning("--test_num is %d, but %s has only %d instances", config.test_num, path, count)
    kept = [(group, int(np.searchsorted(group.rows, config.test_num))) for group in groups]
    return [group if k == len(group.rows) else group[:k] for group, k in kept if k]


def rival_of(config: Config) -> tuple[Config, Checkpoint]:
    """The weights that `--compare_with` names. They bring their own model, and decode alike."""
    alike = {
        k: v for k, v in config.chosen.items() if OPTIONS[k].group not in ("Model", "Training")
    }
    rival = Config(**alike | {"load_path": config.compare_with}).suited_to(config.spec.matrices)
    try:
        checkpoint = find_checkpoint(rival)
    except InputError as error:
        raise InputError(str(error).replace("--load_path", "--compare_with")) from error
    rival = rival.with_architecture(checkpoint.meta["config"], checkpoint.source)
    choose_engine(rival, on_cpu=True)  # so that a refusal comes before any work
    return rival, checkpoint


def _check_outputs(config: Config, path: Path) -> None:
    inputs = [
        path,
        (path if path.is_dir() else path.parent) / OPTIMA,
        *map(Path, filter(None, [config.load_path, config.train_data, config.valid_data])),
    ]
    if config.plot and not config.worst:
        raise InputError("--plot draws the worst instances, so it needs --worst, as in --worst=6")
    outputs = (config.tours_out, ".npy"), (config.plot, ".png"), (config.results_out, ".csv")
    for output, extension in outputs:
        if output:
            if Path(output).resolve() == path.resolve():
                raise InputError(f"{output}: this is an input, and an output never replaces one")
            check_extension(Path(output), [extension])
            check_writable(output, inputs)
