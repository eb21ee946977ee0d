"""The settings of research: each one's default, its help, its valid values, and where it applies.

`solve` has its own, in solver/settings.py, and takes those of the network from here.
"""

import dataclasses
import json
import logging
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, get_type_hints

from pointer_tsp.methods.autoregressive import SURE
from pointer_tsp.methods.multifragment.settings import STEP_SETTINGS
from pointer_tsp.methods.protocols import ModelSpec
from pointer_tsp.methods.registry import MODELS, OBJECTIVES, default_model, objective_of
from pointer_tsp.problem.base import Problem
from pointer_tsp.problem.registry import DISTRIBUTIONS, PROBLEMS, problem_of
from pointer_tsp.problems import POINTS
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.options import Files, Option, Settings, group, refuse_unknown, storable

MAX_SET_CITIES = 20_000  # in one instance of a set; `solve` takes far more
MAX_TRAINING_CITIES = 10_000
MAX_SET_POINTS = 100_000_000  # cities in a whole generated set
MOST_PRINTED = 100  # cities of a tour in a report. Thousands would push it off the screen
FINE_TUNING = 0.05  # of the usual learning rate, where training starts from stored weights

# The commands that a setting applies to. Training ends with an evaluation, so it takes those too.
TRAIN = "train"
EVALUATE = "evaluate"
SOLVE = "solve"
GENERATE = "generate"
EXPORT = "export"
COMPARE = "compare"
TABLE = "table"
HEATMAP = "heatmap"
ONE_MODEL = (TRAIN, EVALUATE)
ONE_SET = (*ONE_MODEL, COMPARE)
TESTING = (*ONE_SET, TABLE)
DECODING = (*TESTING, SOLVE)
NETWORK = (*DECODING, EXPORT, HEATMAP)
LOADING = (*ONE_MODEL, SOLVE, EXPORT, HEATMAP)
EVERY = (*NETWORK, GENERATE)

# What `Model.decode` takes.
DECODE_SETTINGS = (
    *("decode", "width", "temperature", "augment", "top_k", "both_ends", "time_limit"),
    *STEP_SETTINGS,
    *("random_seed", "engine"),
)

log = logging.getLogger(__name__)

_general = group("General", *EVERY)
_data = group("Data", TRAIN)
_model = group("Model", *NETWORK)
_training = group("Training", TRAIN)
_optimiser = group("Optimiser", TRAIN)
_report = group("Reports and checkpoints", TRAIN)
_decoding = group("Making tours", *DECODING)
_evaluation = group("Evaluation", *ONE_MODEL)
_generate = group("generate", GENERATE)
_table = group("table", TABLE)
_heatmap = group("heatmap", HEATMAP)


