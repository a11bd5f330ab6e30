"""List an environment's states by trying every action from a snapshot of each."""

from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from rewardlint.envs.simulator import StepFault
from rewardlint.envs.snapshots import Slot, Snapshot, Snapshots, StateKeys, fingerprint
from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.measurements import HiddenVariable
from rewardlint.probes.anatomy import FEW_VALUES, Anatomy
from rewardlint.probes.explored import Explored, Tally, Tracker
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Scripted
from rewardlint.probes.state import walk

# Saving this much pickled state costs about as much as a step.
BYTES_A_STEP = 400
FEWEST_STARTS = 200
MOST_STARTS = 3000
# Samples of each random transition that are taken before going on to other states.
FIRST_SAMPLES = 3
# Rewards of look-alike states differ if they lie this many standard errors apart, and by this share of
# the largest reward.
STANDARD_ERRORS = 5
HIDDEN_SHARE = 0.02
# Rare transitions, and as many ordinary ones, on which a number must change nothing to be left out.
TRANSPLANTS = 200
# After this share of its steps, listing stops if the states that wait would take more than the rest.
TELLING_SHARE = 0.2


@dataclass(frozen=True)
class Place:
    """A saved state, and the way there: a seed, or the place and action before."""

    snapshot: Snapshot
    mask: Bools | None
    origin: "int | tuple[Place, tuple[int, ...]]"


class Walker:
    """Steps from saved states, with hidden step counters held at their start."""

    def __init__(self, lab: Lab, anatomy: Anatomy, candidates: Floats) -> None:
        self.lab, self.sim, self.counters, self.candidates = lab, lab.sim, anatomy.counters, candidates
        self.snapshots = Snapshots(self.sim.env, anatomy.layout)
        self.natives: list[Any] = self.sim.actions.natives(candidates)
        self.tally = Tally()

    def save(self, origin: "int | tuple[Place, tuple[int, ...]]") -> Place:
        for slot, value in self.counters.items():
            self.snapshots.set(slot, value)
        snapshot = self.snapshots.save()
        self.sim.overhead += len(snapshot[1]) // BYTES_A_STEP
        return Place(snapshot, self.sim.mask, origin)

    def allowed(self, mask: Bools | None) -> list[int]:
        if mask is None:
            return list(range(len(self.natives)))
        needed = self.sim.actions.scores(self.candidates) > 0
        return list(np.flatnonzero(~(needed & ~mask).any(axis=1)).tolist())

    def reproduce(self, place: Place, actions: tuple[int, ...]) -> None:
        """Replay the way to a fault from a reset, so that it can be reported with its actions."""
        while not isinstance(place.origin, int):
            place, earlier = place.origin
            actions = earlier + actions
        if not self.lab.fault:
            self.lab.play(Scripted(self.candidates[list(actions)]), place.origin, len(actions))


class _Lister(Walker):
    def __init__(self, lab: Lab, anatomy: Anatomy) -> None:
        super().__init__(lab, anatomy, lab.sim.actions.candidates)
        self.key = StateKeys(self.snapshots, anatomy.ignored)
        self.places: dict[int, Place] = {}
        self.waiting: deque[int] = deque()
        self.chancy: list[int] = []
        self.links: dict[tuple[int | None, int, bytes], int] = {}
        # One history of observations and actions led to two states, so the model knows more than an agent.
        self.clairvoyant = False
        # One state gave two observations, so no policy could follow the model.
        self.noisy = False

    def enter(self, seen: Floats, before: int | None, action: int, origin: Any, ended: bool) -> int:
        observed = seen.tobytes()
        state = self.tally.number((self.key(), ended), seen)
        if not ended:
            self.clairvoyant |= self.links.setdefault((before, action, observed), state) != state
            self.noisy |= self.tally.observations[state].tobytes() != observed
            if state not in self.places:
                self.places[state] = self.save(origin)
                self.waiting.append(state)
        return state

    def sample_starts(self) -> bool:
        """Whether the starts repeat, as they must if they are to be listed."""
        starts = self.tally.starts
        while len(starts) < MOST_STARTS:
            for _ in range(FEWEST_STARTS if self.lab.bench.varied else 1):
                seed = self.lab.search_seed()
                starts.append(self.enter(self.sim.reset(seed), None, 0, seed, False))
            # By Good and Turing, the starts seen once estimate the chance of one never seen.
            unseen = list(Counter(starts).values()).count(1) / len(starts)
            if unseen < 0.01 or not self.lab.bench.varied:
                return True
            if unseen > 0.97:
                break
        return unseen < 0.2

    def expand(self, state: int) -> None:
        place, sim = self.places[state], self.sim
        for action in self.allowed(place.mask):
            self.snapshots.restore(place.snapshot)
            try:
                seen, reward, terminated, truncated = sim.step(self.natives[action])
            except StepFault:
                self.reproduce(place, (action,))
                continue
            # With hidden counters held, only an observed clock or a real end truncates.
            ended = bool(terminated or truncated)
            following = self.enter(seen, state, action, (place, (action,)), ended)
            self.tally.add((state, action, following, reward, ended), sim)

    def outcome(self, key: StateKeys, slot: Slot, value: Any, state: int, action: int) -> Hashable:
        """What a step would do if the slot held another value."""
        self.snapshots.restore(self.places[state].snapshot)
        self.snapshots.set(slot, value)
        self.sim.mask = None
        self.sim.randomness.reseed(state)
        step = walk(self.sim, [self.natives[action]], self.lab.rng)
        return *step, self.sim.success, str(self.sim.mask), key()

    def expand_waiting(self, stop: int) -> bool:
        """Whether every state was reached in time."""
        marks = self.sim.randomness.fingerprint()
        started, known = self.sim.spent, len(self.places) - len(self.waiting)
        while self.waiting and self.sim.spent < stop and not self.noisy and self.lab.has_time():
            spent, done = self.sim.spent - started, len(self.places) - len(self.waiting) - known
            out_of_reach = len(self.waiting) * spent > done * (stop - self.sim.spent)
            if out_of_reach and spent > TELLING_SHARE * (stop - started):
                break
            state = self.waiting.popleft()
            self.expand(state)
            before, marks = marks, self.sim.randomness.fingerprint()
            if marks != before:
                self.chancy.append(state)
                for _ in range(FIRST_SAMPLES - 1):
                    self.expand(state)
                marks = self.sim.randomness.fingerprint()
        return not self.waiting and not self.noisy


