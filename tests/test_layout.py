import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

import pointer_tsp
from tests.support import ROOT

PACKAGE = ROOT / "pointer_tsp"
# Each may import only those before it, even inside a function or only for its types. The solver
# comes after all of research, which therefore imports none of it.
ORDER = """support problem classical drawing layers methods problems formats utils config
registration checkpoints data_loader model evaluation training trainer solver api cli main
__init__ __main__"""
SOLVER_ORDER = """__init__ settings requirements task result reading search diagnostics check
writing solve"""


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imported_by(tree):
    """The package's modules that a module imports, in any form of the statement."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import would escape these tests"
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            names += [name if name in TREES else node.module for name in inner]
    return {name for name in names if name.startswith("pointer_tsp")}


TREES = {name_of(path): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}
IMPORTS = {module: imported_by(tree) for module, tree in TREES.items()}


@pytest.mark.parametrize(
    ("package", "order"), [("pointer_tsp", ORDER), ("pointer_tsp.solver", SOLVER_ORDER)]
)
def test_imports_point_one_way(package, order):
    def rank(module):
        part = module.removeprefix(package).removeprefix(".").split(".")[0]
        return order.split().index(part or "__init__")

    for module, imported in IMPORTS.items():
        if module.startswith(package):
            inside = [other for other in imported if other.startswith(package)]
            assert [other for other in inside if rank(other) > rank(module)] == [], module


def test_running_research_loads_nothing_of_the_solver():
    modules = "evaluation.compare evaluation.tsplib_set training.starting data_loader registration"
    code = "".join(f"import pointer_tsp.{name};" for name in modules.split())
    code += "import sys; assert 'pointer_tsp.solver' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(TREES)


def test_the_training_loop_knows_no_method_and_no_method_knows_the_other():
    for module, imported in IMPORTS.items():
        for method in "multifragment", "autoregressive":
            ignorant = module.startswith(("pointer_tsp.train", "pointer_tsp.evaluation"))
            ignorant |= module.startswith("pointer_tsp.methods.") and method not in module
            if ignorant:
                assert not any(method in other for other in imported), module


def test_choosing_an_engine_evaluating_and_the_pools_workers_import_no_tensorflow():
    modules = "evaluation.compare solver.solve training.starting methods.multifragment.pool"
    code = "".join(f"import pointer_tsp.{name};" for name in modules.split())
    code += "import sys; assert 'tensorflow' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_every_public_name_exists_and_is_on_the_reference_page():
    page = (ROOT / "docs" / "api.md").read_text()
    for name in pointer_tsp.__all__:
        assert getattr(pointer_tsp, name).__name__ == name
        assert f"\n### {name}\n" in page
