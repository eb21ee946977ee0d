"""The `table` command: every model with every decoder on every set."""

import logging
import re
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.config import OPTIONS, Config, check_problem
from pointer_tsp.evaluation import test_set
from pointer_tsp.evaluation.evaluate import reference_of, scored
from pointer_tsp.evaluation.random_set import check_sizes, random_set
from pointer_tsp.evaluation.result import Score, standard_error
from pointer_tsp.evaluation.table_formats import FORMATS, Cell, as_markdown
from pointer_tsp.evaluation.tsplib_set import OPTIMA
from pointer_tsp.methods.registry import MODELS
from pointer_tsp.problem.base import TEST_SEED
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.registry import problem_of
from pointer_tsp.problem.tours import feasible_mean, gaps
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.files import atomic_write, check_extension, check_writable
from pointer_tsp.support.messages import about

DEFAULT_COUNT = 128  # instances of a DISTRIBUTION:SIZE
NUMBER_MEANS = {"sample": "width", "beam": "width", "reconstruct": "time_limit"}  # as in beam:16

log = logging.getLogger(__name__)


class Job(NamedTuple):
    """What it takes to fill one cell."""

    set: str
    model: str
    decoder: str
    config: Config  # with the model's architecture and the decoder's settings
    checkpoint: Checkpoint


def table(config: Config) -> list[Cell]:
    """Print the table as Markdown, and write it to each `--output`."""
    if not config.sets:
        raise InputError("table needs --sets, as in --sets=uniform:100,explosion:100")
    set_names = _listed(config.sets, "sets")
    model_names = _listed(config.models, "models")
    decoder_names = _listed(config.decoders or config.decode, "decoders")
    _check_outputs(config, set_names)

    # Everything is read first, so that a wrong name is not found after an hour of decoding.
    decoders = {name: _decoder(name) for name in decoder_names}
    sets = {name: _set(name, config, model_names[0]) for name in set_names}
    jobs = []
    for set_name, model, decoder in product(sets, model_names, decoders):
        own, checkpoint = _model(model, config.replace(**decoders[decoder]), sets[set_name])
        check_problem(own, sets[set_name][0].problem, set_name)
        test_set.check_decodable(own, sets[set_name], set_name)
        jobs.append(Job(set_name, model, decoder, own, checkpoint))
    _warn_of_idle_flags(config, list(decoders.values()), jobs)

    references = {name: reference_of(groups, _for_reading(config)) for name, groups in sets.items()}
    cells = [measured(job, sets[job.set], references[job.set]) for job in jobs]
    print(as_markdown(cells), end="")
    for output in map(Path, config.files("output")):
        with atomic_write(output) as file:
            file.write(FORMATS[output.suffix.lower()](cells).encode())
    return cells


def _listed(text: str, flag: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if "" in names or len(set(names)) < len(names):
        raise InputError(f"--{flag} takes different names with commas between them, not {text!r}")
    return names


def _check_outputs(config: Config, set_names: list[str]) -> None:
    inputs = []
    for path in map(Path, set_names):
        inputs += [path, path / OPTIMA, path.parent / OPTIMA]
    for output in config.files("output"):
        check_extension(Path(output), FORMATS)
        check_writable(output, inputs)


def _decoder(name: str) -> dict[str, Any]:
    """The settings that a name such as beam:16 stands for."""
    decode, colon, number = name.partition(":")
    with about(f"--decoders={name}"):
        settings: dict[str, Any] = {"decode": Config(decode=decode).decode}
        if colon:
            if settings["decode"] not in NUMBER_MEANS or not re.fullmatch(r"\d*\.?\d+", number):
                raise InputError("wanted a name such as greedy, beam:16 or reconstruct:0.5")
            settings[NUMBER_MEANS[settings["decode"]]] = float(number)
        return Config(**settings).chosen


def _set(name: str, config: Config, first_model: str) -> list[Group]:
    drawn = re.fullmatch(r"([\w-]+):(\d+)", name)
    if Path(name).exists() or not drawn:
        # A folder of TSPLIB files may hold both points and matrices. The first model chooses.
        model = first_model if first_model in MODELS else None
        if not model and first_model != "shipped":
            model = _model(first_model, config, [])[0].model
        return test_set.load(_for_reading(config, test_data=name, model=model))
    with about(f"--sets={name}"):
        distribution = Config(distribution=drawn[1]).distribution
        size = int(drawn[2])
        count = config.test_num or DEFAULT_COUNT
        check_sizes(problem_of(distribution), count, size, size)
    return random_set(distribution, count, size, size, TEST_SEED)


def _for_reading(config: Config, **changes: object) -> Config:
    """Only the settings that decide a set and its references."""
    names = ("test_num", "data_dir", "exact")
    return Config(**{name: config.chosen.get(name) for name in names} | changes)


def _model(name: str, config: Config, groups: list[Group]) -> tuple[Config, Checkpoint]:
    """`shipped` is the network for the problem of these `groups`."""
    problem = groups[0].problem if groups else config.spec.problem
    try:
        if name in MODELS and not Path(name).exists():
            return test_set.decoding_alike(config, "", problem, model=name)
        return test_set.decoding_alike(config, name, problem)
    except InputError as error:
        raise InputError(str(error).replace("--load_path", "--models")) from error


def _warn_of_idle_flags(config: Config, decoders: list[dict[str, Any]], jobs: list[Job]) -> None:
    for name in sorted(config.given):
        option = OPTIONS[name]
        if option.group not in ("Model", "Making tours"):
            continue
        takers = option.only.get("decode", OPTIONS["decode"].choices)
        if name == "time_limit" and config.augment == 1 and not config.polish:
            takers = tuple(NUMBER_MEANS)
        wanted = any(name not in each and each["decode"] in takers for each in decoders)
        taken = any(getattr(job.config, name) == getattr(config, name) for job in jobs)
        if not (wanted and taken) and (name != "decode" or config.decoders):
            log.warning("--%s has no effect with these --models and --decoders", name)


def measured(job: Job, groups: list[Group], reference: Score) -> Cell:
    log.info("Decoding %s with %s", job.set, job.decoder)
    _, score = scored(job.config, job.checkpoint, groups)
    return cell_of(job.set, job.model, job.decoder, score, reference)


def cell_of(set_name: str, model: str, decoder: str, score: Score, reference: Score) -> Cell:
    excess = gaps(score.lengths, reference.lengths)
    return Cell(
        set=set_name,
        model=model,
        decoder=decoder,
        gap=feasible_mean(excess),
        gap_se=standard_error(excess),
        seconds=score.seconds or 0.0,
        instances=len(excess),
        infeasible=int(np.isnan(excess).sum()),
        length=feasible_mean(score.lengths),
        method=score.method,
        reference=reference.method,
    )
