"""What an evaluation found, and how it is shown."""

from dataclasses import dataclass, field

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import gaps


@dataclass(frozen=True)
class Score:
    """One method on a whole set."""

    method: str
    lengths: Floats  # float64, in the order of the file
    seconds: float | None = None


@dataclass(frozen=True)
class Evaluation:
    model: Score
    tours: Ints  # (count, n), from city 0; (count, top_k, n) with --top_k; -1 pads
    reference: Score | None = None
    baselines: list[Score] = field(default_factory=list)

    @property
    def length(self) -> float:
        return float(self.model.lengths.mean())

    @property
    def gap(self) -> float | None:
        """The mean excess over the references, in percent."""
        return None if self.reference is None else float(self.gaps(self.model).mean())

    def gaps(self, score: Score) -> Floats:
        assert self.reference is not None
        return gaps(score.lengths, self.reference.lengths)

    def worst(self, count: int) -> list[int]:
        """The row numbers of the instances with the largest gaps."""
        return np.argsort(-self.gaps(self.model), kind="stable")[:count].tolist() if count else []

    def report(self, worst: int = 0) -> str:
        lines = [f"test result {self.length:.9g} {self.model.seconds:.3f}"]
        if self.reference is None:
            return f"{lines[0]}\n{len(self.tours)} instances; {self.model.method}"
        table = [("method", "mean length", "gap to reference", "seconds")]
        for score in (self.model, *self.baselines):
            gap = self.gaps(score)
            error = f" +- {gap.std(ddof=1) / len(gap) ** 0.5:.3f}" if len(gap) > 1 else ""
            cells = (
                f"{score.lengths.mean():.7g}",
                f"{gap.mean():.3f}%{error}",
                f"{score.seconds:.2f}",
            )
            table.append((score.method, *cells))
        table.append(("reference", f"{self.reference.lengths.mean():.7g}", "", ""))
        width = max(len(row[0]) for row in table)
        lines += [f"{a:<{width}}  {b:>12}  {c:>17}  {d:>8}".rstrip() for a, b, c, d in table]
        lines.append(
            f"{len(self.tours)} instances; +- is the standard error\n"
            f"reference: {self.reference.method}"
        )
        for row in self.worst(worst):
            lines.append(
                f"worst: instance {row}, gap {self.gaps(self.model)[row]:.3f}%, length "
                f"{self.model.lengths[row]:.7g}, reference {self.reference.lengths[row]:.7g}"
            )
        return "\n".join(lines)
