"""The one table of released names that have moved, and the import hook that serves them."""

import functools
import inspect
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from operator import attrgetter
from pkgutil import resolve_name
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
    "classical.record": "classical.incumbent",
    "classical.regions": "classical.search.regions",
    "classical.regrets": "classical.search.regrets",
    "classical.restarts": "classical.search.restarts",
    "classical.sparse_tree": "classical.bounds.sparse_tree",
    "classical.subtours": "classical.bounds.subtours",
    "classical.threads": "support.threads",
    "decoding.graph": "decoding.rollouts.compiled",
    "decoding.reconstruction": "decoding.rollouts.reconstruction",
    "decoding.steps": "decoding.rollouts.steps",
    "decoding.walker": "decoding.rollouts.runner",
    "decoding.walks": "decoding.rollouts.assembly",
    "errors": "support.errors",
    "files": "support.files",
    "flags": "cli.flags",
    "formats.checkpoint": "checkpoints.archive",
    "formats.run_folder": "checkpoints.run_folder",
    "generate": "cli.generate",
    "models.blocks": "models.autoregressive.blocks",
    "models.cascade": "models.autoregressive.cascade",
    "models.critic": "models.autoregressive.critic",
    "models.interface": "models.autoregressive.interface",
    "models.lstm": "models.autoregressive.lstm",
    "models.stepwise": "models.autoregressive.stepwise",
    "models.view": "models.autoregressive.features",
    "options": "support.options",
    "runtime": "support.runtime",
    "seeds": "support.seeds",
    "solving.terminal": "solving.progress",
    "stored": "checkpoints.finding",
    "terminal": "support.terminal",
    "training.examples": "training.trajectories.examples",
    "training.objectives.base": "training.trajectories.rounds",
    "training.objectives.imitation": "training.trajectories.imitation",
    "training.objectives.own_states": "training.trajectories.dagger",
    "training.objectives.reinforce": "training.trajectories.reinforce",
    "variables": "checkpoints.variables",
}

# In each of today's modules, from a released name to today's: "name" or "module:name". A key
# "Class.name" is a method or an attribute, under the class's name of today.
RENAMED = {
    "classical.incumbent": {"Record": "Incumbent"},
    "classical.search.lin_kernighan": {"Agenda": "DontLookQueue"},
    "config": {"ARCHITECTURE": "compat:ARCHITECTURE", "STORED": "compat:STORED"},
    "data_loader": {"Row": "Example"},
    "decoding.decoder": {
        "Decoder.longest_stretch": "compat:longest_stretch",
        "Decoder.walker": "engine",
    },
    "decoding.rollouts.assembly": {"Walks": "Rollouts", "assembled": "assemble"},
    "decoding.rollouts.compiled": {"GraphEngine": "CompiledLoop"},
    "decoding.rollouts.runner": {
        "AnyRows": "decoding.rollouts.compiled:AnyRows",
        "RolloutRunner.walk": "rollout",
        "Walker": "decoding.rollouts.rollout_engine:RolloutEngine",
        "XLA_STEPS": "engines:LONG_STEPS",
    },
    "decoding.rollouts.steps": {
        "SURE_ENOUGH": "CONFIDENT",
        "drawn": "sample_cities",
        "extended": "extend_beams",
        "first_bar": "first_threshold",
        "likeliest": "pick_likeliest",
        "moved_or_turned": "move_or_turn",
    },
    "model": {"Builder": "models.registry:Part", "NETWORKS": "models.registry:MODELS"},
    "models.autoregressive.blocks": {"coarsened": "coarsen"},
    "models.autoregressive.cascade": {
        "Cascade.sure": "threshold",
        "SURE": "models.autoregressive:SURE",
        "grown": "grow_weights",
    },
    "models.autoregressive.features": {
        "Scene": "Observation",
        "View": "Features",
        "look": "get_features",
    },
    "models.autoregressive.interface": {"State.moved": "move", "State.turned": "turn"},
    "models.autoregressive.lstm": {"Encoding": "LSTMEncoding"},
    "models.autoregressive.stepwise": {
        "Stepwise.look": "get_features",
        "Stepwise.scene": "observe",
    },
    "solving.logbook": {"Logbook.record": "incumbent"},
    "solving.network": {
        "SCAN_SECONDS": "compat:SCAN_SECONDS",
        "STEP_SECONDS": "compat:STEP_SECONDS",
    },
    "trainer": {"Trainer.walker": "objective.learner"},
    "training.callbacks": {"Run.figures": "metrics"},
    "training.objectives": {"Objective": "training.trajectories.rounds:RoundObjective"},
    "training.trajectories.dagger": {
        "OwnStates": "DAgger",
        "WALKED_PER_LEARNED": "VISITED_PER_LEARNED",
    },
    "training.trajectories.examples": {
        "along": "label_paths",
        "drawn_states": "sample_states",
        "joined": "join_batches",
        "viewed": "augment",
        "viewed_with_tours": "augment_with_tours",
    },
    "training.trajectories.imitation": {"along_tours": "label_tours"},
    "training.trajectories.losses": {"TeacherForcingValidator.walker": "runner"},
    "training.trajectories.rounds": {
        "Objective": "RoundObjective",
        "RoundObjective.judge": "state_losses",
        "RoundObjective.walker": "runner",
        "training_walker": "training_runner",
    },
    "training.update": {
        "ROWS_PER_CORE": "training.objectives.protocol:ROWS_PER_CORE",
        "Update.on_cores": "compat:update_on",
        "Update.on_devices": "compat:update_on",
    },
    "training.validation": {
        "LOSS_STATES": "training.trajectories.losses:LOSS_STATES",
        "ROWS": "training.trajectories.losses:ROWS",
        "Report.figures": "metrics",
        "Validation": "training.trajectories.losses:TeacherForcingValidator",
    },
}

