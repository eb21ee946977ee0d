import dataclasses
import math
import re
from functools import partial
from pathlib import Path

import pytest

import pointer_tsp
from pointer_tsp.cli import flags
from pointer_tsp.config import OPTIONS, Config
from pointer_tsp.solver.settings import SOLVE_OPTIONS
from pointer_tsp.support.errors import InputError
from tests.support import ROOT, cities

FIXED_NAMES = """task is_train load_path model_dir log_dir data_dir max_step log_step
num_log_samples checkpoint_secs gpu_memory_fraction random_seed batch_size hidden_dim num_layers
num_glimpse min_data_length max_data_length train_num valid_num test_num optimizer lr_start
lr_decay_step lr_decay_rate max_grad_norm log_level debug"""


def test_the_flags_of_earlier_pointer_network_code_exist():
    assert set(FIXED_NAMES.split()) <= set(OPTIONS)


def test_a_config_is_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Config().batch_size = 1


@pytest.mark.parametrize("settings", [{"polish": "false"}, {"time_limit": "10"}, {"max_step": 1.5}])
def test_a_value_of_the_wrong_type_is_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Config(**settings)


def test_none_is_the_default():
    assert Config(load_path=None, batch_size=None) == Config()


def test_minutes_alone_lift_the_step_limit():
    assert Config(max_minutes=1).step_limit == math.inf
    assert Config(max_minutes=1, max_step=7).step_limit == 7


def test_defaults_follow_what_was_given():
    assert Config(max_data_length=10).min_data_length == 10
    assert Config(min_data_length=200).max_data_length == 200
    assert Config(lr_decay_step=10).lr_schedule == "exponential"
    assert Config(train_data="mine.txt").states == "reference"
    assert Config(model="attention", baseline="rollout").batch_size == 32
    assert Config().replace(model="lstm").hidden_dim == Config(model="lstm").hidden_dim
    assert Config(hidden_dim=8).replace(model="lstm").hidden_dim == 8


@pytest.mark.parametrize(
    ("arguments", "needs"),
    [
        ("--is_train --window=14", "stepwise or cascade"),
        ("--is_train --objective=actor_critic", "stepwise or cascade or lstm or attention"),
        ("--is_train --objective=reinforce --baseline=rollout", "stepwise"),
        ("--is_train --model=lstm --window=5", "stepwise or cascade"),
        ("--is_train --model=stepwise --fix_share=0.2", "multifragment or cvrp or matrix"),
        ("--is_train --num_heads=2", "attention"),
        ("--sure=0.9", "cascade"),
        ("--num_glimpse=2", "lstm"),
        ("--noboth_ends", "stepwise or cascade"),
        (f"solve {ROOT}/data/example.csv --window=14", "stepwise or cascade"),
        ("export --output=w.npz --sure=0.9", "cascade"),
    ],
)
def test_a_flag_of_another_model_is_refused_and_selects_nothing(cli, arguments, needs):
    status, out, err = cli(*arguments.split())
    assert (status, out) == (2, "")
    assert f"it needs --model={needs}" in err
    assert not list(Path().iterdir())


def test_flags_that_the_default_model_takes_keep_it(cli):
    for settings in {"objective": "reinforce"}, {"objective": "self_improve"}, {"num_layers": 6}:
        assert Config(**settings).settled().model == "multifragment"
    status, _, err = cli("--num_layers=6")
    assert status == 2 and "not 6, and is --model=multifragment" in err
    assert "no shipped weights" in cli("--model=lstm")[2]


def test_stored_weights_decide_the_architecture_unless_contradicted():
    stored = Config(hidden_dim=32, num_layers=2).as_dict()
    assert Config(num_layers=2).with_architecture(stored, "x").hidden_dim == 32
    with pytest.raises(InputError, match="x has --hidden_dim=32, not 48"):
        Config(hidden_dim=48).with_architecture(stored, "x")


@pytest.mark.parametrize("task", ["tsp", "TSP", "Tsp20"])
def test_tsp_in_any_case(task):
    assert Config(task=task).task == task


def test_flags_as_people_type_them():
    Path("flags.txt").write_text("# a comment\n--batch_size=4\n")
    arguments = "--is_train=True --optimizer Adam --sample_image_grid 2x4 --flagfile flags.txt"
    command, _, config = flags.parse(arguments.split())
    assert (command, config.optimizer) == ("train", "adam")
    assert (config.sample_image_grid, config.batch_size) == ((2, 4), 4)


@pytest.mark.parametrize("path", sorted((ROOT / "runs").glob("*.flags")), ids=lambda p: p.name)
def test_each_flag_file_is_a_training_run_with_no_idle_flag(path, cli, monkeypatch):
    monkeypatch.setattr("pointer_tsp.cli.train.train_command", lambda *_: 17)
    assert cli(f"--flagfile={path}") == (17, "", "")


def test_the_docs_name_only_flags_that_exist():
    elsewhere = {"help", "flagfile", "logdir", "extra", "locked", "group", "python", "rows"}
    elsewhere |= {"peer_python", "rl4co_python", "small", "data", "only", "csv", "minutes"}
    elsewhere |= {"rehearse"}  # of benchmarks/gpu_check.py
    elsewhere |= {"every"}  # of benchmarks/cvrp.py and plans.py
    elsewhere |= {"ablate", "focus"}  # of docs/how-to/
    elsewhere |= {"bind"}  # of http.server
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for name in re.findall(r"(?<![\w-])--([a-z][a-z0-9_]+)\b", page.read_text()):
            assert {name, name.removeprefix("no")} & {*OPTIONS, *SOLVE_OPTIONS, *elsewhere}, (
                page.name,
                name,
            )


def test_the_standard_librarys_replace_also_lets_defaults_follow():
    assert dataclasses.replace(Config(), model="lstm") == Config(model="lstm")
    width = Config().hidden_dim  # given now, though it was the default before
    assert dataclasses.replace(Config(), model="lstm", hidden_dim=width).hidden_dim == width
    assert dataclasses.replace(Config(max_minutes=1), log_step=1).step_limit == math.inf
    assert Config(**dataclasses.asdict(Config()) | {"log_step": 7}) == Config(log_step=7)


@pytest.mark.parametrize("name", ["test_data", "train_data", "load_path"])
def test_an_array_in_place_of_a_path_is_refused_by_name(name):
    with pytest.raises(InputError, match=f"--{name} takes text or a path, not ndarray"):
        Config(**{name: cities(2, 5)})


def test_fine_tuning_starts_with_a_lower_rate_unless_one_is_given():
    assert Config(load_path="shipped").lr_start == pytest.approx(Config().lr_start / 20)
    assert Config(load_path="shipped", lr_start=0.5).lr_start == 0.5


@pytest.mark.parametrize(
    ("call", "wrong", "nearest"),
    [
        (Config, "bach_size", "batch_size"),
        (pointer_tsp.load, "decoder", "decode"),
        (partial(pointer_tsp.compare, ["run"]), "testdata", "test_data"),
        (partial(pointer_tsp.solve, [[0, 0]]), "timelimit", "time_limit"),
        (partial(pointer_tsp.solve, [[0, 0]]), "vehicle", "vehicles"),
    ],
)
def test_an_unknown_setting_is_refused_with_the_nearest_one(call, wrong, nearest):
    with pytest.raises(InputError, match=f"no setting '{wrong}'; the nearest is '{nearest}'"):
        call(**{wrong: 1})
