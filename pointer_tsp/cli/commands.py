"""Flags -> Config -> one command. Each imports what it needs, and TensorFlow as late as it can."""

from pathlib import Path

from pointer_tsp.config import COMPARE, EVALUATE, GENERATE, SOLVE, TRAIN, Config
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.runtime import owning_the_process, start_tensorflow


def run_command(command: str, files: list[str], config: Config, began: float) -> int:
    """Returns the exit status."""
    config.warn_of_unused(command)
    with owning_the_process():
        if command == TRAIN:
            from pointer_tsp.cli.train import train_command

            return train_command(config, began)
        if command == SOLVE:
            from pointer_tsp.solving.command import solve_command

            solve_command(files[0], config)
        elif command == EVALUATE:
            from pointer_tsp.evaluation.evaluate import evaluate_stored

            evaluate_stored(config)
        elif command == COMPARE:
            from pointer_tsp.evaluation.compare import compare

            compare(files, config)
        elif command == GENERATE:
            from pointer_tsp.cli.generate import generate

            generate(config)
        else:
            _export(config)
    return 0


def _export(config: Config) -> None:
    if not (output := config.file("output")):
        raise InputError("export needs --output: a folder for a SavedModel, or .npz for weights")
    if output.lower().endswith(".npz"):
        from pointer_tsp.checkpoints.finding import export_weights

        export_weights(config, Path(output))
    else:
        start_tensorflow(config)
        from pointer_tsp.checkpoints.saved_model import export

        export(config, Path(output))
    print(output)
