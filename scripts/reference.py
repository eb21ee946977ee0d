"""Write docs/flags.md from the settings, and docs/api.md from the docstrings.

python -m scripts.reference
"""

import inspect
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from statistics import mode
from typing import Any

import pointer_tsp
from pointer_tsp.cli.flags import USAGE
from pointer_tsp.config import EVERY, OPTIONS, SOLVE, Config
from pointer_tsp.methods.registry import MODELS
from pointer_tsp.solver.settings import SOLVE_OPTIONS
from pointer_tsp.support.options import Option

DOCS = Path(__file__).resolve().parent.parent / "docs"
NOTICE = "<!-- `python -m scripts.reference` writes this page. Edit the code, and run it again. -->"
LONGEST_DEFAULT = 20  # characters. A longer default in a signature is shown as an ellipsis

MODEL_DEFAULTS = (
    *("objective", "distribution", "min_data_length", "max_data_length", "hidden_dim"),
    *("num_layers", "fix_share", "batch_size", "lr_start", "max_step"),
)

# Each public name, with those of its members that users may rely on.
API = {
    "Making tours": {
        "solve": "",
        "Solution": "tour length lower_bound optimal stages notes legs via frame routes skipped "
        "penalty instance",
        "Stage": "method length seconds",
        "Instance": "ids account",
        "load": "",
        "Model": "decode sample heatmap observe __call__",
        "Decoded": "tours lengths",
    },
    "Training and evaluating": {
        "Config": "replace as_dict",
        "Trainer": "train test",
        "Callback": "on_train_begin on_epoch_begin on_step_begin on_step_end on_epoch_end "
        "on_train_end close",
        "Run": "config model folder step epoch metrics report fresh_report stop",
        "Evaluation": "length gap tours difference as_dict",
        "compare": "",
        "Comparison": "as_dict",
        "TSPDataLoader": "dataset",
    },
    "Your own network": {
        "register_model": "",
        "setting": "",
        "MultiFragment": "__call__ embed make_layer recall remember logits",
        "GraphLayer": "__call__ gates",
        "Observation": "ends mates nodes edges directions instances positions node_features "
        "edge_features feature without with_node_features with_edge_features with_edges",
        "PointsState": "observe",
        "MultiFragmentConfig": "",
        "MatrixConfig": "",
        "Network": "encode first_memory step answers",
        "Choices": "cities log_probs memory",
    },
    "Your own loss and data": {
        "register_objective": "",
        "EdgeImitation": "edge_losses",
        "Imitation": "state_losses",
        "Objective": "prepare forward validation_losses validation_pictures",
        "Forward": "loss metrics",
        "register_distribution": "",
    },
    "Your own problem": {
        "register_problem": "",
        "Problem": "name columns directed visits_each_once test_count test_size draw cost allows "
        "positions steps",
        "State": "observe graph add tour edges_left stakes best_completion mistake_weights",
        "Labeller": "label baselines",
    },
    "Errors": {"InputError": "", "RunError": ""},
}


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def flags_page() -> str:
    groups: dict[str, dict[str, Option]] = {}
    for name, option in (*OPTIONS.items(), *SOLVE_OPTIONS.items()):
        groups.setdefault(option.group, {})[name] = option
    parts = [
        NOTICE,
        "# Flags",
        f"```text\n{USAGE}```",
        "Each flag is shown with its default. Each section names the commands that take its flags, "
        "unless a flag names its own. `train` and `evaluate` are `main.py` with and without "
        "`--is_train`. A flag that does not apply is refused or warned of. In Python, each flag is "
        "a keyword of the same name.",
        "## Defaults of each model",
        "The sections below give the defaults of `multifragment`.",
        model_defaults(),
    ]
    for heading, options in groups.items():
        usual = mode(commands_of(name, option) for name, option in options.items())
        entries = [flag_entry(name, option, usual) for name, option in options.items()]
        parts += [f"## {heading}", f"*For {usual}.*", "\n".join(entries)]
    return "\n\n".join(parts) + "\n"


def commands_of(name: str, option: Option) -> str:
    commands = option.commands
    if name in SOLVE_OPTIONS and option is not SOLVE_OPTIONS[name]:  # solve has its own entry
        commands = tuple(command for command in commands if command != SOLVE)
    return "all commands" if set(commands) == set(EVERY) else ", ".join(commands)