def list_states(lab: Lab, anatomy: Anatomy, steps: int, samples: int) -> Explored | None:
    """None if there are more states than the steps allow, or if observations are noisy."""
    lister = _Lister(lab, anatomy)
    stop = lab.sim.spent + steps
    if not lister.sample_starts():
        return None
    if not lister.expand_waiting(stop):
        scores = _scorekeepers(lister, anatomy) if lab.has_time() and not lister.noisy else set()
        fewer = replace(anatomy, ignored=anatomy.ignored | scores)
        return list_states(lab, fewer, steps, samples) if scores else None
    if not lister.tally.rows:
        return None
    for _ in range(samples - FIRST_SAMPLES):
        cost = len(lister.chancy) * len(lister.natives)
        if not cost or lab.sim.spent + 2 * cost > stop or not lab.has_time():
            break
        for state in list(lister.chancy):
            lister.expand(state)
        lister.expand_waiting(stop)
    if lister.noisy:
        return None
    looks: dict[bytes, list[int]] = {}
    for state in lister.places:
        looks.setdefault(lister.tally.observations[state].tobytes(), []).append(state)
    tracker = Tracker(
        {observed: states[0] for observed, states in looks.items()},
        {link: state for link, state in lister.links.items() if len(looks[link[2]]) > 1},
    )
    exact = anatomy.faithful and not lister.chancy
    explored = lister.tally.build(lister.candidates, tracker, origin="explored", exact=exact)
    if lister.clairvoyant:
        # Its policies still act on observations alone, and are worth playing. Its values prove nothing.
        return replace(explored, exact=False, reliable=False)
    alike = [states for states in looks.values() if len(states) > 1]
    return replace(explored, hidden=_hidden(explored, alike, lister, anatomy))


def _scorekeepers(lister: _Lister, anatomy: Anatomy) -> set[Slot]:
    """Numbers that multiply the states and change nothing, such as a count of deliveries.

    Random play moves them too seldom for `examine` to tell.
    """
    snapshots, rng, rows = lister.snapshots, lister.lab.rng, lister.tally.rows
    counts = Counter(row[3:] for row in rows)
    # A number that matters at all is likeliest to matter where something rare happens.
    rarest = sorted(rows, key=lambda row: counts[row[3:]])[: len(rows) // 20]
    tried = [each[at] for each in (rarest, rows) if each for at in rng.integers(len(each), size=TRANSPLANTS)]
    found = set()
    for slot in set(anatomy.layout.plain) - anatomy.ignored:
        values: list[Any] = [place.snapshot[0][slot[0]].get(slot[1]) for place in lister.places.values()]
        if not all(isinstance(v, int | float | np.number) for v in values) or len(set(values)) <= FEW_VALUES:
            continue
        low, high = min(values), max(values)
        outcome = partial(lister.outcome, StateKeys(snapshots, anatomy.ignored | {slot}), slot)
        if all(outcome(low, *row[:2]) == outcome(high, *row[:2]) for row in tried):
            found.add(slot)
    return found


def _hidden(
    explored: Explored, alike: list[list[int]], lister: _Lister, anatomy: Anatomy
) -> tuple[HiddenVariable, ...]:
    """The widest gap between the rewards of states that look the same."""
    if not alike or not lister.sim.flattener.whole:
        return ()
    model = explored.model
    pair, shape = model.state * model.action_count + model.action, (model.state_count, model.action_count)

    def mean(values: Floats) -> Floats:
        return np.bincount(pair, values * model.probability, shape[0] * shape[1]).astype(float).reshape(shape)

    counts, means = mean(1 / model.probability), mean(model.reward)
    variances = np.maximum(mean(model.reward**2) - means**2, 0) / np.maximum(counts, 1)
    widest, where = HIDDEN_SHARE * float(np.abs(model.reward).max()), None
    for states in alike:
        for first, second in combinations(states[:6], 2):
            gaps = np.abs(means[first] - means[second]) * (counts[first] * counts[second] > 0)
            # With few samples, a rare outcome that one of the two happened to miss leaves no variance.
            few = (counts[first] > 1) & (counts[first] < 10)
            gaps[few | (gaps < STANDARD_ERRORS * np.sqrt(variances[first] + variances[second]))] = 0
            if gaps.max() > widest:
                widest, where = float(gaps.max()), (first, second, int(gaps.argmax()))
    if where is None:
        return ()
    first, second, action = where
    moved = {
        name: abs(np.subtract(*mean(paid)[[first, second], action])) for name, paid in explored.terms.items()
    }
    layout, values = anatomy.layout, []
    slots = [slot for slot in (*layout.plain, *layout.arrays, *layout.objects) if slot not in anatomy.ignored]
    for state in (first, second):
        lister.snapshots.restore(lister.places[state].snapshot)
        values.append([fingerprint(lister.snapshots.get(slot)) for slot in slots])
    name = next((slot[1] for slot, a, b in zip(slots, *values, strict=True) if a != b), "its state")
    return (HiddenVariable(name, widest, max(moved, key=moved.__getitem__, default=None)),)
