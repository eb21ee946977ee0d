"""Every setting, once: its default, its help, what is a valid value, and where it applies."""

import dataclasses
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from pointer_tsp.errors import InputError

MAX_SET_CITIES = 20_000  # in one instance of a set; `solve` takes far more
MAX_TRAINING_CITIES = 1_000
MAX_SET_POINTS = 100_000_000  # cities in a whole generated set

# Defaults that depend on the model, and then on the objective.
MODELS: dict[str, dict[str, Any]] = {
    "stepwise": {"hidden_dim": 64, "num_layers": 6, "min_data_length": 16, "max_data_length": 100},
    "lstm": {"hidden_dim": 128, "num_layers": 1, "min_data_length": 5, "max_data_length": 10},
}
_SMALL = {"min_data_length": 20, "max_data_length": 20}
OBJECTIVES: dict[str, dict[str, Any]] = {
    "imitation": {"lr_start": 0.004},
    "reinforce": {"lr_start": 0.001, **_SMALL},
    "actor_critic": {"lr_start": 0.001, **_SMALL},
    "self_improve": {"lr_start": 0.004, **_SMALL},
}
ARCHITECTURE = ("model", "hidden_dim", "num_layers", "num_glimpse", "window")

# The commands that a setting applies to. Training ends with an evaluation, so it takes those too.
TRAIN, EVALUATE, SOLVE, GENERATE, EXPORT = "train", "evaluate", "solve", "generate", "export"
TESTING = (TRAIN, EVALUATE)
DECODING = (TRAIN, EVALUATE, SOLVE)
NETWORK = (TRAIN, EVALUATE, SOLVE, EXPORT)
EVERY = (*NETWORK, GENERATE)


@dataclass(frozen=True)
class Option:
    group: str
    default: Any  # None where a preset gives it, or where the setting is off
    help: str
    commands: tuple[str, ...]
    choices: Collection[str] = ()
    within: tuple[float, float] = (0, 2**31 - 1)  # of a number, both ends included
    only: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)  # other settings it needs


_UNSET: Any = object()


def _group(name: str, *usual: str) -> Any:
    def option(default: Any, help: str, commands: tuple[str, ...] = usual, **rules: Any) -> Any:
        metadata = {"option": Option(name, default, help, commands, **rules)}
        return field(default=_UNSET, metadata=metadata)

    return option


def _least(low: float, high: float = 2**31 - 1) -> dict[str, Any]:
    return {"within": (low, high)}


_general = _group("General", *EVERY)
_data = _group("Data", TRAIN)
_model = _group("Model", *NETWORK)
_training = _group("Training", TRAIN)
_optimiser = _group("Optimiser", TRAIN)
_report = _group("Reports and checkpoints", TRAIN)
_decoding = _group("Making tours", *DECODING)
_evaluation = _group("Evaluation", *TESTING)
_solve = _group("solve FILE", SOLVE)
_generate = _group("generate", GENERATE)