def flag_entry(name: str, option: Option, usual_commands: str) -> str:
    text = re.sub(r"(--\w+|<step>\.png|(?<=')embed[^']+)", r"`\1`", option.help)
    if option.choices:
        text += f" One of {', '.join(f'`{choice}`' for choice in option.choices)}."
    for other, values in option.only.items():
        text += f" Only with `--{other}={'|'.join(values)}`."
    commands = commands_of(name, option)
    if commands != usual_commands:
        text += f" *({commands})*"
    default = option.default if option is SOLVE_OPTIONS.get(name) else getattr(Config(), name)
    return f"- **`{with_default(name, default)}`**: {text}"


def with_default(name: str, default: Any) -> str:
    if default is True:
        return f"--{name}=true"
    if default is False or default in (None, "", ()):
        return f"--{name}"
    if isinstance(default, tuple):
        return f"--{name}={','.join(map(str, default))}"
    return f"--{name}={default}"


def model_defaults() -> str:
    settings = [Config(model=model).as_dict() for model in MODELS]
    rows = [
        [f"`--{name}`", *(str(each.get(name, "")) for each in settings)] for name in MODEL_DEFAULTS
    ]
    return table(["flag", *(f"`{model}`" for model in MODELS)], rows)


def api_page() -> str:
    parts = [
        NOTICE,
        "# Python API",
        "These names, all in `pointer_tsp`, are the public API. Importing the package loads no "
        "TensorFlow. Every setting is a [flag](flags.md) under the same name.",
    ]
    for heading, names in API.items():
        parts.append(f"## {heading}")
        for name, members in names.items():
            parts += api_entry(name, members.split())
    return "\n\n".join(parts) + "\n"


def api_entry(name: str, members: list[str]) -> list[str]:
    thing = getattr(pointer_tsp, name)
    parts = [f"### {name}"]
    if inspect.isfunction(thing):
        parts.append(f"`{name}{signature(thing)}`")
    elif name in ("Config", "Model", "Trainer", "TSPDataLoader", "Labeller"):  # users make these
        parts.append(f"`{name}{signature(thing.__init__)}`")
    elif issubclass(thing, Exception):
        parts.append(f"`class {name}({thing.__bases__[0].__name__})`")
    # A class that has a file to itself may be described at the top of that file.
    parts.append(inspect.cleandoc(thing.__doc__ or import_module(thing.__module__).__doc__ or ""))
    if members:
        parts.append("\n".join(member_entry(thing, member) for member in members))
    return parts


def member_entry(owner: type, name: str) -> str:
    member = inspect.getattr_static(owner, name, None)
    title = name
    if inspect.isfunction(member):
        title += signature(member)
    if inspect.isfunction(member) or isinstance(member, property | cached_property):
        text = member.__doc__
    else:
        text = field_comment(owner, name)
    if not text:
        return f"- `{title}`"
    return f"- `{title}`: {' '.join(text.split())}"


def field_comment(owner: type, name: str) -> str:
    """The comment at the end of the line that declares the field, or else on the line above."""
    declaration = rf"^(?:    # (?P<above>.*)\n)?    {name}(?::| =)[^#\n]*(?:# (?P<beside>.*))?$"
    for ancestor in owner.__mro__:
        if not ancestor.__module__.startswith("pointer_tsp"):
            continue
        found = re.search(declaration, inspect.getsource(ancestor), re.MULTILINE)
        if found:
            return found["beside"] or found["above"] or ""
    raise AttributeError(f"{owner.__name__} has no member {name}")


def signature(function: Any) -> str:
    """Without `self`, and without types, which are spelt differently from Python to Python."""
    shown = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name == "self":
            continue
        if parameter.default is not parameter.empty:
            default = repr(parameter.default)
            if len(default) > LONGEST_DEFAULT or default.startswith("<"):
                parameter = parameter.replace(default=...)
        shown.append(parameter.replace(annotation=parameter.empty))
    return str(inspect.Signature(shown)).replace("Ellipsis", "...")


PAGES = {"flags.md": flags_page, "api.md": api_page}

if __name__ == "__main__":
    for file_name, make in PAGES.items():
        (DOCS / file_name).write_text(make(), encoding="utf-8")
