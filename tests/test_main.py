import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pointer_tsp.config import OPTIONS
from pointer_tsp.formats.sets import read_set
from tests.support import ROOT, length, optimum


def test_help_lists_every_flag_and_loads_no_tensorflow():
    code = (
        "import sys, pointer_tsp.main; pointer_tsp.main.main(['--help']);"
        "assert not {'tensorflow', 'numba'} & set(sys.modules)"
    )
    text = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert all(f"--{name} " in text for name in OPTIONS)


def test_the_top_level_files_are_the_package():
    import trainer
    import utils
    from pointer_tsp.trainer import Trainer
    from pointer_tsp.utils import tile_images

    assert trainer.Trainer is Trainer
    assert utils.tile_images is tile_images


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--is_train --task=vrp", "--task must start with 'tsp'"),
        ("--is_train --task=tsp/../x", "slash"),
        ("--is_train --batch_size=0", "--batch_size"),
        ("--is_train --batch_size=many", "--batch_size"),
        ("--is_train --lr_start=nan", "--lr_start"),
        ("--is_train --max_minutes=-1", "--max_minutes"),
        ("--is_train --min_data_length=9 --max_data_length=5", "above"),
        ("--is_train --sample_image_grid=3", "rows and columns"),
        ("--is_train --test_data=absent.npy", "absent.npy"),
        ("--is_train False", "--is_train=false"),
        ("--bach_size=4", "bach_size"),
        ("--flagfile=absent.txt", "absent.txt"),
        ("--decode=magic", "greedy, sample, beam, reconstruct"),
        ("--test_data=absent.npy", "absent.npy"),
        ("--load_path=absent", "does not exist"),
        ("--load_path=.", "no checkpoint"),
        ("--load_path=latest", "no run"),
        ("--hidden_dim=12", "not 12"),
        ("--tours_out=data/test.data.npy", "never replaces"),
        ("--plot=a.png", "--worst"),
        ("frobnicate", "unknown command"),
        ("solve", "one file"),
        ("solve absent.csv", "absent.csv"),
        ("generate", "--output"),
        ("generate --output=a.npy --labels", ".npz"),
        ("generate --output=a.npy --test_num=2000000000", "up to"),
        ("export", "--output"),
    ],
)
def test_bad_input_is_one_line_and_status_2_and_writes_nothing(cli, arguments, cause):
    status, out, err = cli(*arguments.split())
    assert (status, out) == (2, "")
    assert cause in err
    assert err.count("\n") == 1
    assert not list(Path().iterdir())


def test_a_flag_that_does_not_apply_is_warned_of(cli):
    status, _, err = cli("generate", "--output=a.npy", "--test_num=1", "--lr_start=1", "--width=3")
    assert status == 0
    assert "--lr_start has no effect" in err
    assert "--width has no effect" in err


@pytest.mark.parametrize(
    ("arguments", "idle"),
    [
        ("--is_train --train_data=a.npy --distribution=mixed", "--distribution"),
        ("--is_train --model=lstm --window=5", "--window"),
        ("--is_train --model=stepwise --sure=0.9", "--sure"),
        ("--time_limit=3", "--time_limit"),
        ("--is_train --num_heads=2", "--num_heads"),
        ("--is_train --model=lstm --noboth_ends", "--both_ends"),
        ("--num_glimpse=2", "--num_glimpse"),
        ("--exact --noreferences", "--exact"),
    ],
)
def test_a_flag_that_another_leaves_idle_is_warned_of_once(cli, arguments, idle):
    assert cli(*arguments.split(), "--test_data=absent.npy")[2].count(f"{idle} has no effect") == 1


@pytest.mark.parametrize(("task", "warned"), [("tsptw", True), ("tsp_pd", True), ("TSP50", False)])
def test_a_task_that_names_another_problem_is_warned_of(cli, task, warned):
    assert ("plain TSP" in cli(f"--task={task}", "--test_data=absent.npy")[2]) == warned


def test_generate_can_write_the_published_test_sets(cli):
    cli("generate", "--output=a.npy", "--test_num=5", "--max_data_length=50", "--random_seed=1234")
    assert np.array_equal(np.load("a.npy"), np.random.RandomState(1234).uniform(size=(5, 50, 2)))


@pytest.mark.parametrize(("name", "flag"), [("a.npz", "--labels"), ("a.txt", "--exact")])
def test_generate_labels_mixed_sizes_optimally(cli, name, flag):
    sizes = ["--min_data_length=2", "--max_data_length=7", "--distribution=mixed"]
    assert cli("generate", f"--output={name}", "--test_num=30", flag, *sizes)[0] == 0
    groups = read_set(name)
    assert sum(len(group.rows) for group in groups) == 30
    assert len(groups) > 3
    for group in groups:
        for points, tour in zip(group.points, group.tours, strict=True):
            assert length(points, tour) == pytest.approx(optimum(points))