# fmt: off
@dataclass(frozen=True, kw_only=True)
class Config:
    """All settings, under the names of their flags. `given` names those that were not left out."""

    task: str = _general("tsp", "The problem. Must start with 'tsp'; names the run folder.")
    is_train: bool = _general(False, "Train, instead of evaluating.")
    load_path: str = _general("", "A run folder, a checkpoint, 'latest' or 'shipped'. In training, "
                              "the weights to start from. Otherwise the default is 'shipped'.",
                              NETWORK)
    log_dir: str = _general("logs", "Where run folders go.", NETWORK)
    data_dir: str = _general("data", "Where labels and references are cached.", TESTING)
    output: str = _general("", "The file (solve, generate) or folder (export) to write.",
                           (SOLVE, GENERATE, EXPORT))
    random_seed: int = _general(123, "The seed of all randomness.", (*DECODING, GENERATE))
    gpu_memory_fraction: float = _general(1.0, "The share of each GPU's memory to take; at 1 it is "
                                          "taken as needed.", NETWORK, **_least(0.001, 1))
    log_level: str = _general("INFO", "How much to log.",
                              choices=("DEBUG", "INFO", "WARN", "WARNING", "ERROR"))
    debug: bool = _general(False, "Run TensorFlow eagerly, and show tracebacks.")

    min_data_length: int = _data(None, "The fewest cities in an instance.", (TRAIN, GENERATE),
                                 **_least(1, MAX_SET_CITIES))
    max_data_length: int = _data(None, "The most cities in an instance.", (TRAIN, GENERATE),
                                 **_least(1, MAX_SET_CITIES))
    distribution: str = _data("uniform", "How cities are placed.", (TRAIN, GENERATE),
                              choices=("uniform", "clustered", "stretched", "drilled", "mixed"))
    train_num: int = _data(1_000_000, "Training instances; one pass is an epoch.", **_least(1))
    valid_num: int = _data(128, "Validation instances.", **_least(1, 100_000))
    train_data: str = _data("", "Train on this set instead of generated instances.")
    valid_data: str = _data("", "Validate on this set. Otherwise instances are generated, or held "
                            "out from --train_data.")

    model: str = _model("stepwise", "The network.", choices=MODELS)
    hidden_dim: int = _model(None, "Its width.", **_least(4, 2048))
    num_layers: int = _model(None, "Its depth.", **_least(1, 64))
    window: int = _model(14, "How many of the nearest unvisited cities it can point at.",
                         only={"model": ("stepwise",)}, **_least(2, 128))
    num_glimpse: int = _model(1, "Attention rounds before pointing.", only={"model": ("lstm",)},
                              **_least(0, 16))

    objective: str = _training("imitation", "What to learn from.",
                               choices=OBJECTIVES)
    states: str = _training("own", "Imitate in the states that the model reaches, or in those of "
                            "the reference tours (the default with --train_data).",
                            choices=("own", "reference"),
                            only={"objective": ("imitation",), "model": ("stepwise",)})
    baseline: str = _training("shared", "What a tour's length is compared with.",
                              choices=("shared", "rollout", "exponential"),
                              only={"objective": ("reinforce",)})
    batch_size: int = _training(128, "Examples in one update, over all devices: single steps for "
                                "the stepwise model, tours for the LSTM.", **_least(1, 65536))
    max_step: int = _training(5000, "Stop at this step.")
    max_minutes: float | None = _training(None, "Stop after this much wall time. Given alone, it "
                                          "lifts the step limit.", **_least(1e-6))
    target_gap: float | None = _training(None, "Stop at this validation gap, in percent.",
                                         **_least(-100))
    target_loss: float | None = _training(None, "Stop at this validation loss.")
    target_accuracy: float | None = _training(None, "Stop at this validation step accuracy.",
                                              **_least(0, 1))
    patience: int | None = _training(None, "Stop after this many reports without a better gap.",
                                     **_least(1))
    export_dir: str = _training("", "Export the best model here when training ends.")
    strategy: str = _training("auto", "One device, all of this machine's GPUs, or the machines in "
                              "TF_CONFIG.", choices=("auto", "mirrored", "multi_worker"))

    optimizer: str = _optimiser("muon", "The update rule.",
                                choices=("muon", "adam", "adamw", "sgd", "momentum", "adagrad"))
    lr_start: float = _optimiser(None, "The learning rate, before decay.", **_least(0, math.inf))
    lr_schedule: str = _optimiser("linear", "How it decays. --lr_decay_step or --lr_decay_rate "
                                  "alone mean exponential, --lr_boundaries piecewise.",
                                  choices=("linear", "cosine", "constant", "exponential",
                                           "piecewise"))
    lr_decay_step: int = _optimiser(5000, "Steps between decays.",
                                    only={"lr_schedule": ("exponential",)}, **_least(1))
    lr_decay_rate: float = _optimiser(0.96, "The factor of each decay.", **_least(0, 1),
                                      only={"lr_schedule": ("exponential", "piecewise")})
    lr_boundaries: tuple[int, ...] = _optimiser((), "The steps at which to decay, as 1000,2000.",
                                                only={"lr_schedule": ("piecewise",)})
    lr_warmup_step: int = _optimiser(30, "Steps over which the rate rises from zero.")
    weight_decay: float = _optimiser(0.02, "L2 decay; decoupled for muon and adamw. For the others "
                                     "the default is 0.")
    max_grad_norm: float = _optimiser(1.0, "Clip the gradient to this norm; 0 does not clip.")

    model_dir: str = _report("", "The run folder, resumed if it has a checkpoint. The default is a "
                             "new one in --log_dir.")
    log_step: int = _report(500, "Steps between validation reports.", **_least(1))
    num_log_samples: int = _report(3, "Predicted and true tours to print in a report.")
    sample_model_dir: str = _report("", "Where <step>.png goes. The default is the run folder.")
    sample_image_grid: tuple[int, ...] = _report((2, 3), "Rows and columns of pairs of tours in "
                                                 "it, as 2,3.", **_least(1, 16))
    checkpoint_secs: float = _report(60.0, "Seconds between checkpoints; 0 turns this off.")
    checkpoint_steps: int = _report(0, "Also save every so many steps.")
    checkpoint_epochs: int = _report(0, "Also save every so many epochs.")
    max_num_checkpoints: int = _report(3, "How many to keep, besides the best.", **_least(1))
    profile: tuple[int, ...] = _report((), "Profile from one step to another, as 10,20.")

    decode: str = _decoding(None, "The decoder. The default is greedy; in solve, reconstruct.",
                            choices=("greedy", "sample", "beam", "reconstruct"))
    width: int = _decoding(16, "Samples or beams.", only={"decode": ("sample", "beam")},
                           **_least(1, 16384))
    temperature: float = _decoding(1.0, "Of sampling; lower is closer to greedy.",
                                   only={"decode": ("sample",)})
    augment: int = _decoding(1, "Take the best of this many starts and reflections.",
                             **_least(1, 4096))
    time_limit: float | None = _decoding(None, "Seconds of search for an instance. The default is "
                                         "1 for reconstruct; in solve it grows with the size.")
    polish: bool | None = _decoding(None, "Run classical local search afterwards. On by default in "
                                    "solve only.")
    exact: bool = _decoding(False, "Prove optimality with HiGHS: of the tour in solve, of the "
                            "references otherwise.", (*DECODING, GENERATE))

    test_data: str = _evaluation("", "The set to evaluate on. The default is test.data.npy, here "
                                 "or in --data_dir, made if it is missing.")
    test_num: int | None = _evaluation(None, "Evaluate only the first so many instances. In "
                                       "generate, how many to write (10000).",
                                       (*TESTING, GENERATE), **_least(1))
    references: bool = _evaluation(True, "Compare with reference tours and classical baselines.")
    tours_out: str = _evaluation("", "Write the tours to this .npy file.")
    top_k: int = _evaluation(1, "Write the best so many distinct tours of each instance.",
                             only={"decode": ("beam",)}, **_least(1, 16384))
    worst: int = _evaluation(0, "List so many instances with the largest gaps.", **_least(0, 64))
    plot: str = _evaluation("", "Draw the --worst instances (.png), or in solve the tour (.png, "
                            ".svg) or the network's choices (.gif).", DECODING)

    json: bool = _solve(False, "Print one JSON object.")
    start: str = _solve("", "The first city, by its id or name.")
    end: str = _solve("", "The last city of an open path.")
    open: bool = _solve(False, "Find an open path, with a free end.")
    tour: str = _solve("", "Score this tour; with --polish, improve it.")
    columns: str = _solve("", "Which columns to read, as x=East,y=North,id=Site.")
    input_kind: str = _solve("auto", "What an ambiguous table holds.",
                             choices=("auto", "points", "latlon", "matrix"))

    labels: bool = _generate(False, "Write reference tours too (.npz or .txt).")

    given: frozenset[str] = field(init=False, repr=False, compare=False)
    # fmt: on

    def __post_init__(self) -> None:
        given = {name: value for name in OPTIONS if (value := getattr(self, name)) is not _UNSET}
        given = {name: _checked(name, value) for name, value in given.items()}
        values = {name: option.default for name, option in OPTIONS.items()} | _implied(given) | given
        for name, value in {**values, "given": frozenset(given)}.items():
            object.__setattr__(self, name, value)
        _check_together(self)

    def replace(self, **changes: Any) -> "Config":
        """A copy with some settings changed. Defaults that depend on them follow."""
        return Config(**{name: getattr(self, name) for name in self.given} | changes)

    def with_architecture(self, stored: Mapping[str, Any], source: object) -> "Config":
        """Take the architecture of stored weights, unless that contradicts a given setting."""
        for name in ARCHITECTURE:
            asked, needs = getattr(self, name), OPTIONS[name].only.get("model")
            matters = needs is None or stored["model"] in needs
            if name in self.given and matters and asked != stored[name]:
                raise InputError(f"{source} has --{name}={stored[name]}, not {asked}")
        new = [name for name in ARCHITECTURE if name not in self.given]
        return self.replace(**{name: stored[name] for name in new})

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in OPTIONS}

    @property
    def step_limit(self) -> float:
        lifted = self.max_minutes is not None and "max_step" not in self.given
        return math.inf if lifted else self.max_step

    def unused(self, command: str) -> list[str]:
        """Say, of each given setting that `command` will not use, why not."""
        reasons = []
        for name in sorted(self.given):
            option = OPTIONS[name]
            if command not in option.commands:
                reasons.append(f"--{name} has no effect: it does not apply to {command}")
                continue
            for other, values in option.only.items():
                if getattr(self, other) not in values:
                    reasons.append(f"--{name} has no effect without --{other}={'|'.join(values)}")
        return reasons


