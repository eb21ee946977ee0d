import ast
import subprocess
import sys

import pointer_tsp
from tests.support import ROOT

PACKAGE = ROOT / "pointer_tsp"
# Each may import only those before it. An import inside a function is exempt: it is there to
# keep a slow library unloaded.
ORDER = """compat support problem utils formats classical drawing cache layers models config
registration checkpoints decoding engines data_loader model solving evaluation export training
trainer cli main __init__ __main__"""
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}


def test_imports_point_one_way():
    rank = {name: k for k, name in enumerate(ORDER.split())}
    for path, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("pointer_tsp"):
                imported = [*node.module.split("."), node.names[0].name][1]
                assert rank[imported] <= rank[path.parts[0].removesuffix(".py")], (path, imported)


def test_choosing_an_engine_and_evaluating_import_no_tensorflow():
    code = (
        "import sys, pointer_tsp.evaluation.evaluate, pointer_tsp.solving.command;"
        "assert 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_every_public_name_exists_and_is_on_the_reference_page():
    page = (ROOT / "docs" / "api.md").read_text()
    for name in pointer_tsp.__all__:
        assert getattr(pointer_tsp, name).__name__ == name
        assert f"`{name}" in page
