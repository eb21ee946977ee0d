"""Which columns of a table are requirements, and what their cells say."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pointer_tsp.formats import numerals
from pointer_tsp.formats.columns import are_numbers, find_column
from pointer_tsp.formats.headings import REQUIREMENTS, words_of
from pointer_tsp.formats.ids import loosely
from pointer_tsp.formats.sheet import column
from pointer_tsp.planning.times import halves, moment_of, on_one_axis, within_shift
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.requirements import NO_STOP, Requirements
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted

_WINDOW = r"(?:delivery|time|timewindow|window|tw|slot|visit|service)"
_OPENS, _CLOSES = "start|from|begin|von", "end|to|until|till|by|bis"
_WHEN = "(?:time|date|at|by|from|arrival|start|delivery)*"
# Headings in lower case, without spaces or a unit. The first that fits a role is preferred.
_HEADINGS = {
    "open": [
        rf"{_WINDOW}*(?:open(?:s|ing)?|early|earliest|ready|notbefore|fruhestens){_WHEN}",
        rf"{_WINDOW}+(?:{_OPENS})(?:time)?|(?:{_OPENS})(?:timewindow|window|tw)",
    ],
    "close": [
        rf"{_WINDOW}*(?:clos(?:e|es|ing)|late|latest|due|deadline|notafter|spatestens){_WHEN}",
        rf"(?:{_WINDOW}+|deliver|arrive)(?:{_CLOSES})(?:time)?|(?:{_CLOSES})(?:timewindow|window|tw)",
    ],
    "window": [r"\w*(?:window|slot|zeitfenster)s?|tw|(?:opening|business|open)hours"],
    "service": [
        r"(?:service|dwell|unload(?:ing)?|handling)(?:time|duration)?|stop(?:time|duration)"
    ],
    "demand": [r"demands?|load|bedarf", r"quantity|qty|weight|parcels|packages|pallets|volume"],
    "after": [r"after|(?:comes|visit|deliver)after|predecessor|pickup(?:id|stop)"],
    "prize": [r"prizes?|(?:skip|drop)?penalty"],
}
_ONLY_ABOVE_TIMES = {
    "open": rf"({_OPENS}|\w*after)(time)?",
    "close": rf"({_CLOSES}|\w*before)(time)?",
}
_DATE_ALONE = re.compile(r"\d+[-./]\d\d?[-./]\d+( 00:00:00)?")
_MINUTES = {"s": 1 / 60, "sec": 1 / 60, "secs": 1 / 60, "seconds": 1 / 60, "h": 60.0, "hours": 60.0}
_MINUTES |= dict.fromkeys(("min", "mins", "minutes"), 1.0)
_UNITS = {*_MINUTES, "kg", "t", "m", "l", "units"}


def minutes_in(heading: str) -> float | None:
    """How many minutes the unit has that a heading names, if it names one of time."""
    return next((_MINUTES[word] for word in words_of(heading)[::-1] if word in _MINUTES), None)


def role_of(heading: str) -> tuple[str, int]:
    """What a heading names, if anything; and how plainly, from 0."""
    words = words_of(heading)
    bare = "".join(words[:-1] if words[1:] and words[-1] in _UNITS else words)
    for text in ("".join(words), bare):
        for role in ("window", *_HEADINGS):
            for rank, pattern in enumerate(_HEADINGS[role]):
                sided = role == "window" and re.match(f"{_OPENS}|{_CLOSES}", text)
                if re.fullmatch(pattern, text) and not sided:
                    return role, rank
    return "", 0


class RequirementColumns:
    """Of an instance that was read from a table."""

    def __init__(self, instance: Instance, chosen: Mapping[str, str], with_loads: bool) -> None:
        assert instance.table
        self.instance, self.table = instance, instance.table
        header = self.table.header
        self.roles = {
            role: find_column(name, header, len(header))
            for role, name in chosen.items()
            if role in REQUIREMENTS
        }
        free = [k for k, name in enumerate(header) if name not in instance.report.columns.values()]
        free += [
            k for k in range(len(header)) if k not in free and role_of(header[k])[0] == "after"
        ]
        found: dict[str, list[tuple[int, int]]] = {}
        for k in (k for k in free if k not in self.roles.values()):
            role, rank = self._evidence(k)
            found.setdefault(role, []).append((rank, k))
        if self.roles.keys() & {"open", "close"}:
            found.pop("window", None)
        for role, candidates in found.items():
            best = [k for rank, k in candidates if rank == min(candidates)[0]]
            if role in ("", "time", *self.roles) or (role == "demand" and not with_loads):
                continue
            if len(best) > 1:
                raise self._doubt(best, f"could each be {role!r}")
            self.roles[role] = best[0]
        if "window" in self.roles and (sides := sorted(self.roles.keys() & {"open", "close"})):
            raise self._doubt([self.roles["window"], self.roles[sides[0]]], "both give windows")
        if "window" in self.roles:
            self.roles["open"] = self.roles["close"] = self.roles.pop("window")
        if len(times := found.get("time", [])) > 1 and not self.roles.keys() & {"open", "close"}:
            raise self._doubt([k for _, k in times], "hold times, and may be a window")

    def _evidence(self, position: int) -> tuple[str, int]:
        heading = self.table.header[position]
        role, rank = role_of(heading)
        rows = self.table.rows if role else self.table.rows[:1000]
        cells = list(filter(None, column(rows, position)))[:100]
        ranges = [both for both in map(halves, cells) if both]
        clock_ranges = [both for both in ranges if any(map(moment_of, both))]
        if 2 * len(ranges if role in ("open", "window") else clock_ranges) > len(cells):
            return "window", 0 if role else 1
        if all(map(_DATE_ALONE.fullmatch, cells)):  # or it is empty
            return "", 0
        moments = list(filter(None, map(moment_of, cells)))
        if role in ("", "after") and 2 * len(moments) > len(cells):
            name = "".join(words_of(heading))
            sides = [side for side, form in _ONLY_ABOVE_TIMES.items() if re.fullmatch(form, name)]
            on_the_dot = all(moment.minutes % 5 == 0 for moment in moments)  # unlike a time stamp
            return (*sides, "time" * on_the_dot)[0], 2
        if role in ("after", "window"):  # a number of windows is no window
            return role * (role == "after" or not are_numbers(cells) or bool(moments)), rank
        if role in ("service", "demand", "prize"):  # "Express" is no service time
            return role * (are_numbers(cells) or any(map(moment_of, cells))), rank
        return role * any(re.search(r"\d", cell) for cell in cells), rank

    def _doubt(self, positions: list[int], why: str) -> InputError:
        return InputError(
            f"the columns {listed([self.table.header[k] for k in positions])} {why}: choose with "
            "--columns, as in --columns open=NAME,close=NAME,demand=NAME, or give --noconstraints"
        )

    def requirements(self, depot: int) -> Requirements:
        plain = Requirements.none(self.instance.size)
        result = replace(plain, depot=depot, after=self._after())
        if self.roles.keys() & {"open", "close"}:
            result = self._with_windows(result)
        demand, prize = self._numbers("demand", 0.0), self._numbers("prize", np.inf)
        demand[depot], prize[depot] = 0.0, np.inf
        return replace(result, demand=demand, prize=prize, service=self._service(result))

    def _cells(self, role: str) -> list[str]:
        if role not in self.roles:
            return [""] * self.instance.size
        return ["" if cell == "-" else cell for cell in column(self.table.rows, self.roles[role])]

    def _fault(self, role: str, row: int, wanted: str) -> InputError:
        return InputError(
            f"row {self.table.numbers[row]}, column {quoted(self.table.header[self.roles[role]])}: "
            f"found {quoted(self._cells(role)[row])}; wanted {wanted}. "
            "--noconstraints solves the plain tour"
        )

    def _numbers(self, role: str, empty: float, cells: list[str] | None = None) -> Floats:
        cells = self._cells(role) if cells is None else cells
        separator = ";" if self.instance.dialect.decimal_mark == "," else ","
        values = numerals.parse(cells, numerals.notation_of(cells, separator))
        filled = np.array(list(map(bool, cells)))
        least = 0 if role in ("service", "prize") else -np.inf
        usable = (values >= least) & ((np.abs(values) < 1e15) | (values == empty))
        if (wrong := filled & ~usable).any():
            wanted = "a time such as 08:30" if role in ("open", "close") else "a number"
            raise self._fault(role, int(wrong.argmax()), wanted + " of 0 or more" * (least == 0))
        return np.where(filled, values, empty)

    def _service(self, so_far: Requirements) -> Floats:
        """In minutes, if the windows are clock times; and otherwise as it is written."""
        cells = self._cells("service")
        spans = [moment_of(cell) if ":" in cell else None for cell in cells]
        values = self._numbers(
            "service", 0.0, ["" if s else c for s, c in zip(spans, cells, strict=True)]
        )
        if so_far.clock and "service" in self.roles:
            values *= (
                minutes_in(f"{self.table.header[self.roles['service']]} {max(cells, key=len)}") or 1
            )
        return values + [span.minutes if span else 0 for span in spans]

    def _with_windows(self, so_far: Requirements) -> Requirements:
        sides = {role: self._cells(role) for role in ("open", "close")}
        if self.roles.get("open") == self.roles.get("close"):
            for row, cell in enumerate(self._cells("open")):
                if not (both := halves(cell) if cell else ("", "")):
                    raise self._fault("open", row, "one window, such as 08:00-10:00")
                sides["open"][row], sides["close"][row] = both
        cells, size = sides["open"] + sides["close"], self.instance.size
        moments, clock = list(map(moment_of, cells)), None
        if any(moments):
            for k in (k for k, cell in enumerate(cells) if cell and not moments[k]):
                raise self._fault(
                    "close" if k >= size else "open", k % size, "a time such as 08:30"
                )
            times, clock = on_one_axis(moments)
            opens, closes = times[:size], times[size:]
            if not any(moment and moment.date for moment in moments):
                opens, closes = within_shift(opens, closes, so_far.depot)
            opens, closes = np.nan_to_num(opens, nan=-np.inf), np.nan_to_num(closes, nan=np.inf)
        else:
            opens = self._numbers("open", -np.inf, sides["open"])
            closes = self._numbers("close", np.inf, sides["close"])
        for row in np.flatnonzero(closes < opens).tolist():
            raise self._fault("close", row, "a time that is not before its opening")
        return replace(so_far, opens=opens, closes=closes, clock=clock)

    def _after(self) -> Ints:
        after = np.full(self.instance.size, NO_STOP)
        if "after" not in self.roles:
            return after
        rows: dict[str, list[int]] = {}
        for spelling in (str, loosely):
            for names in (self.instance.ids, *self.instance.aliases):
                here: dict[str, list[int]] = {}
                for row, name in enumerate(names):
                    here.setdefault(spelling(name), []).append(row)
                rows = here | rows
        paired: set[int] = set()
        for row, cell in enumerate(self._cells("after")):
            spellings = (cell, cell.removesuffix(".0"), loosely(cell))
            found = next((rows[name] for name in spellings if name in rows), [])
            if cell and (len(found) != 1 or found == [row]):
                raise self._fault("after", row, "the id of one other stop")
            if cell and paired & {row, found[0]}:
                raise self._fault("after", row, "each stop in just one pair of pickup and delivery")
            if cell:
                after[row] = found[0]
                paired |= {row, found[0]}
        return after
