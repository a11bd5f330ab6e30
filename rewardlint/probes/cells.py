"""Estimate a model of a small continuous environment, by cutting its observations into cells.

Exploring returns again and again to the least visited cells, as in Go-Explore (Ecoffet and others,
2021), so it finds goals that random play never would.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from rewardlint.envs.simulator import StepFault
from rewardlint.evidence.base import Floats, Ints
from rewardlint.probes.anatomy import Anatomy
from rewardlint.probes.explored import Explored
from rewardlint.probes.lab import Lab
from rewardlint.probes.listing import Place, Walker
from rewardlint.probes.policies import Noise

# Beyond these, cells get too coarse, or their actions too many to sample.
MAX_DIMENSIONS = 6
MAX_ACTIONS = 27
SAMPLES_A_PAIR = 7
MOST_BINS = 40
RUN_STEPS = 20
MEAN_HOLD = 5
# The model is closed if, late in exploring, fewer than this share of the steps find a new cell.
NEW_CELL_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Grid:
    columns: Ints
    origin: Floats
    per_unit: Floats
    # Cells further out than the range first seen, on either side, are merged.
    lowest: Floats
    highest: Floats
    numbers: dict[Hashable, int] = field(default_factory=dict)

    def cell(self, seen: Floats) -> bytes:
        position = np.floor((seen[self.columns] - self.origin) * self.per_unit)
        return (np.fmin(np.fmax(position, self.lowest), self.highest) + 0.0).tobytes()

    def locate(self, seen: Floats, state: int | None, action: int) -> int | None:
        return self.numbers.get(self.cell(seen))


def estimate_cells(lab: Lab, anatomy: Anatomy, steps: int) -> Explored | None:
    """None if the observations have too many dimensions."""
    candidates = lab.sim.actions.candidates
    if len(candidates) > MAX_ACTIONS or not lab.sim.flattener.whole:
        return None
    grid = _fit_grid(lab, steps // 12, steps // (len(candidates) * SAMPLES_A_PAIR))
    if grid is None:
        return None
    walker, sim, rng = Walker(lab, anatomy, candidates), lab.sim, lab.rng
    tally, places, tries = walker.tally, dict[int, Place](), dict[int, list[int]]()
    stop, late, cells_then = sim.spent + steps, sim.spent + steps * 3 // 4, None
    while sim.spent < stop and lab.has_time():
        if cells_then is None and sim.spent > late:
            cells_then = len(tries)
        if not places or rng.random() < 0.2:
            seed = lab.search_seed()
            seen = sim.reset(seed)
            state, place = tally.number(grid.cell(seen), seen), walker.save(seed)
            tally.starts.append(state)
        else:
            drawn = (
                number for number in rng.integers(len(tally.numbers), size=8).tolist() if number in places
            )
            state = min(drawn, key=lambda number: sum(tries.get(number, ())), default=tally.starts[0])
            place = places.get(state, place)
            walker.snapshots.restore(place.snapshot)
            sim.mask = place.mask
        places.setdefault(state, place)
        _run(walker, grid, state, place, places, tries)
    if not tally.rows:
        return None
    grid.numbers.update({key: number for key, number in tally.numbers.items() if number in tries})
    closed = cells_then is not None and len(tries) - cells_then < NEW_CELL_RATE * steps / 4
    return tally.build(candidates, grid, origin="cells", reliable=closed)


def _run(
    walker: Walker,
    grid: Grid,
    state: int,
    place: Place,
    places: dict[int, Place],
    tries: dict[int, list[int]],
) -> None:
    """A short run of held actions, each the least tried where it began."""
    sim, tally = walker.sim, walker.tally
    taken: list[int] = []
    action = 0
    for draw in walker.lab.rng.random(RUN_STEPS).tolist():
        counts = tries.get(state) or tries.setdefault(state, [0] * len(walker.natives))
        if not taken or draw < 1 / MEAN_HOLD or sim.mask is not None:
            allowed = walker.allowed(sim.mask) or [0]
            turn = int(draw * 1e6) % len(allowed)
            action = min(allowed[turn:] + allowed[:turn], key=counts.__getitem__)
        counts[action] += 1
        taken.append(action)
        try:
            seen, reward, terminated, truncated = sim.step(walker.natives[action])
        except StepFault:
            walker.reproduce(place, tuple(taken))
            return
        following = tally.number(grid.cell(seen), seen)
        tally.add((state, action, following, reward, bool(terminated)), sim)
        if terminated or truncated:
            return
        # Renewing saved states now and then keeps one point from standing for its whole cell.
        if following not in places or draw > 0.8:
            places[following] = walker.save((place, tuple(taken)))
        state = following


def _fit_grid(lab: Lab, steps: int, cells: int) -> Grid | None:
    rows, stop = [], lab.spent + steps
    while lab.spent < stop:
        rows.append(lab.play(Noise(hold=30), lab.search_seed(), min(lab.bench.cap, 200)).observations)
    seen = np.vstack(rows)
    columns = np.flatnonzero(np.ptp(seen, axis=0) > 0)
    if not 0 < len(columns) <= MAX_DIMENSIONS or not np.isfinite(seen).all():
        return None
    seen = seen[:, columns]
    low, span = seen.min(axis=0), np.ptp(seen, axis=0)
    distinct = np.array([len(np.unique(column)) for column in seen.T])
    # Entries with few values get a bin for each, and the others share what that leaves.
    bins, room = np.zeros(len(columns)), float(cells)
    for done, at in enumerate(np.argsort(distinct)):
        bins[at] = min(distinct[at], max(round(room ** (1 / (len(columns) - done))), 2), MOST_BINS)
        room /= bins[at]
    width = span / np.where(bins == distinct, bins - 1, bins * 0.999)
    origin = low - np.where(bins == distinct, width / 2, 0)
    return Grid(columns, origin, 1 / width, -bins, 2 * bins)