@dataclass(frozen=True, init=False)
class Config(Settings):
    """All settings, under the names of their flags. None is the same as leaving one out.

    Models and objectives add settings of their own. A component takes its `part` of these.
    """

    chosen: dict[str, Any] = field(repr=False, compare=False)  # as given; first, see `_explicit`

    # fmt: off
    task: str = _general("tsp", "The problem. Must start with 'tsp'; names the run folder.",
                         ONE_MODEL)
    is_train: bool = _general(False, "Train, instead of evaluating.", ONE_MODEL)
    load_path: str = _general("", "A run folder, a checkpoint, 'latest' or 'shipped'. In training, "
                              "the weights to start from. Otherwise the default is 'shipped'.",
                              LOADING)
    load_partly: bool = _general(False, "Let the architecture differ from that of --load_path: "
                                 "load the variables that fit, and name the others.", (TRAIN,))
    log_dir: str = _general("logs", "Where run folders go.", (*LOADING, TABLE))
    data_dir: str = _general("data", "Where labels and references are cached.", (*TESTING, HEATMAP))
    output: Files = _general("", "The file or folder to write.",
                             (GENERATE, EXPORT, TABLE, HEATMAP))
    random_seed: int = _general(123, "The seed of all randomness.", (*DECODING, GENERATE),
                                most=2**32 - 1)
    gpu_memory_fraction: float = _general(1.0, "The share of each GPU's memory to take; at 1 it is "
                                          "taken as needed.", NETWORK, least=0.001, most=1)
    log_level: str = _general("INFO", "How much to log.",
                              choices=("DEBUG", "INFO", "WARN", "WARNING", "ERROR"))
    debug: bool = _general(False, "Run TensorFlow eagerly, and show tracebacks.")

    min_data_length: int = _data(None, "The fewest cities in an instance.", (TRAIN, GENERATE),
                                 least=1, most=MAX_SET_CITIES)
    max_data_length: int = _data(None, "The most cities in an instance.", (TRAIN, GENERATE),
                                 least=1, most=MAX_SET_CITIES)
    distribution: str = _data("uniform", "How cities are placed; for training the multifragment "
                              "model, the default is varied.", (TRAIN, GENERATE),
                              choices=DISTRIBUTIONS)
    train_num: int = _data(1_000_000, "Training instances; one pass is an epoch.", least=1)
    valid_num: int = _data(128, "Validation instances.", least=1, most=100_000)
    train_data: str = _data("", "Train on this set instead of generated instances.")
    valid_data: str = _data("", "Validate on this set. Otherwise instances are generated, or held "
                            "out from --train_data.")

    model: str = _model(None, "The network. The default is multifragment, or that of the data's "
                        "problem. A flag that only another model takes is refused.",
                        choices=MODELS)
    hidden_dim: int = _model(None, "Its width.", least=4, most=2048)
    num_layers: int = _model(None, "Its depth.", least=1, most=64)
    window: int = _model(14, "How many of the nearest unvisited cities it can point at; 38 for the "
                         "cascade.", least=2, most=128)
    sure: float = _model(SURE, "The cascade's confidence threshold: a choice that its small "
                         "network finds so likely stands. Lower is faster. Stored weights bring "
                         "their own default.", least=0.001, most=1)
    num_glimpse: int = _model(1, "Attention rounds before pointing.", most=16)

    objective: str = _training(None, "What to learn from.", choices=OBJECTIVES)
    states: str = _training("own", "Imitate in the states that the model reaches, or in those of "
                            "the reference tours (the default with --train_data).",
                            choices=("own", "reference"),
                            only={"objective": ("imitation",)})
    regret_weight: float = _training(15.0, "Of the expected regret, beside the cross-entropy.",
                                     only={"objective": ("imitation",), "states": ("own",)})
    weigh_mistakes: bool = _training(False, "Weigh each likely edge that is wrong by how much "
                                     "longer it would make the tour. Updates take longer, so this "
                                     "pays in a long run.",
                                     only={"objective": ("imitation",), "states": ("own",)})
    entropy_weight: float = _training(0.0, "Weight of the entropy bonus, in mean edges for each "
                                      "nat; 0.05 for reinforce.",
                                      only={"objective": ("reinforce", "actor_critic")})
    baseline: str = _training("shared", "What a tour's length is compared with.",
                              choices=("shared", "rollout", "exponential"),
                              only={"objective": ("reinforce",)})
    batch_size: int = _training(128, "Examples in one update, over all devices: unfinished "
                                "tours; single steps for stepwise and cascade; whole tours for "
                                "lstm, attention, and multifragment's reinforce.",
                                least=1, most=65536)
    teacher: str = _training("", "Weights, as for --load_path, of a larger network to learn from "
                             "too: each label becomes its mean with their probability.",
                             only={"objective": ("imitation", "self_improve")})
    freeze: str = _training("", "Do not train the variables in whose names this regular "
                            "expression is found, as 'embed|layers/[01]/'.")
    unroll: int = _training(4, "Decoding steps that an update takes its examples through. The "
                            "gradient runs back through the memory of as many.", least=1, most=16)
    min_train_share: float | None = _training(None, "In training, each example has its own "
                                              "--fix_share, and this is the least. The default "
                                              "is the problem's: 0.25 for points.",
                                              only={"objective": ("imitation", "self_improve")},
                                              least=0, most=1)
    max_train_share: float | None = _training(None, "The most of those shares. The default is "
                                              "the problem's: 0.6 for points.",
                                              only={"objective": ("imitation", "self_improve")},
                                              least=0, most=1)
    pool_workers: int | None = _training(None, "Processes that label instances and take them "
                                         "further. The default is one for each spare core with a "
                                         "GPU, and otherwise 1. It changes no result.",
                                         only={"objective": ("imitation", "self_improve")},
                                         least=1, most=256)
    max_step: int = _training(3000, "Stop at this step.")
    max_minutes: float | None = _training(None, "Stop after this much wall time. Given alone, it "
                                          "lifts the step limit.", least=1e-6)
    target_gap: float | None = _training(None, "Stop at this validation gap, in percent.",
                                         least=-100)
    target_loss: float | None = _training(None, "Stop at this validation loss.")
    target_accuracy: float | None = _training(None, "Stop at this validation step accuracy.",
                                              most=1)
    patience: int | None = _training(None, "Stop after this many reports without a better gap.",
                                     least=1)
    export_dir: str = _training("", "Export the best model here when training ends.")
    strategy: str = _training("auto", "One device, all of this machine's GPUs, or the machines in "
                              "TF_CONFIG.", choices=("auto", "mirrored", "multi_worker"))

    optimizer: str = _optimiser("muon", "The update rule.",
                                choices=("muon", "adam", "adamw", "sgd", "momentum", "adagrad"))
    lr_start: float = _optimiser(None, "The learning rate, before decay. With --load_path the "
                                 "default is a twentieth of the usual one.", most=math.inf)
    lr_schedule: str = _optimiser("linear", "How it decays. --lr_decay_step or --lr_decay_rate "
                                  "alone mean exponential, --lr_boundaries piecewise.",
                                  choices=("linear", "cosine", "constant", "exponential",
                                           "piecewise"))
    lr_decay_step: int = _optimiser(5000, "Steps between decays.",
                                    only={"lr_schedule": ("exponential",)}, least=1)
    lr_decay_rate: float = _optimiser(0.96, "The factor of each decay.", most=1,
                                      only={"lr_schedule": ("exponential", "piecewise")})
    lr_boundaries: tuple[int, ...] = _optimiser((), "The steps at which to decay, as 1000,2000.",
                                                only={"lr_schedule": ("piecewise",)})
    lr_warmup_step: int = _optimiser(30, "Steps over which the rate rises from zero.")
    weight_decay: float = _optimiser(0.02, "L2 decay of the weight matrices; decoupled for muon "
                                     "and adamw. For the others the default is 0.")
    max_grad_norm: float = _optimiser(1.0, "Clip the gradient to this norm; 0 does not clip.")

    model_dir: str = _report("", "The run folder, resumed if it has a checkpoint. The default is a "
                             "new one in --log_dir.")
    log_step: int = _report(500, "Steps between validation reports.", least=1)
    num_log_samples: int = _report(3, "Predicted and true tours to print in a report, each up to "
                                   f"{MOST_PRINTED} cities.")
    sample_model_dir: str = _report("", "Where <step>.png goes. The default is the run folder.")
    sample_image_grid: tuple[int, ...] = _report((2, 3), "Rows and columns of pairs of tours in "
                                                 "it, as 2,3.", least=1, most=16)
    checkpoint_secs: float = _report(60.0, "Seconds between checkpoints; 0 turns this off.")
    checkpoint_steps: int = _report(0, "Also save every so many steps.")
    checkpoint_epochs: int = _report(0, "Also save every so many epochs.")
    max_num_checkpoints: int = _report(3, "How many to keep, besides the best.", least=1)
    profile: tuple[int, ...] = _report((), "Profile from one step to another, as 10,20.")

    decode: str = _decoding(None, "The decoder. The default is greedy; in solve --nopolish, "
                            "reconstruct.",
                            choices=("greedy", "sample", "beam", "reconstruct"))
    engine: str = _decoding("auto", "What runs the network, and in training takes its gradients. "
                            "auto is numba on a CPU, if the network is the stock one.",
                            (*DECODING, HEATMAP),
                            choices=("auto", "tensorflow", "numba"))
    both_ends: bool = _decoding(True, "Greedy decoding adds cities at either end of the path. Turn "
                                "it off for the literature's one-ended greedy.")
    width: int = _decoding(16, "Samples or beams.", only={"decode": ("sample", "beam")},
                           least=1, most=16384)
    temperature: float = _decoding(1.0, "Of sampling; lower is closer to greedy.",
                                   only={"decode": ("sample",)})
    augment: int = _decoding(1, "Take the best of this many rotations, or starts, and reflections.",
                             least=1, most=4096)
    time_limit: float | None = _decoding(None, "Seconds of search for an instance. The default is "
                                         "1 for reconstruct.")
    polish: bool | None = _decoding(None, "Run classical local search afterwards.")
    exact: bool = _decoding(False, "Prove with HiGHS that the references are optimal.",
                            (*TESTING, GENERATE))

    test_data: str = _evaluation("", "The set, TSPLIB or VRPLIB file, or folder of them to "
                                 "evaluate on. The default is test.data.npy, here or in "
                                 "--data_dir, made if it is missing.", (*ONE_SET, HEATMAP))
    test_num: int | None = _evaluation(None, "Evaluate only the first so many instances. In "
                                       "generate, how many to write (10000).",
                                       (*TESTING, GENERATE, HEATMAP), least=1)
    references: bool = _evaluation(True, "Compare with reference tours and classical baselines.",
                                   ONE_SET)
    reference_lengths: str = _evaluation("", "Take the gaps to these lengths: a .npy file, a "
                                         "number on each line, or a .csv with a column 'length'.",
                                         ONE_SET)
    tours_in: str = _evaluation("", "Evaluate these tours in place of a network's: a .npy file, a "
                                "tour on each line, or .tour or .sol files.", (EVALUATE,))
    heatmaps_in: str = _evaluation("", "Evaluate these heatmaps (.npy or .npz) in place of a "
                                   "network.", (EVALUATE,))
    tours_out: str = _evaluation("", "Write the tours to this .npy file.")
    results_out: str = _evaluation("", "Write a row for each instance to this .csv file.")
    compare_with: str = _evaluation("", "Also evaluate these weights, and give the paired "
                                    "difference with its confidence interval.")
    top_k: int = _evaluation(1, "Write the best so many distinct tours of each instance.",
                             only={"decode": ("beam",)}, least=1, most=16384)
    worst: int = _evaluation(0, "List so many instances with the largest gaps.", most=64)
    plot: Files = _evaluation("", "Draw the --worst instances (.png).")
    json: bool = _evaluation(False, "Print the result as one JSON object.", ONE_SET)

    labels: bool = _generate(False, "Write reference tours too (.npz or .txt).")

    sets: str = _table("", "Files, folders or DISTRIBUTION:SIZE, as uniform:100,tsplib/. A "
                       "distribution gives 128 instances, or --test_num.")
    models: str = _table("shipped", "What --load_path takes, or the names of shipped models, as "
                         "logs/a,shipped,cascade.")
    decoders: str = _table("", "As greedy,beam:16,sample:64,reconstruct:0.5, with a width or with "
                           "seconds. The default is --decode.")
    candidates: int = _heatmap(5, "How many edges of each city LKH's candidate file lists.",
                               least=1)
    # fmt: on

    given: frozenset[str] = field(init=False, repr=False, compare=False)  # those not left out
    own: str = field(init=False, repr=False)  # the settings that are no fields, for comparing

    def __init__(self, **settings: Any) -> None:
        if unknown := settings.keys() - OPTIONS.keys() - {"chosen", "given", "own"}:
            # `table` is only a command, so a program that says `decoder` cannot mean its flag.
            refuse_unknown(unknown, [name for name in OPTIONS if OPTIONS[name].group != "table"])
        chosen = {
            name: OPTIONS[name].checked(name, TYPES[name], value)
            for name, value in _explicit(settings).items()
            if value is not None
        }
        values = {name: option.default for name, option in OPTIONS.items()}
        values |= _implied(chosen) | chosen
        own = {name: value for name, value in values.items() if name not in _FIELDS}
        vars(self).update(values, chosen=chosen, given=frozenset(chosen), own=repr(own))
        _check_together(self)
        if "model" in chosen:  # otherwise stored weights may yet decide it
            _check_fit(self)

    def replace(self, **changes: Any) -> "Config":
        """A copy with some settings changed. Defaults that depend on them follow."""
        return Config(**self.chosen | changes)

    def file(self, name: str) -> str:
        """For a command that writes only one. Empty if there is none."""
        names = self.files(name)
        if len(names) > 1:
            raise InputError(f"--{name} is given {len(names)} times, and here takes one name")
        return "".join(names)

    @property
    def spec(self) -> ModelSpec:
        return MODELS[self.model]

    def with_architecture(
        self, stored: Mapping[str, Any], source: object, partly: bool = False
    ) -> "Config":
        """Take the model and settings of stored weights, unless that contradicts a given setting.

        A given setting overrides an adjustable one, such as `sure`. A registered subclass that
        is given as the model can take the weights of the network that it varies. If the weights
        are loaded `partly`, every given setting overrides.
        """
        model = stored["model"]
        if model not in MODELS:
            raise InputError(f"{source} needs register_model({model!r}, ...) first")
        keeps_model = self.spec.variant_of == model or (partly and "model" in self.given)
        spec = self.spec if keeps_model else MODELS[model]
        taken = {
            name: stored[name]
            for name in spec.fields
            if name in stored and MODELS[model].takes(name)
        }
        taken["model"] = self.model if spec is self.spec else model
        # The model comes first, as another model explains any other difference.
        for name in sorted(self.given.intersection(taken), key=lambda name: name != "model"):
            if not (partly or spec.adjusts(name)) and as_json(self.chosen[name]) != taken[name]:
                whose = "" if name == "model" else f", and is --model={model}"
                raise InputError(
                    f"{source} has --{name}={taken[name]}, not {self.chosen[name]}{whose}"
                )
        return Config(**taken | self.chosen)

    def settled(self) -> "Config":
        """Once no stored weights will decide the model. Refuses the flags that do not fit it."""
        return self if "model" in self.given else self.replace(model=self.model)

    def suited_to(self, problem: Problem) -> "Config":
        """With this problem's default model, unless a model or one's own weights are named."""
        named = "model" in self.given or self.load_path not in ("", "shipped")
        if named or self.spec.problem is problem:
            return self
        return self.replace(model=default_model(problem))

    def as_dict(self) -> dict[str, Any]:
        """Every setting, but for those that only other models or objectives have."""
        mine = {*_FIELDS, *self.spec.fields, *OBJECTIVES[self.objective].defaults}
        return {name: getattr(self, name) for name in OPTIONS if name in mine}

    @property
    def step_limit(self) -> float:
        lifted = self.max_minutes is not None and "max_step" not in self.given
        return math.inf if lifted else self.max_step

    def warn_of_unused(self, command: str) -> None:
        """Say, of each given setting that `command` will not use, why not."""
        if not re.fullmatch(r"tsp[\W_]?\d*", self.task, re.IGNORECASE):
            log.warning("--task=%s only names the run folder: the problem is plain TSP", self.task)
        for name in sorted(self.given):
            if command not in OPTIONS[name].commands:
                warn_of_foreign([name], command)
                continue
            if command == TABLE:  # each decoder has other settings, so the table warns of those
                continue
            for other, values in OPTIONS[name].only.items():
                variant = OBJECTIVES[self.objective].variant_of
                if (variant if other == "objective" else getattr(self, other)) not in values:
                    log.warning("--%s has no effect without --%s=%s", name, other, "|".join(values))
        for names, reason in _idle(self, command):
            for name in sorted(self.given.intersection(names.split())):
                log.warning("--%s has no effect %s", name, reason)


