"""One vehicle with time windows: ruin and recreate under annealing, with lateness as a penalty.

A round removes a few strings of stops and puts each stop back where it adds least (Christiaens and
Vanden Berghe, 2020), or reverses or swaps stretches. As in `problem.windows.lateness`, a stop may
be a fragment with two ends, which the tour may then enter at either.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.windows import DURATION, EARLIEST, LATEST, TOLERANCE, lateness
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import inner_loop, kernel

# The first and the last temperature, in usual legs.
HOT = 2.0
COLD = 0.15
PENALTY = 20.0  # for lateness, against driving for as long
NEAR = 12  # stops that a move may bring next to one
LONGEST_STRING = 10
STRETCH_TRIES = 16
BLINK = 32  # an insertion overlooks one place in so many
ROUNDS_AT_ONCE = 100_000  # times stops, between two looks at the clock


class Stops(NamedTuple):
    costs: Floats  # (n, n)
    times: Floats  # (n, n), in a unit in which they are about as large as the costs
    timings: Floats  # (n, 3)
    mate: Ints  # (n,)


def annealed(stops: Stops, order: Ints, rounds: int, seed: int = 0, hot: float = HOT) -> Ints:
    """The best order from the depot `order[0]`: the least late, and then the shortest."""
    current = order.copy()
    best = order.copy()
    if len(order) > 2:
        _anneal(*stops, _neighbours(stops), current, best, rounds, hot, COLD, seed)
    return best


def annealed_until(stops: Stops, order: Ints, deadline: Deadline, seed: int) -> Ints:
    """The same, cooled over the time that is left."""
    current = order.copy()
    best = order.copy()
    near = _neighbours(stops)
    rng = np.random.default_rng(seed)
    total = deadline.left
    rounds = 1 + ROUNDS_AT_ONCE // max(len(order), 100)
    while len(order) > 2 and (left := deadline.left):
        heat = COLD * (HOT / COLD) ** (left / total)
        _anneal(*stops, near, current, best, rounds, heat, heat, int(rng.integers(2**31)))
        deadline.spend(rounds * (1e-6 + 2e-8 * len(order)))
    return best


def _neighbours(stops: Stops) -> Ints:
    """For each stop, others that are near in space and not far in time."""
    earliest, latest, duration = stops.timings.T
    size = len(earliest)
    near = np.empty((size, min(NEAR, size - 1)), np.int64)
    for rows in Deadline().slices(size, 10 * size):  # which are small enough for the cache
        before = np.maximum(0, earliest - (latest + duration)[rows, None])
        after = np.maximum(0, earliest[rows, None] - (latest + duration))
        remoteness = stops.costs[rows] + 0.3 * np.minimum(before + after, 1e12)
        np.fill_diagonal(remoteness[:, rows], np.inf)
        nearest = np.argpartition(remoteness, near.shape[1] - 1)[:, : near.shape[1]]
        order = np.argsort(np.take_along_axis(remoteness, nearest, axis=1))
        near[rows] = np.take_along_axis(nearest, order, axis=1)
    return near


@inner_loop
def _draw(below: int) -> int:
    return int(np.random.random() * below)


@inner_loop
def _length(costs: Floats, mate: Ints, order: Ints) -> float:
    total = costs[mate[order[-1]], order[0]]
    for k in range(1, len(order)):
        total += costs[mate[order[k - 1]], order[k]]
    return total


@kernel
def _anneal(
    costs: Floats,
    times: Floats,
    timings: Floats,
    mate: Ints,
    near: Ints,
    current: Ints,
    best: Ints,
    rounds: int,
    first_heat: float,
    last_heat: float,
    seed: int,
) -> None:
    """Changes `current` and `best` in place."""
    np.random.seed(seed)
    size = len(current)
    places = np.zeros(len(mate), np.int64)
    trial = np.zeros(size + 1, np.int64)
    removed = best.copy()
    leaves = np.zeros(size + 1)
    latest = np.zeros(size + 1)
    least_late = lateness(times, timings, mate, best)
    shortest = _length(costs, mate, best)
    length = _length(costs, mate, current)
    late = lateness(times, timings, mate, current)
    leg = min(length, shortest) / size
    moved = True
    for done in range(rounds):
        if moved:
            for k in range(size):
                places[current[k]] = places[mate[current[k]]] = k
        leg += 0.01 * (length / size - leg)
        heat = leg * first_heat * (last_heat / first_heat) ** (done / rounds)
        value = length + PENALTY * late + leg * (late > TOLERANCE)
        limit = value - heat * np.log(1.0 - np.random.random())
        moved = False
        if done % 3:
            if not _move_stretches(costs, mate, near, current, places, trial, limit - length):
                continue
        else:
            kept = _ruin(mate, near, current, places, trial, removed)
            _recreate(costs, times, timings, mate, trial, kept, removed, leaves, latest)
        new_length = _length(costs, mate, trial[:size])
        if new_length >= limit:
            continue
        new_late = lateness(times, timings, mate, trial[:size])
        if new_length + PENALTY * new_late + leg * (new_late > TOLERANCE) < limit:
            current[:] = trial[:size]
            length = new_length
            late = new_late
            moved = True
            in_time = late <= TOLERANCE
            if length < shortest if in_time and least_late <= TOLERANCE else late < least_late:
                best[:] = current
                least_late = late
                shortest = length


@inner_loop
def _move_stretches(
    costs: Floats, mate: Ints, near: Ints, order: Ints, places: Ints, trial: Ints, allowance: float
) -> bool:
    """Bring two near stops together, if some try adds less than the allowance."""
    size = len(order)
    for _ in range(STRETCH_TRIES):
        one = _draw(size)
        other = places[near[order[one], _draw(near.shape[1])]]
        first, last = min(one, other) + 1, max(one, other)
        if first > last:
            continue
        swaps = first < last and np.random.random() < 0.5
        if swaps:  # order[first:middle] changes places with order[middle:last + 1]
            middle = last
            last = min(size - 1, last + _draw(1 + _draw(size // 2)))
        else:
            shift = _draw(2) * (first > 1)
            first, last = first - shift, last - shift
            middle = first
        before, after = mate[order[first - 1]], order[(last + 1) % size]
        head = order[first]
        tail = mate[order[last]]
        added = -costs[before, head] - costs[tail, after]
        if swaps:
            left, right = mate[order[middle - 1]], order[middle]
            added += (
                costs[before, right] + costs[tail, head] + costs[left, after] - costs[left, right]
            )
        else:
            added += costs[before, tail] + costs[head, after]
        if added < allowance:
            for k in range(size):
                trial[k] = order[k]
            for k in range(last + 1 - first):
                turned = first + (k + middle - first) % (last + 1 - first)
                trial[first + k] = order[turned] if swaps else mate[order[last - k]]
            return True
    return False


@inner_loop
def _ruin(mate: Ints, near: Ints, order: Ints, places: Ints, trial: Ints, removed: Ints) -> int:
    """Keep the order without some strings in `trial`, and those in `removed`. Counts the kept."""
    size = len(order)
    count = 0
    for k in range(size):
        trial[k] = order[k]
    centre = place = 1 + _draw(size - 1)
    for _ in range(1 + _draw(3)):
        length = 1 + _draw(LONGEST_STRING)
        first = max(1, place - _draw(length))
        for k in range(first, min(size, first + length)):
            if trial[k] >= 0:
                removed[count] = trial[k]
                trial[k] = -1
                count += 1
        place = places[near[order[centre], _draw(near.shape[1])]]
    kept = 0
    for k in range(size):
        trial[kept] = trial[k]
        kept += trial[k] >= 0
    return kept


@inner_loop
def _recreate(
    costs: Floats,
    times: Floats,
    timings: Floats,
    mate: Ints,
    order: Ints,
    size: int,
    removed: Ints,
    leaves: Floats,
    latest: Floats,
) -> None:
    """`leaves` and `latest` are room for when each place is left, and by when it is due."""
    count = len(removed) - size
    order[size] = order[0]
    leaves[0] = timings[order[0], EARLIEST]
    latest[size] = timings[order[0], LATEST]
    _update(times, timings, mate, order, size, leaves, latest, 1, size - 1)
    for k in range(count):
        drawn = k + _draw(count - k)
        stop = removed[drawn]
        removed[drawn] = removed[k]
        least = np.inf
        place = 1
        entered = stop
        blink = _draw(BLINK)
        for side in range(1 + (mate[stop] != stop)):
            head, tail = (mate[stop], stop) if side else (stop, mate[stop])
            opens = timings[head, EARLIEST]
            closes = timings[head, LATEST]
            for p in range(1, size + 1):
                if p < size and latest[p + 1] < opens:
                    continue
                before, after = mate[order[p - 1]], order[p]
                added = costs[before, head] + costs[tail, after] - costs[before, after]
                if added < least and (least == np.inf or p % BLINK != blink):
                    arrival = leaves[p - 1] + times[before, head]
                    onward = max(min(arrival, closes), opens) + timings[head, DURATION]
                    late = max(0.0, onward + times[tail, after] - latest[p])
                    added += PENALTY * (late + max(0.0, arrival - closes))
                    if added < least:
                        least = added
                        place = p
                        entered = head
                if leaves[p - 1] > closes:
                    break
        for p in range(size, place - 1, -1):
            order[p + 1] = order[p]
            leaves[p + 1] = leaves[p]
            latest[p + 1] = latest[p]
        order[place] = entered
        size += 1
        _update(times, timings, mate, order, size, leaves, latest, place, place)


@inner_loop
def _update(
    times: Floats,
    timings: Floats,
    mate: Ints,
    order: Ints,
    size: int,
    leaves: Floats,
    latest: Floats,
    first: int,
    last: int,
) -> None:
    """After the places from `first` to `last` have changed, and only as far as that reaches."""
    for p in range(first, size):
        stop = order[p]
        arrival = min(leaves[p - 1] + times[mate[order[p - 1]], stop], timings[stop, LATEST])
        leaving = max(arrival, timings[stop, EARLIEST]) + timings[stop, DURATION]
        if p > last and leaving == leaves[p]:
            break
        leaves[p] = leaving
    for p in range(last, 0, -1):
        stop = order[p]
        start = latest[p + 1] - times[mate[stop], order[p + 1]] - timings[stop, DURATION]
        due = min(max(start, timings[stop, EARLIEST]), timings[stop, LATEST])
        if p < first and due == latest[p]:
            break
        latest[p] = due
