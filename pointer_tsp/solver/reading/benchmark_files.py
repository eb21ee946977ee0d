"""The files of the field's benchmarks: Solomon's, VRPLIB, and a matrix followed by its windows."""

import re
from dataclasses import replace

import numpy as np

from pointer_tsp.formats import checks, tsplib
from pointer_tsp.formats.tsplib_syntax import Section, first_word, is_tsplib, numbers_in, parse
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.read_report import ReadReport, Skipped
from pointer_tsp.solver.reading import array
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.requirements import Requirements
from pointer_tsp.solver.task import Task
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import quoted

_TYPES = ("CVRP", "ACVRP", "DCVRP", "VRP", "VRPTW", "CVRPTW", "PCVRPTW", "TSPTW", "MTSP")
_VRPLIB = re.compile(
    r"TYPE[\s:=]*\w*(VRP|TW|MTSP)|(DEMAND|TIME_WINDOW)_SECTION"
    r"|^[ \t]*(SALESMEN|VEHICLES|DISTANCE)[ \t:=]+\d",
    re.IGNORECASE | re.MULTILINE,
)
_SOLOMON = re.compile(r"CUST(?:OMER)?\.?\s*NO\.?\s+XCOORD\.?\s+YCOORD\.?\s+DEMAND\s+READY.*", re.I)
_FLEET = re.compile(r"NUMBER\s+CAPACITY\s+(\d+)\s+(\d+(?:\.\d+)?)", re.I)
_SIZE_THEN_ROW = re.compile(r"(?:\s*#.*\n)*\s*(\d{1,4})[ \t]*\n\s*([-+.\de \t]+)\n")


def read_benchmark(text: str, options: ReadOptions) -> Task | None:
    """None if the text is none of these."""
    task: Task | None
    if header := _SOLOMON.search(text, endpos=2000):
        task = _solomon(text, header)
    elif is_tsplib(text):
        task = _vrplib(text, options.zeros) if _VRPLIB.search(text) else None
    else:
        task = _matrix_and_windows(text, options.zeros)
    if task:
        report = task.instance.report
        options.allow(f"a {report.format} file", report.kind)
    return task


def with_rounding(instance: Instance, rounding: str) -> Instance:
    if instance.metric not in (Metric.EUCLIDEAN, Metric.EUC_2D) or instance.strokes:
        raise InputError("--rounding applies only to straight lines between points in a plane")
    if rounding != "dimacs":
        metric = Metric.EUC_2D if rounding == "nearest" else Metric.EUCLIDEAN
        return replace(instance, metric=metric)
    from scipy.spatial.distance import cdist

    checks.check_size(instance.size, matrix=True)
    costs = np.floor(10 * cdist(instance.data, instance.data) + 1e-9) / 10
    return replace(instance, metric=Metric.MATRIX, data=costs, display=instance.data[:, :2])


def _table(section: Section, width: int, size: int | None = None) -> Floats:
    lines = section.lines()
    for number, line in lines:
        if len(line.split()) != width or not np.isfinite(numbers_in([(number, line)])).all():
            raise InputError(f"line {number}: found {quoted(line)}; wanted {width} numbers")
    if size not in (None, len(lines)):
        raise InputError(f"line {section.first_line}: found {len(lines)} rows; wanted {size}")
    return numbers_in(lines).reshape(-1, width)


def _solomon(text: str, header: re.Match[str]) -> Task:
    rows = _table(Section(text.count("\n", 0, header.end()) + 1, text[header.end() :]), 7)
    if len(rows) and rows[-1, 0] == 999 and not rows[-1, 1:].any():  # how some files end
        rows = rows[:-1]
    checks.check_size(len(rows))
    if len(set(ids := rows[:, 0].astype(int).tolist())) < len(rows):
        raise InputError("two customers have the same number")
    demand, opens, closes, service = rows[:, 3:].T
    wanted = replace(Requirements.none(len(rows)), opens=opens, closes=closes, service=service)
    if fleet := _FLEET.search(text, endpos=header.start()):
        wanted = replace(wanted, vehicles=int(fleet[1]), capacity=float(fleet[2]))
    report = ReadReport("Solomon", "points")
    points = np.ascontiguousarray(rows[:, 1:3])
    wanted = replace(wanted, demand=demand[:, None])
    return Task(Instance(Metric.EUCLIDEAN, points, ids, account=report), wanted)