_FIELDS = {item.name: item for item in dataclasses.fields(Config) if "option" in item.metadata}
OPTIONS: dict[str, Option] = {name: item.metadata["option"] for name, item in _FIELDS.items()}
TYPES: dict[str, Any] = {name: item.type for name, item in _FIELDS.items()}


class _AllFields:
    """Where `dataclasses.asdict` looks for the fields. A `Config` has more than its class has:
    the settings of its model and its objective."""

    def __init__(self) -> None:
        self.declared = Config.__dataclass_fields__

    def __get__(self, config: Config | None, owner: type) -> dict[str, dataclasses.Field[Any]]:
        if config is None:
            return self.declared
        names = [name for name in config.as_dict() if name not in self.declared]
        own = dataclasses.fields(dataclasses.make_dataclass("Own", names))
        return self.declared | {item.name: item for item in own}


Config.__dataclass_fields__ = _AllFields()  # type: ignore[assignment]


def warn_of_foreign(names: Collection[str], command: str) -> None:
    """Of settings that were given, but belong to other commands."""
    for name in sorted(names):
        log.warning("--%s has no effect: it does not apply to %s", name, command)


def shapes_training(name: str) -> bool:
    """Whether a run with another value of this setting is another experiment."""
    if name in ("export_dir", "strategy", "pool_workers"):
        return False
    groups = ("Data", "Model", "Training", "Optimiser")
    return name in ("random_seed", "load_path", "load_partly") or OPTIONS[name].group in groups


