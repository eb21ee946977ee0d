"""The manual's commands and Python run as they are written, but for their sizes."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import pointer_tsp
from pointer_tsp import Config, Model
from scripts.reference import PAGES
from tests.support import ROOT, cities, length

DOCS = ROOT / "docs"
SMALL_TRAINING = {"max_step": 3, "num_layers": 1, "max_data_length": 16, "valid_num": 4}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]


def run_python(page):
    """Returns the names that the page defines."""
    names = {"__name__": "mine"}
    exec("\n".join(blocks(page, "python")), names)
    return names


def arguments(command, **smaller):
    """What follows `uv run main.py`, with these flags in place of the command's own."""
    uv, run, program, *words = shlex.split(command, comments=True)
    assert (uv, run) == ("uv", "run")
    assert program in ("main.py", "mine.py")
    kept = [word for word in words if word.removeprefix("--").partition("=")[0] not in smaller]
    return kept + [f"--{name}={value}" for name, value in smaller.items()]


@pytest.mark.usefixtures("registries")
def test_the_notebook_runs():
    cells, names = json.loads((DOCS / "tour.ipynb").read_text())["cells"], {}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    names["plt"].close("all")
    assert names["mean"] > names["half_width"] > 0  # a few seconds of training do not catch up
    assert names["greedy"].lengths == pytest.approx(names["result"].rival.lengths)


@pytest.mark.usefixtures("registries")
def test_the_training_tutorial_trains_evaluates_and_compares_a_changed_network(cli):
    run_python("tutorials/train.md")  # mine.py, whose commands `cli` then runs
    for command in commands("tutorials/train.md"):
        if "tensorboard" in command:
            (events,) = Path(command.split("--logdir ")[1]).glob("*/validation")
            assert "gap" in EventAccumulator(str(events)).Reload().Tags()["tensors"]
            continue
        smaller = SMALL_TRAINING if "--is_train" in command else {}
        status, out, err = cli(*arguments(command, test_num=8, **smaller))
        assert status == 0, err
        assert "test result" in out
        assert "no effect" not in err
    assert Path("worst.png").exists()
    assert "95%" in out
    assert json.loads(Path("logs/ungated/config.json").read_text())["config"]["model"] == "ungated"


def test_the_planning_tutorial_prints_what_it_shows_and_makes_the_drivers_pages(cli):
    Path("data").mkdir()
    for name in "deliveries.csv", "fleet.csv":
        shutil.copy(ROOT / "data" / name, "data")
    printed = Path("data/deliveries.csv").read_text()
    for command in commands("tutorials/plan.md"):
        status, out, err = cli(*arguments(command, time_limit=0.5))
        assert status == (2 if command.endswith("# refused") else 0), err
        printed += out
    for block in blocks("tutorials/plan.md", "text"):
        assert set(block.splitlines()) <= set(printed.splitlines())
    assert "given: tour" in out
    assert "Bakery" in Path("plan.html").read_text()


@pytest.mark.usefixtures("registries")
def test_the_own_loss_distribution_and_tracker_train_together(monkeypatch):
    run_python("how-to/loss.md")
    run_python("how-to/distribution.md")
    small = {"num_layers": 2, "max_data_length": 20, "test_num": 20}
    own = {"objective": "focal", "distribution": "ring"}
    monkeypatch.setitem(vars(pointer_tsp), "Config", lambda **given: Config(**given | small | own))
    names = run_python("how-to/track.md")
    assert names["run"].stop_reason == "good enough"
    assert names["result"].gap < 30  # on uniform cities, where a random tour is at about 170
    rows = list(map(json.loads, Path("metrics.jsonl").read_text().splitlines()))
    assert [row["step"] for row in rows] == list(range(1, names["run"].step + 1))
    assert rows[-1]["validation/gap"] == names["run"].report.metrics["gap"]


@pytest.mark.usefixtures("registries")
@pytest.mark.parametrize(
    ("page", "models"),
    [
        ("ablate", ["blind"]),
        ("graph", ["central", "ten_nearest"]),
        ("step-network", ["two_distances"]),
    ],
)
def test_the_own_models_make_tours(page, models):
    run_python(f"how-to/{page}.md")
    for model in models:
        assert sorted(Model(Config(model=model)).decode(cities(1, 6)).tours[0]) == list(range(6))


def test_the_own_loop_shows_gates_of_a_graph_whose_features_are_all_explained():
    names = run_python("how-to/network.md")
    assert ((names["gates"] > 0) & (names["gates"] < 1)).all()
    page = (DOCS / "how-it-works" / "features.md").read_text()
    for name in (*names["graph"].node_features, *names["graph"].edge_features):
        assert f"`{name}`" in page


@pytest.mark.parametrize("model", ["matrix", "windows", "cvrp"])
def test_every_feature_of_the_other_problems_is_explained(model):
    pages = "".join(path.read_text() for path in (DOCS / "how-it-works").glob("*.md"))
    graph = Config(model=model).spec.settings.observation
    for name in (*graph.node_features, *graph.edge_features):
        assert f"`{name.removeprefix('joined_')}`" in pages


def test_a_model_is_called_from_python():
    names = run_python("how-to/python.md")
    assert names["lengths"][0] == pytest.approx(length(names["points"][0], names["tours"][0]))
    assert names["samples"].tours.shape == (4, 8, 20)
    assert names["heatmap"][0, 5] == 1


def test_an_exported_model_makes_tours(cli):
    (command,) = commands("how-to/export.md")
    small = ROOT / "tests" / "stored" / "released" / "multifragment"  # it is traced sooner
    assert cli(*arguments(command, load_path=small))[0] == 0
    tours = run_python("how-to/export.md")["tours"].numpy()
    assert (np.sort(tours) == np.arange(50)).all()


def test_the_solver_is_called_from_a_program():
    assert sorted(run_python("how-to/embed.md")["today"].tour) == list("BCDEFG")


def test_every_how_to_page_with_python_is_run_above():
    source = Path(__file__).read_text()
    for page in (DOCS / "how-to").glob("*.md"):
        if blocks(page, "python"):
            assert f'"how-to/{page.name}"' in source or f'("{page.stem}", [' in source


@pytest.mark.parametrize("name", PAGES)
def test_the_generated_pages_are_up_to_date(name):
    assert (DOCS / name).read_text() == PAGES[name](), "run python -m scripts.reference"


def test_every_link_between_pages_leads_to_a_file_and_a_heading():
    """MkDocs checks docs/ too, but not the README or the changelog."""
    for page in [*ROOT.glob("*.md"), *DOCS.rglob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#=]*)#?([^)=]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, (page.name, name, anchor)
