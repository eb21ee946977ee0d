"""Between an objective and the update: batches one way, the network's outputs the other."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pointer_tsp.methods.objective import Batch, Objective, flattened, unflattened
from pointer_tsp.training.update import Update


class Feeder:
    """Between two steps the host thread is idle, so a checkpoint sees a state at rest."""

    def __init__(self, objective: Objective, update: Update) -> None:
        self.objective = objective
        self.update = update
        self.ready: list[Batch] = []  # the next step's parts, if they were prepared ahead
        self.outputs: list[Batch] = []  # the last step's, not yet received
        self.host = ThreadPoolExecutor(1, "batches")

    def train(self, step: int, rate: float) -> dict[str, float]:
        """Make the update that follows `step` others, and give its metrics."""
        parts = self.ready or self._prepare(step, step - 1)
        coming = None
        if self.objective.prepares_ahead:
            coming = self.host.submit(self._prepare, step + 1, step - 1)
        metrics, outputs = self.update.run(parts, rate)
        self.ready = coming.result() if coming else []
        self.outputs = outputs
        return metrics

    def _prepare(self, step: int, finished: int) -> list[Batch]:
        """Hand the outputs of the update `finished` to the objective, and ask for a batch."""
        outputs = self.outputs
        self.outputs = []
        if any(outputs):
            self.objective.receive(finished, outputs)
        return self.objective.prepare(step)

    def state(self) -> Batch:
        own = {f"pool/{name}": np.asarray(x) for name, x in self.objective.host_state().items()}
        return own | flattened(self.ready, "ready/") | flattened(self.outputs, "outputs/")

    def restore(self, arrays: Batch) -> None:
        """Take up what `state` has beside the objective's own, which is under pool/."""
        self.ready = [self.objective.migrated(part) for part in unflattened(arrays, "ready/")]
        self.outputs = unflattened(arrays, "outputs/")

    def close(self) -> None:
        self.host.shutdown()
        self.objective.close()