def _matrix_and_windows(text: str, zeros: str) -> Task | None:
    top = _SIZE_THEN_ROW.match(text)
    if not top or not 2 < (size := int(top[1])) == len(top[2].split()):
        return None
    lines = Section(1, text).lines()
    if len(lines) <= size + 1 or len(lines[size + 1][1].split()) != 2:
        return None
    first = lines[size + 1][0]
    rows = text.split("\n")
    costs = _table(Section(lines[1][0], "\n".join(rows[lines[1][0] - 1 : first - 1])), size, size)
    opens, closes = _table(Section(first, "\n".join(rows[first - 1 :])), 2, size).T
    instance = array.from_array(costs, ReadOptions("matrix", zeros=zeros or "cost"), "TSPTW")
    return Task(instance, replace(Requirements.none(size), opens=opens, closes=closes))


def _vrplib(text: str, zeros: str) -> Task:
    skipped: list[Skipped] = []
    header, sections = parse(text, skipped)
    if (kind := first_word(header.pop("TYPE", "CVRP"))) not in (*_TYPES, "TSP", "ATSP"):
        raise InputError(f"found TYPE {quoted(kind)}; wanted one of {', '.join(_TYPES)}")
    # An unknown keyword may be a requirement. SCALE only sets the precision of LKH's distances.
    for skip in skipped:
        if skip.reason == "not a known keyword" and re.match(r"(?!SCALE\b)[A-Z_]+ *:", skip.text):
            raise InputError(f"line {skip.row}: {quoted(skip.text)} is not supported")
    names = ("DEMAND", "TIME_WINDOW", "SERVICE_TIME", "PRIZE", "DEPOT")
    own = {name: sections.pop(f"{name}_SECTION", None) for name in names}
    instance = tsplib.from_sections(header, sections, skipped, zeros).reporting(format="VRPLIB")
    size = instance.size
    rows = {id_: row for row, id_ in enumerate(instance.ids)}

    def values(name: str, *defaults: float) -> Floats:
        result = np.tile(np.array(defaults, float), (size, 1))
        if section := own[name]:
            table = _table(section, 1 + len(defaults), size)
            if set(table[:, 0]) != rows.keys():
                raise InputError(f"line {section.first_line}: {name}_SECTION has other ids")
            result[[rows[id_] for id_ in table[:, 0]]] = table[:, 1:]
        return result.T

    def number(key: str, default: float) -> float:
        value = first_word(header.get(key, ""))
        if not re.fullmatch(r"\d+(\.\d*)?(E[-+]?\d\d?)?|", value):
            raise InputError(f"found {key} {quoted(value)}; wanted a number")
        return float(value or default)

    depots = [id_ for id_ in own["DEPOT"].numbers() if id_ != -1] if own["DEPOT"] else []
    if len(depots) > 1 or not set(depots) <= rows.keys():
        raise InputError("DEPOT_SECTION must name one stop: several depots are not supported")
    depot = rows[depots[0]] if depots else 0
    opens, closes = values("TIME_WINDOW", -np.inf, np.inf)
    (service,) = values("SERVICE_TIME", number("SERVICE_TIME", 0))
    (demand,) = values("DEMAND", 0)
    (prize,) = values("PRIZE", np.inf)
    service[depot] = 0
    demand[depot] = 0
    prize[(prize == 0) | (np.arange(size) == depot)] = np.inf  # in this format, 0 is no prize
    vehicles = int(number("VEHICLES", number("SALESMEN", 1 if "TSP" in kind else size)))
    if vehicles < 1 or vehicles != number("SALESMEN", vehicles):
        raise InputError("VEHICLES and SALESMEN must be 1 or more, and the same if both are given")
    longest = number("DISTANCE", 0) or np.inf  # some files write 0 for no limit
    if longest < np.inf and own["TIME_WINDOW"]:
        raise InputError("DISTANCE with time windows is not supported: it may count waiting or not")
    wanted = Requirements(
        opens,
        closes,
        service,
        demand[:, None],
        np.full(size, -1),
        prize,
        depot,
        vehicles,
        number("CAPACITY", np.inf),
        longest=longest,
    )
    return Task(instance, wanted)
