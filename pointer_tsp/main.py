"""Flags -> Config -> one command. The one place where errors become messages and exit statuses.

Each command imports what it needs, and checks what it can before TensorFlow is loaded.
"""

import gc
import logging
import os
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from pointer_tsp.cli import flags
from pointer_tsp.config import EVALUATE, EXPORT, GENERATE, SOLVE, TRAIN, Config
from pointer_tsp.support.errors import InputError, RunError
from pointer_tsp.support.runtime import owning_the_process, start_tensorflow
from pointer_tsp.support.terminal import start_logging


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    began, status, debug = time.monotonic(), 0, False
    arguments = sys.argv[1:] if arguments is None else arguments
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by >&-
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    try:
        if {"-h", "--help", "-help", "--helpfull", "--helpshort"} & set(arguments):
            print(flags.help_text())
        else:
            command, file, config = flags.parse(arguments)
            debug = config.debug
            start_logging(config.log_level)
            config.warn_of_unused(command)
            with owning_the_process():
                status = _dispatch(command, file, config, began)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, RunError, OSError, MemoryError) as error:
        if debug:
            logging.getLogger("pointer_tsp").exception("Traceback, for --debug:")
        print(f"error: {' '.join(str(error).split()) or 'out of memory'}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return status


def run() -> None:
    # TensorFlow's import and tracing make millions of lasting objects. Collecting seldom, and not
    # at exit, saves seconds.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def _dispatch(command: str, file: str, config: Config, began: float) -> int:
    if command == TRAIN:
        return _train(config, began)
    if command == SOLVE:
        from pointer_tsp.solving.command import solve_command

        solve_command(file, config)
    else:
        {EVALUATE: _evaluate, GENERATE: _generate, EXPORT: _export}[command](config)
    return 0


def _train(config: Config, began: float) -> int:
    from pointer_tsp.cli.train import train_command

    return train_command(config, began)


def _evaluate(config: Config) -> None:
    from pointer_tsp.checkpoints.finding import find_checkpoint
    from pointer_tsp.evaluation import test_set
    from pointer_tsp.evaluation.evaluate import evaluate
    from pointer_tsp.methods.engines import choose_engine
    from pointer_tsp.problem.tours import is_matrix

    checkpoint = find_checkpoint(config)
    stored = config.with_architecture(checkpoint.meta["config"], checkpoint.source)
    choose_engine(stored, True)
    groups = test_set.load(stored)
    if (suited := config.suited_to(is_matrix(groups[0].points))) is not config:
        checkpoint = find_checkpoint(suited)
    evaluate(suited, checkpoint, groups)


def _generate(config: Config) -> None:
    from pointer_tsp.cli.generate import generate

    generate(config)


def _export(config: Config) -> None:
    if not config.output:
        raise InputError("export needs --output: a folder for a SavedModel, or .npz for weights")
    if config.output.endswith(".npz"):
        from pointer_tsp.checkpoints.finding import export_weights

        export_weights(config, Path(config.output))
    else:
        start_tensorflow(config)
        from pointer_tsp.checkpoints.saved_model import export

        export(config, Path(config.output))
    print(config.output)
