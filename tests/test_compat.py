"""The two promises: programs written against the release run, and what it stored opens."""

import inspect
import re
import shutil
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

import pointer_tsp
from pointer_tsp import Config, compat
from tests.support import ROOT, cities, length, tiny

STORED = Path(__file__).parent / "stored"
# Every public function, class and method of the release, with its parameters, but for kernels.
RELEASED = re.findall(r"(.+):([\w.]+)(?:\((.*)\))?", (STORED / "released_names.txt").read_text())


def fault(module, name, parameters):
    try:
        value = attrgetter(name)(import_module(module))
    except (ImportError, AttributeError) as error:
        return str(error)
    if not parameters:
        return None
    signature = inspect.signature(value)
    today = [parameter for parameter in signature.parameters if parameter != "self"]
    positional, _, keywords = parameters.partition("*")
    for place, old in enumerate(re.findall(r"\w+", positional)):
        if not {old, *compat.KEYWORDS.get(old, ())} & set(today[place : place + 1]):
            return f"{old} is no longer parameter {place}"
    if lost := set(re.findall(r"\w+", keywords)) - set(today):
        return f"it lacks {lost}"
    for new in today[len(re.findall(r"\w+", positional)) :]:
        parameter = signature.parameters[new]
        starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.default is parameter.empty and not starred and new not in keywords:
            return f"{new} is new, and has no default"
    return None


def test_every_released_name_imports_and_takes_its_released_parameters():
    assert len(RELEASED) > 400
    faults = {f"{module}:{name}": fault(module, name, rest) for module, name, rest in RELEASED}
    assert {name: text for name, text in faults.items() if text} == {}


def test_every_row_of_the_table_leads_somewhere():
    for module, names in compat.RENAMED.items():
        for old in names:
            if "." not in old:
                assert getattr(import_module(f"pointer_tsp.{module}"), old) is not None


def test_released_keywords_and_overridden_methods_still_take_effect():
    from pointer_tsp.decoding.walker import Walker
    from pointer_tsp.models.stepwise import Stepwise

    from pointer_tsp.decoding.decoder import Decoder

    class Watched(Stepwise):
        def scene(self, encoding, state):
            seen.append(True)
            return super().scene(encoding, state)

    seen, points = [], cities(2, 7)
    walker = Walker(Watched(tiny(), np.random.default_rng(0)), 7, xla=False, native=False)
    decoder = Decoder(walker=walker, config=Config())
    assert length(points[0], decoder.decode(points)[0, 0]) > 0
    assert seen
    assert decoder.walker is walker


def program(page):
    return (STORED / "released_manual" / f"{page}.txt").read_text()


@pytest.mark.usefixtures("registries")
def test_the_released_program_that_extends_the_package_runs():
    exec(program("extending"), names := {})
    assert names["run"].stop_reason == "better than nearest neighbour"
    assert names["result"].gap < 15


def test_the_released_programs_that_train_export_and_solve_run(cli, capsys):
    """All that changes is the size of each job."""
    small = "max_step=2, hidden_dim=8, num_layers=1, max_data_length=6, valid_num=2, test_num=2"
    exec(program("training").replace("max_step=500, test_num=100", small), {})
    assert float(capsys.readouterr().out.split()[-1]) > 0

    assert cli("export", "--load_path=latest", "--output=DIR")[0] == 0
    exec(program("evaluation"), names := {})
    assert (np.sort(names["tours"]) == np.arange(50)).all()

    shutil.copy(ROOT / "data" / "example.csv", "data")
    exec(program("readme").replace("time_limit=5", "time_limit=0.5"), names := {})
    assert names["solution"].lower_bound <= names["solution"].length


def test_a_released_run_folder_loads_whole():
    with np.load(STORED / "run_format_1" / "ckpt-00000030.npz") as archive:
        network = pointer_tsp.load(STORED / "run_format_1").network
        assert np.array_equal(network.roles, archive["model/roles"])
