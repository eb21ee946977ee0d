"""What an evaluation found, and how it is shown."""

import csv
import io
from collections.abc import Sequence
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
    each: Floats | None = None  # seconds for each instance: its share of the batch that it was in


@dataclass(frozen=True)
class Evaluation:
    model: Score
    tours: Ints  # (count, n), from city 0; (count, top_k, n) with --top_k; -1 pads
    reference: Score | None = None
    baselines: list[Score] = field(default_factory=list)
    rival: Score | None = None  # the weights of --compare_with
    names: Sequence[str] = ()  # of the instances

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

    def name(self, row: int) -> str:
        return self.names[row] if self.names else str(row)

    def difference(self) -> tuple[float, float]:
        """The mean of this model's gap less the rival's, and the half-width of its 95% interval.

        Without references, it is of their lengths. The interval is Student's paired one.
        """
        from scipy.special import stdtrit

        assert self.rival is not None
        if self.reference is None:
            pairs = self.model.lengths - self.rival.lengths
        else:
            pairs = self.gaps(self.model) - self.gaps(self.rival)
        if len(pairs) < 2:
            return float(pairs[0]), np.inf
        error = pairs.std(ddof=1) / len(pairs) ** 0.5
        return float(pairs.mean()), float(stdtrit(len(pairs) - 1, 0.975) * error)

    def _comparison(self) -> list[str]:
        if self.rival is None:
            return []
        (mean, half), what = self.difference(), "length" if self.reference is None else "gap"
        tied = np.isclose(self.model.lengths, self.rival.lengths, rtol=1e-12, atol=0)
        shorter = int((~tied & (self.model.lengths < self.rival.lengths)).sum())
        return [
            f"paired difference in {what}, this model less --compare_with: {mean:+.4g}, "
            f"95% interval {mean - half:+.4g} to {mean + half:+.4g}",
            f"shorter on {shorter}, equal on {tied.sum()}, longer on {(~tied).sum() - shorter}",
        ]

    def as_csv(self) -> str:
        """One row for each instance. The gap is in percent, and empty without references."""
        tours = self.tours if self.tours.ndim == 2 else self.tours[:, 0]
        blank = [""] * len(tours)
        columns = {
            # A spreadsheet would take a name such as =1+1 for a formula.
            "name": [
                "'" * (name[:1] in "=+-@") + name for name in map(self.name, range(len(tours)))
            ],
            "cities": (tours >= 0).sum(axis=1).tolist(),
            "length": self.model.lengths.tolist(),
            "reference": self.reference.lengths.tolist() if self.reference else blank,
            "gap": self.gaps(self.model).tolist() if self.reference else blank,
            "seconds": blank if self.model.each is None else self.model.each.round(6).tolist(),
        }
        csv.writer(text := io.StringIO()).writerows([columns, *zip(*columns.values(), strict=True)])
        return text.getvalue()

    def report(self, worst: int = 0) -> str:
        lines = [f"test result {self.length:.9g} {self.model.seconds:.3f}"]
        if self.reference is None:
            lines.append(f"{len(self.tours)} instances; {self.model.method}")
            return "\n".join(lines + self._comparison())
        table = [("method", "mean length", "gap to reference", "seconds")]
        for score in filter(None, (self.model, self.rival, *self.baselines)):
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
        lines += self._comparison()
        for row in self.worst(worst):
            lines.append(
                f"worst: instance {self.name(row)}, gap {self.gaps(self.model)[row]:.3f}%, length "
                f"{self.model.lengths[row]:.7g}, reference {self.reference.lengths[row]:.7g}"
            )
        return "\n".join(lines)
