import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pointer_tsp
from tests.support import ROOT

PACKAGE = ROOT / "pointer_tsp"
# Each may import only those before it, even inside a function or only for its types.
ORDER = """support problem formats classical planning drawing layers methods utils config
registration checkpoints data_loader model solving evaluation training trainer api cli main __init__
__main__"""


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


TREES = {name_of(path): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}
IMPORTS = {
    module: {
        inner if (inner := f"{node.module}.{alias.name}") in TREES else node.module
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("pointer_tsp")
        for alias in node.names
    }
    for module, tree in TREES.items()
}


def test_imports_point_one_way():
    def rank(module):
        return ORDER.split().index([*module.split("."), "__init__"][1])

    for module, imported in IMPORTS.items():
        assert [other for other in imported if rank(other) > rank(module)] == [], module


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(TREES)


def test_the_training_loop_knows_no_method_and_no_method_knows_the_other():
    for module, imported in IMPORTS.items():
        for method in "multifragment", "autoregressive":
            ignorant = module.startswith(("pointer_tsp.train", "pointer_tsp.evaluation"))
            ignorant |= module.startswith("pointer_tsp.methods.") and method not in module
            if ignorant and module != "pointer_tsp.methods.registry":
                assert not any(method in other for other in imported), module


def test_choosing_an_engine_evaluating_and_the_pools_workers_import_no_tensorflow():
    modules = "evaluation.compare solving.command training.starting methods.multifragment.pool"
    code = "".join(f"import pointer_tsp.{name};" for name in modules.split())
    code += "import sys; assert 'tensorflow' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_every_public_name_exists_and_is_on_the_reference_page():
    page = (ROOT / "docs" / "api.md").read_text()
    for name in pointer_tsp.__all__:
        assert getattr(pointer_tsp, name).__name__ == name
        assert f"`{name}" in page
