"""The one table of released names that have moved, and the import hook that serves them."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

PACKAGE = "pointer_tsp."

# From the released name to today's, both inside the package.
MOVED = {
    "classical.baselines": "classical.construction.baselines",
    "classical.bound": "classical.bounds.bound",
    "classical.candidates": "classical.search.candidates",
    "classical.constructions": "classical.construction.constructions",
    "classical.cycle": "classical.search.cycle",
    "classical.deadline": "support.deadline",
    "classical.exact": "classical.bounds.exact",
    "classical.graph": "classical.search.graph",
    "classical.kicks": "classical.search.kicks",
    "classical.lin_kernighan": "classical.search.lin_kernighan",
    "classical.local_search": "classical.search.local_search",
    "classical.one_tree": "classical.bounds.one_tree",
    "classical.polish": "classical.search.polish",
    "classical.regions": "classical.search.regions",
    "classical.regrets": "classical.search.regrets",
    "classical.restarts": "classical.search.restarts",
    "classical.sparse_tree": "classical.bounds.sparse_tree",
    "classical.subtours": "classical.bounds.subtours",
    "classical.threads": "support.threads",
    "errors": "support.errors",
    "files": "support.files",
    "flags": "cli.flags",
    "formats.checkpoint": "checkpoints.archive",
    "formats.run_folder": "checkpoints.run_folder",
    "runtime": "support.runtime",
    "seeds": "support.seeds",
    "stored": "checkpoints.finding",
    "terminal": "support.terminal",
    "variables": "checkpoints.variables",
}


class _MovedModules(MetaPathFinder, Loader):
    """Importing a released name gives the very module that took its place."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        moved = name.startswith(PACKAGE) and name.removeprefix(PACKAGE) in MOVED
        return ModuleSpec(name, self) if moved else None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = import_module(PACKAGE + MOVED[name.removeprefix(PACKAGE)])


def install() -> None:
    sys.meta_path.insert(0, _MovedModules())
