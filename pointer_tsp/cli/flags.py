"""The command line: absl flags made from the commands' settings, and each command's help."""

import json
import logging
import re
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from absl import flags

from pointer_tsp.config import (
    COMPARE,
    EVALUATE,
    EXPORT,
    GENERATE,
    HEATMAP,
    OPTIONS,
    SOLVE,
    TABLE,
    TRAIN,
    TYPES,
    Config,
    warn_of_foreign,
)
from pointer_tsp.solver.settings import SOLVE_OPTIONS, SOLVE_TYPES, SolveSettings
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.options import Files
from pointer_tsp.support.terminal import start_logging

NAMED_COMMANDS = (SOLVE, COMPARE, TABLE, HEATMAP, GENERATE, EXPORT)
OUTPUTS = ("tours_out", "results_out", "export_dir")
USAGE = """\
pointer-tsp: a pointer network for the travelling salesman problem

  main.py --is_train             train a model, then evaluate it
  main.py [--load_path P]        evaluate a run, or the shipped model, on test.data.npy
  main.py compare RUN...         compare runs, with the spread over their seeds
  main.py table --sets A,B       a paper's table: each model and decoder on each set
  main.py heatmap --output F     write the probability of each edge, or LKH's candidates
  main.py solve FILE             solve your own instance ('-' reads standard input)
  main.py generate --output F    write a set of instances
  main.py export --output DIR    write a SavedModel

Each command has its own help, as in `main.py solve --help`. Once installed, `pointer-tsp` is
the same as `python main.py`. Turn a switch off with --noNAME. --flagfile=FILE reads flags from a
file, one on each line.
"""

log = logging.getLogger(__name__)


class _WholeNumbers(flags.ArgumentParser):
    """Reads 2,3 and 2x3 alike."""

    def parse(self, argument: str) -> tuple[int, ...]:
        return tuple(int(part) for part in re.split(r"[,x ]+", argument.strip("[]() ")) if part)


class _Json(flags.ArgumentParser):
    def parse(self, argument: str) -> Any:
        return json.loads(argument)


def define_flags(types: Mapping[str, Any]) -> flags.FlagValues:
    """A fresh set of flags, apart from absl's global one, which belongs to the host program."""
    values = flags.FlagValues()
    for name, kind in types.items():
        parser: flags.ArgumentParser = flags.ArgumentParser()
        if kind in (bool, bool | None):
            flags.DEFINE_boolean(name, None, "see --help", values)
            continue
        if kind == Files:
            flags.DEFINE_multi_string(name, None, "see --help", values)
            continue
        if kind in (int, int | None):
            parser = flags.IntegerParser()
        elif kind in (float, float | None):
            parser = flags.FloatParser()
        elif kind == tuple[int, ...]:
            parser = _WholeNumbers()
        elif kind is not str:  # a registered model's own kind
            parser = _Json()
        flags.DEFINE(parser, name, None, "see --help", values)
    return values


def parse(arguments: Sequence[str]) -> tuple[str, list[str], Config | SolveSettings]:
    """Return the command, its files or runs, and its settings. Starts the log.

    Every command knows the others' flags too, so that it can warn of them by name.
    """
    types = TYPES | SOLVE_TYPES if SOLVE in arguments else SOLVE_TYPES | TYPES
    values = define_flags(types)
    try:
        words = values(["pointer-tsp", *arguments])[1:]
    except (flags.Error, UnicodeDecodeError) as error:
        raise InputError(f"{error} (see --help)") from error
    given: dict[str, Any] = {name: values[name].value for name in types if values[name].present}
    start_logging(Config(log_level=given.get("log_level")).log_level)
    command, files = _command(words, given.get("is_train", False))
    _check_repeats(arguments, types)
    if command == SOLVE:
        return command, files, SolveSettings.of(**given)
    config = Config(**{name: value for name, value in given.items() if name in OPTIONS})
    warn_of_foreign(given.keys() - OPTIONS.keys(), command)
    return command, files, config


def _command(words: list[str], is_train: bool) -> tuple[str, list[str]]:
    """From the arguments that are no flags: the command, and its files or runs."""
    if not words:
        return TRAIN if is_train else EVALUATE, []
    command, *files = words
    if command not in NAMED_COMMANDS:
        hint = (
            "; write a switch as --is_train=false" if command.lower() in ("true", "false") else ""
        )
        raise InputError(
            f"unknown command {command!r}: use {', '.join(NAMED_COMMANDS)} or none{hint}"
        )
    if is_train:
        raise InputError(f"--is_train does not go with {command}")
    if command == SOLVE and len(files) != 1:
        raise InputError(f"solve takes one file, or '-' for standard input, not {len(files)}")
    if command not in (SOLVE, COMPARE) and files:
        raise InputError(f"{command} takes no file but --output; found {files[0]!r}")
    return command, files


def _check_repeats(arguments: Sequence[str], types: Mapping[str, Any]) -> None:
    """The last of a repeated flag counts. That is the point of a --flagfile, but not if typed."""
    typed = Counter(word.lstrip("-").partition("=")[0] for word in arguments if word[:1] == "-")
    for name, kind in types.items():
        if (count := typed[name] + typed[f"no{name}"]) > 1 and kind != Files:
            if name in OUTPUTS:
                raise InputError(f"--{name} is given {count} times, and takes one name")
            log.warning("--%s is given %d times, and only the last counts", name, count)


def help_text(arguments: Sequence[str] = ()) -> str:
    """The flags of the command that the arguments name; or else of training and evaluation."""
    named = [word for word in arguments if word in NAMED_COMMANDS]
    commands = set(named[:1] or (TRAIN, EVALUATE))
    own = SOLVE_OPTIONS if SOLVE in commands else {}
    options = own | {
        name: option
        for name, option in OPTIONS.items()
        if name not in own and commands.intersection(option.commands)
    }
    lines = [USAGE.rstrip()]
    group = ""
    defaults = Config()
    headings = [option.group for option in options.values()]
    for name, option in sorted(options.items(), key=lambda item: headings.index(item[1].group)):
        if option.group != group:
            group = option.group
            lines += ["", group]
        text = option.help
        if option.choices:
            text += f" One of: {', '.join(option.choices)}."
        default = option.default if name in (*own, "decode") else getattr(defaults, name)
        if default not in (None, "", ()) and default is not False:
            text += f" [{','.join(map(str, default)) if isinstance(default, tuple) else default}]"
        first = f"  --{name:<20} "
        rest = " " * 25
        lines += textwrap.wrap(text, 100, initial_indent=first, subsequent_indent=rest)
    return "\n".join(lines)