def as_json(value: Any) -> Any:
    """A setting as it is once stored, where a tuple is a list."""
    return json.loads(json.dumps(value))


def check_problem(config: Config, problem: Problem, source: object) -> None:
    """Refuse instances of a kind that the model does not take."""
    if problem is not config.spec.problem:
        raise InputError(
            f"{source} has {problem.plural}, which needs --model={default_model(problem)}; the "
            f"model is {config.model}"
        )


def declare(settings: Any, heading: str) -> None:
    """Make a flag and a `Config` argument of each field of a dataclass that has none yet."""
    types = get_type_hints(settings)
    defaults = settings()
    for item in dataclasses.fields(settings):
        name = item.name
        default = getattr(defaults, item.name)
        if name in _FIELDS and OPTIONS[name].group != "Model":
            raise InputError(f"a setting cannot be called {name!r}: --{name} has another meaning")
        if name in _FIELDS or (TYPES.get(name) == types[name] and not item.metadata.get("help")):
            continue
        if hasattr(Config, name) or name in ("chosen", "given", "own"):
            raise InputError(f"a setting cannot be called {name!r}: Config uses that name")
        if not storable(default):
            raise InputError(f"the setting {name}={default!r} cannot be stored as JSON")
        text = item.metadata.get("help") or "A registered setting."
        rules = {"least": -math.inf, "most": math.inf} | item.metadata.get("rules", {})
        commands = NETWORK if heading == "Model" else (TRAIN,)
        OPTIONS[name] = Option(heading, default, text, commands, **rules)
        TYPES[name] = types[name]


