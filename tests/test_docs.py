import json
import re

import pytest

from pointer_tsp import Config, Model
from tests.support import ROOT, cities


@pytest.mark.usefixtures("registries")
def test_the_notebook_runs():
    cells, names = json.loads((ROOT / "docs" / "tour.ipynb").read_text())["cells"], {}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    names["plt"].close("all")
    assert names["mean"] > names["half_width"] > 0  # a few seconds of training do not catch up
    assert names["greedy"].lengths == pytest.approx(names["result"].rival.lengths)


@pytest.mark.usefixtures("registries")
def test_the_code_on_the_extending_page_trains_stops_and_evaluates():
    page, names = (ROOT / "docs" / "extending.md").read_text(), {"__name__": "mine"}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["run"].stop_reason == "good enough"
    assert names["result"].gap < 30  # on uniform cities, where a random tour is at about 170
    assert ((names["gates"] > 0) & (names["gates"] < 1)).all()
    assert all(
        f"`{name}`" in page
        for name in (*names["graph"].node_features, *names["graph"].edge_features)
    )
    for model in "blind", "two_distances", "central", "ten_nearest":
        assert sorted(Model(Config(model=model)).decode(cities(1, 6)).tours[0]) == list(range(6))


def test_every_link_between_pages_leads_to_a_file():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#=]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
