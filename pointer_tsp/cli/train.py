"""The training command: train, evaluate, and say how to go on."""

import logging
import shlex
import sys
from pathlib import Path

from pointer_tsp.config import OPTIONS, Config, check_kind
from pointer_tsp.evaluation import test_set
from pointer_tsp.formats.sets import holds_matrices
from pointer_tsp.problem.tours import is_matrix
from pointer_tsp.support.runtime import start_tensorflow

log = logging.getLogger(__name__)


def train_command(config: Config, began: float) -> int:
    if config.train_data:
        config = config.suited_to(holds_matrices(config.train_data))
    groups = test_set.load(config, keep=False)  # a bad file should not be found only after training
    if not config.load_path:
        check_kind(config, is_matrix(groups[0].points), "the test set")
    del groups
    start_tensorflow(config)
    from pointer_tsp.trainer import Trainer

    trainer = Trainer(config)
    finished = trainer.train(began)
    folder = shlex.quote(str(finished.folder))
    if finished.signal:
        log.info("To resume, give the same command with --model_dir %s", folder)
        return 128 + finished.signal
    if trainer.devices.is_chief:
        trainer.test()
        program = "python main.py" if Path(sys.argv[0]).name == "main.py" else "pointer-tsp"
        again = [f"--load_path={finished.folder}"]
        for name in sorted(config.given):
            evaluating = OPTIONS[name].group in ("Making tours", "Evaluation")
            if evaluating or name in ("data_dir", "random_seed"):
                again.append(f"--{name}={getattr(config, name)}")
        print(f"\nTo evaluate again:   {program} {shlex.join(again)}")
        print(f"To open TensorBoard: tensorboard --logdir {folder}")
    return 0