for _spec in MODELS.values():
    declare(_spec.settings, "Model")


def _of_models() -> set[str]:
    return {name for spec in MODELS.values() for name in spec.fields}


def _explicit(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """Tell what a caller gave from what `dataclasses.replace` copied, which follows `chosen`."""
    if "chosen" not in settings:
        return settings
    original = Config(**settings["chosen"])
    changes = set(takewhile(lambda name: name != "chosen", settings))
    return original.chosen | {
        name: value
        for name, value in settings.items()
        if name in OPTIONS and (name in changes or value != getattr(original, name))
    }


def _idle(config: Config, command: str) -> list[tuple[str, str]]:
    """Settings that other settings have left without a job, and the reason."""
    train = command == TRAIN
    searching = config.decode != "greedy" or config.augment > 1 or config.polish
    no_network = command == EVALUATE and (config.tours_in or config.heatmaps_in)
    cases = [
        (
            "distribution min_data_length max_data_length",
            "with --train_data",
            train and config.train_data,
        ),
        (
            "states regret_weight",
            f"with --model={config.model}",
            train and (config.spec.variant_of or config.model) in ("lstm", "attention"),
        ),
        (
            " ".join(OPTIONS.keys() - config.as_dict().keys() - _of_models()),
            f"with --objective={config.objective}",
            train,
        ),
        (
            "log_dir",
            "with --model_dir",
            train and config.model_dir and config.load_path != "latest",
        ),
        (
            "log_dir",
            "without --load_path=latest",
            not train and "latest" not in (config.load_path, *config.models.split(",")),
        ),
        ("load_path top_k", "with --tours_in or --heatmaps_in", no_network),
        (
            " ".join({"decode", "engine", "both_ends", "augment", *_of_models()}),
            "with --tours_in or --heatmaps_in",
            no_network and not config.compare_with,
        ),
        ("profile", "after --max_step", config.profile[:1] > (config.step_limit,)),
        ("time_limit", "on greedy decoding", command in ONE_SET and not searching),
        ("unroll", "with --nomemory", train and not vars(config)["memory"]),
        ("both_ends", f"with --decode={config.decode}", config.decode == "sample"),
        ("exact", "with --noreferences", command in ONE_SET and not config.references),
    ]
    return [(names, reason) for names, reason, holds in cases if holds]


def _implied(given: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that follow from other settings."""
    problem = problem_of(given["distribution"]) if "distribution" in given else POINTS
    model = given.get("model") or default_model(problem)
    spec = MODELS[model]
    if model in PROBLEMS:  # `register_problem` takes its defaults before it can know the flags
        refuse_unknown(spec.defaults, OPTIONS)
    objective = given.get("objective", spec.defaults.get("objective", next(iter(spec.objectives))))
    variant = OBJECTIVES[objective].variant_of
    values: dict[str, Any] = {"min_data_length": spec.sizes[0], "max_data_length": spec.sizes[1]}
    values |= {**OBJECTIVES[variant].defaults, **dataclasses.asdict(spec.settings())}
    values |= {"decode": "greedy", **spec.defaults, "model": model, "objective": objective}
    values |= spec.objective_defaults.get(variant, {})
    if objective != variant:  # a registered objective has defaults of its own
        values |= OBJECTIVES[objective].defaults
    if "attention" in (model, spec.variant_of) and given.get("baseline") == "rollout":
        values["batch_size"] //= 8  # as many instances as with the shared baseline's 8 tours each
    if given.get("load_path"):
        values["lr_start"] *= FINE_TUNING
    values["min_data_length"] = min(values["min_data_length"], values["max_data_length"])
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


def _check_fit(config: Config) -> None:
    """Refuse a flag or an objective that only other models take."""
    for name in sorted(config.given):
        if name == "objective":
            flag = f"--objective={config.objective}"
            takers = [
                model for model, spec in MODELS.items() if objective_of(spec, config.objective)
            ]
        else:
            flag = f"--{name}"
            takers = [model for model, spec in MODELS.items() if spec.takes(name)]
        if takers and config.model not in takers:
            raise InputError(
                f"{flag} does not work with --model={config.model}; it needs "
                f"--model={' or '.join(takers)}"
            )


def _check_together(config: Config) -> None:
    """Refuse settings that contradict each other."""
    profile = config.profile
    faults = {
        f"--task must start with 'tsp', the only problem here, not {config.task!r}": (
            not config.task.lower().startswith("tsp")
        ),
        "--task names a folder, so it cannot hold a slash": set(config.task) & set("/\\"),
        "--min_data_length is above --max_data_length": (
            config.min_data_length > config.max_data_length
        ),
        "--lr_schedule=piecewise needs --lr_boundaries": (
            config.lr_schedule == "piecewise" and not config.lr_boundaries
        ),
        "--sample_image_grid takes rows and columns, as 2,3": len(config.sample_image_grid) != 2,
        "--profile takes a first and a later last step, as 10,20": (
            profile and (len(profile) != 2 or profile[0] >= profile[1])
        ),
        "--strategy=multi_worker needs a --model_dir that all workers share": (
            config.is_train and config.strategy == "multi_worker" and not config.model_dir
        ),
        "--top_k cannot be above --width": config.decode == "beam" and config.top_k > config.width,
        "--worst does not go with --noreferences": config.worst and not config.references,
        "--reference_lengths does not go with --noreferences, --exact or --plot": (
            config.reference_lengths and (config.exact or config.plot or not config.references)
        ),
        "--tours_in does not go with --heatmaps_in": config.tours_in and config.heatmaps_in,
    }
    for message, found in faults.items():
        if found:
            raise InputError(message)
