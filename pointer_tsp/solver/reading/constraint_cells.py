"""What the cells of a table's constraints say: windows, service times, loads, pairs and prizes."""

from dataclasses import replace

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.reading.cells import Column
from pointer_tsp.solver.reading.columns import heading_of
from pointer_tsp.solver.reading.durations import read_durations, unit_in
from pointer_tsp.solver.reading.headings import load_kind
from pointer_tsp.solver.reading.ids import loosely
from pointer_tsp.solver.reading.sheet import column
from pointer_tsp.solver.reading.windows import Units, Windows, read_windows
from pointer_tsp.solver.requirements import NO_STOP, Requirements
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted


class ConstraintCells:
    """Of an instance that was read from a table, whose columns have their roles."""

    def __init__(self, instance: Instance, units: Units) -> None:
        table = instance.table
        assert table
        self.instance = instance
        columns = {
            position: Column.of(
                heading_of(table.header, position),
                column(table.rows, position),
                table.numbers,
                instance.dialect.decimal_mark,
            )
            for position in table.roles.values()
        }
        self.columns = {role: columns[position] for role, position in table.roles.items()}
        self.units = units._replace(service=unit_in(self.column("service").heading))
        self.spelling = ""  # of the windows, once they are read

    def column(self, role: str) -> Column:
        """An empty one, if no column has that role."""
        return self.columns.get(role) or Column.empty(self.instance.size)

    def requirements(self, depot: int) -> Requirements:
        windows = read_windows(self.column("open"), self.column("close"), [depot], self.units)
        return replace(self.within(windows), depot=depot)

    def within(self, windows: Windows) -> Requirements:
        """All the table's requirements, given its windows."""
        self.spelling = windows.spelling
        loads = [role for role in self.columns if role.startswith("demand")] or ["demand"]
        return Requirements(
            windows.opens,
            windows.closes,
            self._service(windows),
            np.column_stack([self.column(role).amounts(0.0) for role in loads]),
            self._after(),
            self.column("prize").amounts(np.inf, least=0),
            clock=windows.clock,
            load_kinds=tuple(map(load_kind, loads)),
        )

    def _service(self, windows: Windows) -> Floats:
        service = self.column("service")
        flag = self.units.flag.replace("hhmm", "minutes")
        headings = [self.column(role).heading for role in ("open", "close", "service")]
        if not self.units.travel and len(set(map(unit_in, headings)) - {""}) > 1:
            raise InputError(
                f"{listed(list(filter(unit_in, headings)))} are in different units, and nothing "
                "says how long travel takes: give --speed"
            )
        if not windows.clock:  # all plain numbers are in the unit of travel
            return read_durations(service, flag or self.units.travel, self.units.travel)
        return read_durations(service, flag, "minutes", "seconds" in windows.spelling)

    def _after(self) -> Ints:
        after = np.full(self.instance.size, NO_STOP)
        if not (pickups := self.columns.get("after")):
            return after
        rows: dict[str, list[int]] = {}
        for spelling in (str, loosely):
            for names in (self.instance.ids, *self.instance.aliases):
                here: dict[str, list[int]] = {}
                for row, name in enumerate(names):
                    here.setdefault(spelling(name), []).append(row)
                rows = here | rows
        paired: set[int] = set()
        for row, cell in enumerate(pickups.cells):
            spellings = (cell, cell.removesuffix(".0"), loosely(cell))
            found = next((rows[name] for name in spellings if name in rows), [])
            if cell and (len(found) != 1 or found == [row]):
                raise pickups.fault(row, "the id of one other stop")
            if cell and paired & {row, found[0]}:
                raise pickups.fault(row, "each stop in just one pair of pickup and delivery")
            if cell:
                after[row] = found[0]
                paired |= {row, found[0]}
        return after

    def account(self, wanted: Requirements) -> tuple[str, ...]:
        """A line for each column: what it was taken for, and what one of its cells came to."""
        lines = []
        for role, cells in self.columns.items():
            filled = [row for row, cell in enumerate(cells.cells) if cell and row != wanted.depot]
            if filled and not (role == "close" and cells is self.columns.get("open")):
                meaning = self._meaning(role, filled[0], wanted)
                example = quoted(cells.cells[filled[0]])
                lines.append(f"column {quoted(cells.heading)}: {example} {meaning}")
        return tuple(lines)

    def _meaning(self, role: str, row: int, wanted: Requirements) -> str:
        if role in ("open", "close"):
            sides = {"open": ("from", wanted.opens[row]), "close": ("until", wanted.closes[row])}
            limits = [
                f"{word} {wanted.show(float(time))}"
                for side, (word, time) in sides.items()
                if self.columns.get(side) is self.columns[role] and np.isfinite(time)
            ]
            return f"is served {' '.join(limits) or 'at any time'} (read as {self.spelling})"
        if role == "service":
            unit = "minutes" if wanted.clock else self.units.travel or "units of cost"
            return f"is {wanted.service[row]:g} {unit} at the stop"
        if role == "after":
            return "is the pickup, which the same vehicle serves first"
        if role == "prize":
            return f"makes the stop optional: skipping it costs {wanted.prize[row]:g}"
        return f"is a load of {wanted.demand[row, wanted.load_kinds.index(load_kind(role))]:g}"
