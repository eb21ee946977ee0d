import re

from pointer_tsp.config import MODELS
from tests.support import ROOT


def test_the_code_on_the_extending_page_trains_stops_and_evaluates():
    page, names = (ROOT / "docs" / "extending.md").read_text(), {}
    try:
        exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    finally:
        MODELS.pop("two_distances", None)
    assert names["run"].stop_reason == "better than nearest neighbour"
    assert names["result"].gap < 15


def test_every_link_between_pages_leads_to_a_file():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#=]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
