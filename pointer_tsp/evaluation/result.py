"""What an evaluation found, and how it is shown."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import feasible_mean, gaps

FORMAT_VERSION = 1  # of the JSON
SIZES = (0, 100, 200, 500, 1_000, 10_000, 20_000)  # TSPLIB is summed up between these
UPPER_QUANTILE = 0.975  # of a two-sided 95% interval


def standard_error(values: Floats) -> float:
    """The standard error of the mean, without the NaNs. With fewer than two values, NaN."""
    kept = values[~np.isnan(values)]
    return float(kept.std(ddof=1)) / len(kept) ** 0.5 if len(kept) > 1 else np.nan


def finite(value: float | None) -> float | None:
    """JSON has no NaN or infinity."""
    return float(value) if value is not None and np.isfinite(value) else None


def aligned(table: Sequence[Sequence[str]]) -> list[str]:
    """The first column to the left, and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip_longest(*table, fillvalue=""))
    return [
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]).rstrip() for row in table
    ]


def no_formula(name: str) -> str:
    """For a .csv file. A spreadsheet would take a name such as =1+1 for a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@")) else name


def _in_percent(gaps: Floats) -> str:
    error = standard_error(gaps)
    return f"{feasible_mean(gaps):.3f}%" + ("" if np.isnan(error) else f" +- {error:.3f}")


class Coverage(NamedTuple):
    """How a heatmap rates the edges of the reference tours. Each is in percent of those."""

    among_five: float  # that are among their city's five likeliest
    at_zero: float


@dataclass(frozen=True)
class Score:
    """One method on a whole set."""

    method: str
    lengths: Floats  # float64, in the order of the file; NaN for an infeasible tour
    seconds: float | None = None
    each: Floats | None = None  # seconds for each instance: its share of the batch that it was in
    coverage: Coverage | None = None  # of the heatmaps that the tours were made from


@dataclass(frozen=True)
class Evaluation:
    """A model's tours of a test set, measured against the references."""

    model: Score
    tours: Ints  # (count, n), from city 0; (count, top_k, n) with --top_k; padded
    sizes: Ints  # the cities of each instance
    reference: Score | None = None
    baselines: list[Score] = field(default_factory=list)
    rival: Score | None = None  # the weights of --compare_with
    names: Sequence[str] = ()  # of the instances
    violation: str = ""  # what an infeasible tour is called, if the problem has any
    cost_name: str = "length"

    @property
    def length(self) -> float:
        return feasible_mean(self.model.lengths)

    @property
    def gap(self) -> float | None:
        """The mean excess over the references, in percent."""
        return None if self.reference is None else feasible_mean(self.gaps(self.model))

    def by_size(self) -> dict[str, Floats]:
        """For several TSPLIB files, the gaps in each range of sizes that has any."""
        if self.reference is None or len(self.names) < 2:
            return {}
        ranges = {
            f"{low + 1} to {high}": self.gaps(self.model)[(low < self.sizes) & (self.sizes <= high)]
            for low, high in pairwise(SIZES)
        }
        return {name: some for name, some in ranges.items() if len(some)}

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
        count = np.count_nonzero(~np.isnan(pairs))
        half = np.inf
        if count > 1:
            half = float(stdtrit(count - 1, UPPER_QUANTILE)) * standard_error(pairs)
        return feasible_mean(pairs), half

    def _comparison(self) -> list[str]:
        if self.rival is None:
            return []
        mean, half = self.difference()
        what = "length" if self.reference is None else "gap"
        tied = np.isclose(self.model.lengths, self.rival.lengths, rtol=1e-12, atol=0)
        shorter = int((~tied & (self.model.lengths < self.rival.lengths)).sum())
        return [
            f"paired difference in {what}, this model less --compare_with: {mean:+.4g}, "
            f"95% interval {mean - half:+.4g} to {mean + half:+.4g} (over the instances)",
            f"shorter on {shorter}, equal on {tied.sum()}, longer on {(~tied).sum() - shorter}",
        ]

    def as_csv(self) -> str:
        """One row for each instance. The gap is in percent, and empty without references."""
        blank = [""] * len(self.tours)
        columns = {
            "name": [no_formula(self.name(row)) for row in range(len(blank))],
            "cities": self.sizes.tolist(),
            "length": self.model.lengths.tolist(),
            "reference": self.reference.lengths.tolist() if self.reference else blank,
            "gap": self.gaps(self.model).tolist() if self.reference else blank,
            "seconds": blank if self.model.each is None else self.model.each.round(6).tolist(),
        }
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))
        return text.getvalue()

    def as_dict(self, worst: int = 0) -> dict[str, Any]:
        """What `--json` prints. Each `gap_se` is a standard error over the instances."""

        def of_gaps(some: Floats | None) -> dict[str, float | None]:
            if some is None:
                return {"gap": None, "gap_se": None}
            return {"gap": finite(feasible_mean(some)), "gap_se": finite(standard_error(some))}

        def of_score(score: Score) -> dict[str, Any]:
            entry: dict[str, Any] = {
                "method": score.method,
                "length": finite(feasible_mean(score.lengths)),
                **of_gaps(self.gaps(score) if self.reference else None),
                "seconds": score.seconds,
            }
            if self.violation:
                entry[self.violation] = int(np.isnan(score.lengths).sum())
            return entry

        result = {
            "format_version": FORMAT_VERSION,
            "instances": len(self.tours),
            **of_score(self.model),
        }
        if reference := self.reference:
            result["reference"] = {
                "method": reference.method,
                "length": feasible_mean(reference.lengths),
            }
        if reference or self.baselines:
            result["baselines"] = list(map(of_score, self.baselines))
        if self.model.coverage:
            result["coverage"] = self.model.coverage._asdict()
        if ranges := self.by_size():
            result["by_size"] = [
                {"cities": name, "instances": len(some), **of_gaps(some)}
                for name, some in ranges.items()
            ]
        if self.rival:
            mean, half = map(finite, self.difference())
            result["compare_with"] = of_score(self.rival) | {"difference": mean, "half_width": half}
        if worst:
            result["worst"] = [
                {"name": self.name(row), "gap": finite(self.gaps(self.model)[row])}
                for row in self.worst(worst)
            ]
        return result

    def _table(self) -> list[str]:
        """A row for each method."""
        heading = "gap to reference" if self.reference else ""
        table = [("method", f"mean {self.cost_name}", heading, "seconds")]
        for score in filter(None, (self.model, self.rival, *self.baselines)):
            length = f"{feasible_mean(score.lengths):.7g}"
            gap = _in_percent(self.gaps(score)) if self.reference else ""
            time = "" if score.seconds is None else f"{score.seconds:.2f}"
            table.append((score.method, length, gap, time))
        if self.reference:
            table.append(("reference", f"{feasible_mean(self.reference.lengths):.7g}", "", ""))
        return aligned(table)

    def report(self, worst: int = 0) -> str:
        seconds = np.nan if self.model.seconds is None else self.model.seconds
        lines = [f"test result {self.length:.9g} {seconds:.3f}"]
        if self.violation:
            count = np.isnan(self.model.lengths).sum()
            lines.append(f"{count} of {len(self.tours)} tours are {self.violation}, and in no mean")
        if self.reference is None:
            if self.baselines:
                lines += self._table()
            lines.append(f"{len(self.tours)} instances; {self.model.method}")
            return "\n".join(lines + self._comparison())
        lines += self._table()
        if ranges := self.by_size():
            rows = ((name, str(len(some)), _in_percent(some)) for name, some in ranges.items())
            lines += aligned([("cities", "files", "gap to reference"), *rows])
        lines.append(
            f"{len(self.tours)} instances; +- is the standard error over them. For the spread over "
            f"training seeds, use `compare`\nreference: {self.reference.method}"
        )
        if coverage := self.model.coverage:
            lines.append(
                f"of the reference tours' edges, {coverage.among_five:.2f}% are among their city's "
                f"five likeliest, and {coverage.at_zero:.2f}% are at 0"
            )
        lines += self._comparison()
        for row in self.worst(worst):
            lines.append(
                f"worst: instance {self.name(row)}, gap {self.gaps(self.model)[row]:.3f}%, length "
                f"{self.model.lengths[row]:.7g}, reference {self.reference.lengths[row]:.7g}"
            )
        return "\n".join(lines)
