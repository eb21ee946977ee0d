"""What a plan must keep to, beyond visiting its stops."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints

NO_STOP = -1


@dataclass(frozen=True)
class Clock:
    """Times are minutes from `midnight`, and are shown as they were given."""

    midnight: datetime
    pattern: str  # for strftime

    def show(self, minutes: float) -> str:
        seconds = round(60 * minutes) if "%S" in self.pattern else 60 * round(minutes)
        try:
            text = (self.midnight + timedelta(seconds=seconds)).strftime(self.pattern)
        except OverflowError:  # a huge number that stands for no limit
            return f"minute {minutes:g}"
        return text.removeprefix("0") if self.pattern.startswith("%I") else text


class Vehicle(NamedTuple):
    """Its depots are stops, and its times are on the same axis as theirs."""

    name: int | str
    start: int
    end: int | None  # None, if its route ends at the last stop that it serves
    capacity: tuple[float, ...]  # for each kind of load
    opens: float = -np.inf  # when its shift begins
    closes: float = np.inf
    longest: float = np.inf  # the most time from leaving to the end of its route

    @property
    def build(self) -> "Vehicle":
        """Without its name, so that vehicles which can stand in for each other are equal."""
        return self._replace(name="")


@dataclass(frozen=True, eq=False)
class Requirements:
    """Each array has an entry for each stop. Service must start between `opens` and `closes`."""

    opens: Floats  # -inf for no limit
    closes: Floats
    service: Floats
    demand: Floats  # (stops, kinds): brought from the depot, or below 0 taken there. See `after`
    after: Ints  # the pickup whose delivery this is, or NO_STOP. Their `demand` goes between them
    prize: Floats  # what skipping it costs; inf if it must be served
    depot: int = 0
    vehicles: int = 1
    capacity: float = np.inf
    time_per_cost: float = 1.0
    clock: Clock | None = None  # none if times are plain numbers
    load_kinds: tuple[str, ...] = ("",)  # "kg" for the column `demand_kg`; "" for `demand`
    # The rows of `--fleet`. Without it, the vehicles are alike: see `depot` and `capacity`.
    fleet: tuple[Vehicle, ...] = ()
    longest: float = np.inf  # without a fleet, the most time that a route may take

    @classmethod
    def none(cls, size: int) -> "Requirements":
        never = np.full(size, np.inf)
        zeros = np.zeros(size)
        return cls(-never, never, zeros, np.zeros((size, 1)), np.full(size, NO_STOP), never)

    @property
    def load_headings(self) -> list[str]:
        """In a trip's timetable, one for each kind: `load`, or such as `load_kg`."""
        return [f"load_{kind}" if kind else "load" for kind in self.load_kinds]

    @property
    def has_windows(self) -> bool:
        return bool(np.isfinite(self.opens).any() or np.isfinite(self.closes).any())

    @cached_property
    def has_times(self) -> bool:
        """Whether anything limits the time: a window, a shift, or the length of a day."""
        limits = [(vehicle.opens, vehicle.closes, vehicle.longest) for vehicle in self.fleet]
        return self.has_windows or self.longest < np.inf or bool(np.isfinite(limits).any())

    @property
    def has_pairs_or_prizes(self) -> bool:
        return bool((self.after != NO_STOP).any() or np.isfinite(self.prize).any())

    @property
    def binds(self) -> bool:
        """Whether this asks for anything that a plain tour does not give."""
        fleet = bool(self.fleet) or self.vehicles > 1 or self.capacity < np.inf
        return self.has_times or self.has_pairs_or_prizes or fleet

    @cached_property
    def dawn(self) -> float:
        """When a vehicle may leave if nothing says: at 0, or at any opening time before that."""
        opens = np.append(self.opens, [vehicle.opens for vehicle in self.fleet])
        return float(opens[np.isfinite(opens)].min(initial=0))

    def first_moment(self, vehicle: Vehicle) -> float:
        return max(vehicle.opens, self.dawn)

    def show(self, time: float) -> str | float:
        return self.clock.show(time) if self.clock else round(time, 6)