# From a released parameter's name to those that it may have today.
KEYWORDS = {
    "bar": ("threshold",),
    "figures": ("metrics",),
    "interest": ("priority",),
    "record": ("incumbent",),
    "scene": ("observation",),
    "scores": ("carry",),
    "walker": ("runner", "policy", "engine"),
}

# What was released, and nothing uses any more.
ARCHITECTURE = ("model", "hidden_dim", "num_layers", "num_glimpse", "window")
STORED = (*ARCHITECTURE, "sure")
STEP_SECONDS, SCAN_SECONDS = 3e-4, 1e-8


def longest_stretch(self: Any, size: int) -> int:
    longest = resolve_name(f"{PACKAGE}decoding.rollouts.reconstruction:longest_stretch")
    return min(longest(size, self.seconds), size + self.closed)


def update_on(self: Any, batch: Any, rate: Any) -> Any:
    return self(batch, float(rate))


class _Hook(MetaPathFinder, Loader):
    """Importing a released name gives the very module that took its place, with its old names."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        inside = name.removeprefix(PACKAGE) if name.startswith(PACKAGE) else ""
        if inside in MOVED:
            return ModuleSpec(name, self)
        if inside not in RENAMED and inside not in MOVED.values():
            return None
        spec: Any = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_add(module: ModuleType) -> None:
            execute(module)
            _add_old_names(module, RENAMED.get(inside, {}))

        spec.loader.exec_module = execute_and_add
        return spec

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = import_module(PACKAGE + MOVED[name.removeprefix(PACKAGE)])


def install() -> None:
    sys.meta_path.insert(0, _Hook())


def _add_old_names(module: ModuleType, names: dict[str, str]) -> None:
    for value in list(vars(module).values()):
        if getattr(value, "__module__", None) == module.__name__:
            _accept_old_keywords(module, value)
    for old, new in names.items():
        if "." in old:
            _add_old_member(getattr(module, old.split(".")[0]), old.split(".")[1], new)

    def missing(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        new = names[name]
        return resolve_name(PACKAGE + new) if ":" in new else getattr(module, new)

    vars(module)["__getattr__"] = missing


def _add_old_member(owner: Any, old: str, new: str) -> None:
    if ":" in new:
        setattr(owner, old, resolve_name(PACKAGE + new))
        return
    if not inspect.isfunction(method := vars(owner).get(new)):
        setattr(owner, old, property(attrgetter(new), lambda self, x: setattr(self, new, x)))
        return

    def adopt(subclass: type, **keywords: Any) -> None:
        """A subclass that overrides the old name overrides the new one, and the other way round."""
        inherited(subclass, **keywords)
        for source, target in (old, new), (new, old):
            if source in vars(subclass) and target not in vars(subclass):
                setattr(subclass, target, vars(subclass)[source])

    inherited = getattr(vars(owner).get("__init_subclass__"), "__func__", lambda *_: None)
    setattr(owner, old, method)
    owner.__init_subclass__ = classmethod(adopt)


def _accept_old_keywords(owner: Any, value: Any) -> None:
    if inspect.isclass(value):
        for member in filter(inspect.isfunction, list(vars(value).values())):
            _accept_old_keywords(value, member)
    elif inspect.isfunction(value) and vars(owner).get(value.__name__) is value:
        today = {*inspect.signature(value).parameters}
        today |= {"priority"} if "labels" in today else set()  # one of label_paths's **labels
        names = {old: new for old in KEYWORDS.keys() - today for new in today & {*KEYWORDS[old]}}
        if names:
            setattr(owner, value.__name__, _translating(value, names))


def _translating(function: Callable[..., Any], names: dict[str, str]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return function(*arguments, **{names.get(k, k): x for k, x in keywords.items()})

    return call
