"""Which stretches of a log are one run. A counter that starts again may be a resumed job or a new one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs import vocabulary
from rewardlint.logs.fields import Fields, join, sort_by, take
from rewardlint.logs.plan import Plan
from rewardlint.logs.slots import SETBACK, Segment

MAX_RUNS = 64
# The part of a stretch, and the fewest records, from which its level at either end is taken.
EDGE = 0.05
MIN_EDGE_RECORDS = 3
# A jump is this many standard errors, and this part of all that the measure moves in the two stretches.
JUMP_ERRORS = 3.0
JUMP_PART = 0.3
PROFILE_PARTS = 10


@dataclass
class Run:
    labels: list[str]
    slots: Fields
    envs: int
    # Where the counter last began, and what is added to it since.
    origin: float
    shift: float = 0.0
    # Which of the runs under this label it is, from 1.
    attempt: int = 1
    remarks: list[str] = field(default_factory=list)


def find_runs(plan: Plan, segments: Sequence[Segment]) -> list[Run]:
    runs: list[Run] = []
    for segment in segments:
        start = float(segment.slots["position"][0])
        run = next((each for each in reversed(runs) if segment.label in each.labels), None)
        if run is not None and start - run.origin > SETBACK * (_end(run) - run.origin):
            if _is_side_branch(run, segment):
                run = replace(run, labels=[*run.labels], attempt=run.attempt + 1, remarks=[])
                runs.append(run)
            _go_back(plan, run, segment)
        elif run is not None and _carries_on(plan, run.slots, segment.slots):
            run.remarks.append(
                f"{_counter(plan)} starts again after {_end(run):,.0f} while the rewards carry on, so the "
                "later rows are read as the same run, resumed, and counted on from there."
            )
            _append(plan, run, segment)
        elif run is None and runs and _only_renamed(plan, runs[-1], segment):
            _rename(plan, runs[-1], segment)
        else:
            attempt = run.attempt + 1 if run else 1
            runs.append(Run([segment.label], segment.slots, len(segment.envs), start, attempt=attempt))
            runs[-1].remarks += [
                f"{_counter(plan)} starts again and the rewards jump, so the rows are read as separate runs."
            ] * (run is not None)
    if len(runs) > MAX_RUNS:
        raise RewardlintError(f"{plan.table.name} holds too many runs (the limit is {MAX_RUNS}). Split it.")
    return runs


def _end(run: Run) -> float:
    return float(run.slots["position"][-1] - run.shift)


def _counter(plan: Plan) -> str:
    counter = plan.order.counter
    return f"In {plan.table.name}, " + ("the count" if counter is None else f"`{plan.table.header[counter]}`")


def _extend(run: Run, segment: Segment) -> None:
    moved = segment.slots | {"position": segment.slots["position"] + run.shift}
    run.slots = sort_by(join([run.slots, moved]), "position")


def _append(plan: Plan, run: Run, segment: Segment) -> None:
    run.origin = float(segment.slots["position"][0])
    run.shift = float(run.slots["position"][-1]) + plan.order.stride - run.origin
    _extend(run, segment)


def _is_side_branch(run: Run, segment: Segment) -> bool:
    """A short retry from an early checkpoint must not wipe out most of a run, which is then kept too."""
    rows = run.slots["rows"]
    later = rows[run.slots["position"] >= segment.slots["position"][0] + run.shift].sum()
    return bool(later > max(rows.sum() - later, segment.slots["rows"].sum()))


def _go_back(plan: Plan, run: Run, segment: Segment) -> None:
    """A job that resumes from a checkpoint trains those steps again. Invalid rewards still count."""
    start = segment.slots["position"][0]
    invalid = sum(values for name, values in run.slots.items() if name.endswith("_invalid"))
    replaced = (run.slots["position"] >= start + run.shift) & (invalid == 0) & (len(segment.envs) >= run.envs)
    if replaced.any():
        run.remarks.append(
            f"{_counter(plan)} goes back from {_end(run):,.0f} to {start:,.0f}, as when a job resumes from a "
            f"checkpoint. The later rows replace the {run.slots['rows'][replaced].sum():,.0f} earlier ones."
        )
    run.slots = take(run.slots, ~replaced)
    _extend(run, segment)


def _only_renamed(plan: Plan, run: Run, segment: Segment) -> bool:
    """The column that seemed to name runs has changed, but training goes straight on."""
    names = {plan.table.names[column] for column in plan.layout.run}
    is_sure = not names.isdisjoint((*vocabulary.RUN, "seed"))
    if "behaviour" in names:
        return False
    if plan.order.counter is None:
        return not is_sure and _carries_on(plan, run.slots, segment.slots)
    counts_on = segment.slots["position"][0] > _end(run)
    return bool(counts_on) and (not is_sure or _carries_on(plan, run.slots, segment.slots))


def _rename(plan: Plan, run: Run, segment: Segment) -> None:
    run.labels.append(segment.label)
    columns = ", ".join(f"`{plan.table.header[column]}`" for column in plan.layout.run)
    run.remarks.append(f"In {plan.table.name}, {columns} changes while training goes on, so it is one run.")
    if plan.order.counter is None:
        _append(plan, run, segment)
    else:
        _extend(run, segment)


def _carries_on(plan: Plan, earlier: Fields, later: Fields) -> bool:
    """No measure jumps from the end of one stretch to the start of the next, as it would for a new policy."""
    for measure in {*plan.payments, "success", "length"}:
        if f"{measure}_count" not in earlier:
            continue
        first, second = (take(each, each[f"{measure}_count"] > 0) for each in (earlier, later))
        if not (len(first["position"]) and len(second["position"])):
            continue
        end, end_error = _opening(take(first, slice(None, None, -1)), measure)
        start, start_error = _opening(second, measure)
        moves = np.ptp([*_profile(first, measure), *_profile(second, measure), end, start])
        if abs(start - end) > max(
            JUMP_ERRORS * np.hypot(end_error, start_error), JUMP_PART * moves, 1e-9 * abs(end)
        ):
            return False
    return True


def _opening(slots: Fields, measure: str) -> tuple[float, float]:
    """The mean of the first records, and its standard error."""
    counts = slots[f"{measure}_count"].cumsum()
    stop = int(np.searchsorted(counts, max(EDGE * counts[-1], MIN_EDGE_RECORDS))) + 1
    count, total, square = (slots[f"{measure}_{each}"][:stop].sum() for each in ("count", "sum", "square"))
    return total / count, float(np.sqrt(max(square / count - (total / count) ** 2, 0) / count))


def _profile(slots: Fields, measure: str) -> list[float]:
    counts = slots[f"{measure}_count"]
    parts = ((counts.cumsum() - counts) / counts.sum() * PROFILE_PARTS).astype(int)
    sums, sizes = np.bincount(parts, slots[f"{measure}_sum"]), np.bincount(parts, counts)
    return list(sums[sizes > 0] / sizes[sizes > 0])
