"""Flags -> Config -> one command. The one place where errors become messages and exit statuses.

Each command imports what it needs, and checks what it can before TensorFlow is loaded.
"""

import gc
import logging
import os
import shlex
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from pointer_tsp.cli import flags
from pointer_tsp.config import EVALUATE, EXPORT, GENERATE, OPTIONS, SOLVE, TRAIN, Config
from pointer_tsp.support.errors import InputError, RunError
from pointer_tsp.support.runtime import start_tensorflow
from pointer_tsp.support.terminal import start_logging

log = logging.getLogger(__name__)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    began = time.monotonic()
    arguments = sys.argv[1:] if arguments is None else arguments
    if {"-h", "--help", "-help", "--helpfull", "--helpshort"} & set(arguments):
        print(flags.help_text())
        return 0
    debug = False
    try:
        command, file, config = flags.parse(arguments)
        debug = config.debug
        start_logging(config.log_level)
        config.warn_of_unused(command)
        if command == TRAIN:
            return _train(config, began)
        if command == SOLVE:
            from pointer_tsp.solving.command import solve_command

            solve_command(file, config)
        else:
            {EVALUATE: _evaluate, GENERATE: _generate, EXPORT: _export}[command](config)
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
    return 0


def run() -> None:
    # TensorFlow's import and tracing make millions of lasting objects. Collecting seldom, and not
    # at exit, saves seconds.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def _train(config: Config, began: float) -> int:
    from pointer_tsp.evaluation import test_set

    test_set.load(config, keep=False)  # a bad file should not be found only after training
    start_tensorflow(config)
    from pointer_tsp.trainer import Trainer

    trainer = Trainer(config)
    finished = trainer.train(began)
    if finished.signal:
        log.info(
            "To resume, give the same command with --model_dir %s",
            shlex.quote(str(finished.folder)),
        )
        return 128 + finished.signal
    if trainer.devices.is_chief:
        trainer.test()
        program = "python main.py" if Path(sys.argv[0]).name == "main.py" else "pointer-tsp"
        again = [f"--load_path={finished.folder}"]
        for name in sorted(config.given):
            if OPTIONS[name].group in ("Making tours", "Evaluation") or name in (
                "data_dir",
                "random_seed",
            ):
                again.append(f"--{name}={getattr(config, name)}")
        print(f"\nTo evaluate again:   {program} {shlex.join(again)}")
        print(f"To open TensorBoard: tensorboard --logdir {shlex.quote(str(finished.folder))}")
    return 0


def _evaluate(config: Config) -> None:
    from pointer_tsp.checkpoints.finding import find_checkpoint
    from pointer_tsp.evaluation import test_set

    checkpoint = find_checkpoint(config)
    config.with_architecture(checkpoint.meta["config"], checkpoint.source)
    groups = test_set.load(config)
    start_tensorflow(config)
    from pointer_tsp.evaluation.evaluate import evaluate

    evaluate(config, checkpoint, groups)


def _generate(config: Config) -> None:
    from pointer_tsp.generate import generate

    generate(config)


def _export(config: Config) -> None:
    if not config.output:
        raise InputError("export needs --output: a folder for a SavedModel, or .npz for weights")
    if config.output.endswith(".npz"):
        from pointer_tsp.checkpoints.finding import export_weights

        export_weights(config, Path(config.output))
    else:
        start_tensorflow(config)
        from pointer_tsp.export import export

        export(config, Path(config.output))
    print(config.output)
