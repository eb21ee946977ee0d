"""The training command: train, evaluate, and say how to go on."""

import logging
import shlex
import sys
from pathlib import Path

from pointer_tsp.config import OPTIONS, Config, check_problem
from pointer_tsp.evaluation import test_set
from pointer_tsp.support.runtime import start_tensorflow
from pointer_tsp.training.starting import starting_point

log = logging.getLogger(__name__)


def train_command(config: Config, began: float) -> int:
    # Neither a bad flag nor a bad test set should be found only after the training.
    settled = starting_point(config).config
    check_problem(settled, test_set.load(settled, keep=False)[0].problem, "the test set")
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
        script = Path(sys.argv[0])  # which may be one that registers the model
        own = script.suffix == ".py" and script.name != "__main__.py"
        program = f"python {shlex.quote(sys.argv[0])}" if own else "pointer-tsp"
        again = [f"--load_path={finished.folder}"]
        for name in sorted(config.given):
            evaluating = OPTIONS[name].group in ("Making tours", "Evaluation")
            if evaluating or name in ("data_dir", "random_seed"):
                again.append(f"--{name}={getattr(config, name)}")
        stream = sys.stderr if config.json else sys.stdout
        print(f"\nTo evaluate again:   {program} {shlex.join(again)}", file=stream)
        print(f"To open TensorBoard: tensorboard --logdir {folder}", file=stream)
    return 0