OPTIONS: dict[str, Option] = {
    item.name: item.metadata["option"] for item in dataclasses.fields(Config) if item.init
}
TYPES: dict[str, Any] = {item.name: item.type for item in dataclasses.fields(Config)}


def _checked(name: str, value: Any) -> Any:
    """Refuse a value that is wrong whatever the other settings are."""
    option, kind = OPTIONS[name], TYPES[name]
    if value is None and isinstance(None, kind if kind != tuple[int, ...] else tuple):
        return None
    if option.choices:
        for choice in option.choices:
            if str(value).lower() == choice.lower():
                return choice
        raise InputError(f"--{name} must be one of {', '.join(option.choices)}, not {value!r}")
    if kind is str:
        return str(value)
    if kind in (bool, bool | None):
        return bool(value)
    low, high = option.within
    whole = kind not in (float, float | None)
    for number in value if kind == tuple[int, ...] else [value]:
        if not (low <= number <= high and math.isfinite(number)) or (whole and number % 1):
            wanted = "a whole number" if whole else "a number"
            raise InputError(f"--{name} must be {wanted} from {low} to {high}, not {number}")
    if kind == tuple[int, ...]:
        return tuple(map(int, value))
    return int(value) if whole else float(value)


def _implied(given: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that follow from other settings."""
    values = MODELS[given.get("model", "stepwise")] | OBJECTIVES[given.get("objective", "imitation")]
    values["decode"] = "greedy"
    if "max_data_length" in given:
        values["min_data_length"] = min(values["min_data_length"], given["max_data_length"])
    if "min_data_length" in given:
        values["max_data_length"] = max(values["max_data_length"], given["min_data_length"])
    if given.get("train_data"):
        values["states"] = "reference"
    if "lr_boundaries" in given:
        values["lr_schedule"] = "piecewise"
    elif "lr_decay_step" in given or "lr_decay_rate" in given:
        values["lr_schedule"] = "exponential"
    if given.get("optimizer", "muon") not in ("muon", "adamw"):
        values["weight_decay"] = 0.0
    return values


def _check_together(config: Config) -> None:
    """Refuse settings that contradict each other."""
    profile = config.profile
    faults = {
        f"--task must start with 'tsp', the only problem here, not {config.task!r}": (
            not config.task.lower().startswith("tsp")
        ),
        "--task names a folder, so it cannot hold a slash": "/" in config.task or "\\" in config.task,
        "--min_data_length is above --max_data_length": (
            config.min_data_length > config.max_data_length
        ),
        "--hidden_dim must be a multiple of 4, the number of attention heads": (
            config.model == "stepwise" and config.hidden_dim % 4
        ),
        "--lr_schedule=piecewise needs --lr_boundaries": (
            config.lr_schedule == "piecewise" and not config.lr_boundaries
        ),
        "--sample_image_grid takes rows and columns, as 2,3": len(config.sample_image_grid) != 2,
        "--profile takes a first and a later last step, as 10,20": (
            profile and (len(profile) != 2 or profile[0] >= profile[1])
        ),
        "--top_k cannot be above --width": config.decode == "beam" and config.top_k > config.width,
        "--worst needs references; leave out --noreferences": config.worst and not config.references,
    }
    for message, found in faults.items():
        if found:
            raise InputError(message)
