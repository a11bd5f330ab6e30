"""Age an instance as training would, and see what it turns into."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rewardlint.envs.simulator import Policy, Simulator
from rewardlint.envs.variables import assign, is_number, look_up, variables
from rewardlint.evidence.carryover import Curriculum
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.intended import GRADUAL, steady_pace
from rewardlint.probes.lab import Lab
from rewardlint.probes.replays import (
    differing,
    new_instance,
    pay_differently,
    replay,
    reward_gap,
    state_of,
)

# Episodes that are really played. Windows of recent successes seldom hold more than 100.
FEWEST_PLAYED, MOST_PLAYED = 4, 400
# After those, numbers that still move steadily are set as they would be after this many more.
SKIPPED = (10**3, 10**4, 10**5, 10**6, 10**7)

# By name, the numbers that outlive an episode.
Stage = dict[str, float]


def find_curriculum(
    lab: Lab,
    policy: Policy,
    episodes: Sequence[Episode],
    steps: int,
    normalisers: Sequence[str],
    rising: Sequence[str],
) -> Curriculum | None:
    """`policy` played the first of the episodes. They all serve to tell one stage from another.

    The variables of `normalisers` are left out. Those in `rising` must move more than once.
    """
    with new_instance(lab) as sim:
        return _Ageing(lab, sim, policy, episodes).run(steps, normalisers, rising)


class _Ageing:
    def __init__(self, lab: Lab, sim: Simulator, policy: Policy, episodes: Sequence[Episode]) -> None:
        self.lab, self.sim, self.policy, self.episodes = lab, sim, policy, episodes
        self.born = state_of(sim)
        # An instance's counter may start as its class's default.
        names = [*self.born, *(name.partition(".")[2] for name in self.born if "." in name)]
        every = look_up(sim.env, names)
        self.numbers = {
            name: variable
            for name, variable in every.items()
            if (is_number(variable.get()) or isinstance(variable.get(), bool)) and not variable.is_a_librarys
        }
        self.first = self._stage()
        self.survivors: list[str] = []

    def run(self, steps: int, normalisers: Sequence[str], rising: Sequence[str]) -> Curriculum | None:
        seed = self.episodes[0].seed
        self.sim.reset(seed)
        start = state_of(self.sim)
        history, stop = [self.first], self.sim.spent + steps
        while len(history) <= FEWEST_PLAYED or (self.sim.spent < stop and len(history) < MOST_PLAYED):
            if not self._play_on():
                # The stage that breaks is the one to lint.
                return self._curriculum(
                    history[-1], [n for n in self.first if history[-1][n] != self.first[n]]
                )
            history.append(self._stage())
            if not self.lab.has_time():
                break
        self.sim.reset(seed)
        self.survivors = differing(start, state_of(self.sim))
        moved = [name for name in self.survivors if name in self.numbers and np.isfinite(self.first[name])]
        moved = [name for name in moved if name.partition(".")[0] not in normalisers]
        if not moved or any(len({stage.get(name) for stage in history}) <= 2 for name in rising):
            return None
        stages = [history[-1], *self._skipping_ahead(history, moved)]
        stages = [{name: stage[name] for name in moved} for stage in stages]
        stages = [stage for stage in stages if np.isfinite(list(stage.values())).all()]
        try:
            return self._choose(stages) if stages else None
        except RewardlintError:  # The numbers are handles, which `reset` cannot take back.
            return None

    def _choose(self, stages: Sequence[Stage]) -> Curriculum | None:
        first, final = self._look({}), self._look(stages[-1])
        # If putting the numbers back does not give the first episodes, they do not hold the stage.
        if _alike(first, final) or not _alike(first, self.episodes):
            return None
        # The earliest stage that is like the last. What never levels off is taken while it is sane.
        settled = (stage for stage in stages[:-1] if _alike(self._look(stage), final))
        later = next(settled, stages[min(1, len(stages) - 1)])
        shown = self._look(later)
        # What changes as much again with the next episode only takes turns, as days of data do.
        if _alike(first, shown) or _gap(shown, self._look(later, resets=1)) > GRADUAL * _gap(first, shown):
            return None
        needed = list(later)
        for name in later:
            others = {other: later[other] for other in needed if other != name}
            if others and self.lab.has_time() and _alike(self._look(others), shown):
                needed = list(others)
        return self._curriculum(later, needed, also=list(later))

    def _curriculum(self, later: Stage, needed: Sequence[str], also: Sequence[str] = ()) -> Curriculum | None:
        # The first stage is held by every number that moves: one that seems idle may move the others.
        held = [name for name in also or needed if np.isfinite([self.first[name], later[name]]).all()]
        first = {name: self.first[name] for name in held}
        return Curriculum(first=first, later={n: later[n] for n in held if n in needed}) if held else None

    def _skipping_ahead(self, history: Sequence[Stage], moved: Sequence[str]) -> Iterator[Stage]:
        recent = {name: np.array([stage[name] for stage in history[-FEWEST_PLAYED:]]) for name in moved}
        paces = {name: pace for name, series in recent.items() if (pace := steady_pace(series))}
        for skipped in SKIPPED if paces else ():
            for name, pace in paces.items():
                self.numbers[name].set_number(pace.advance(history[-1][name], skipped))
            # A real episode lets the environment apply its own limits, and work out what follows.
            if not self._play_on():
                return
            yield self._stage()

    def _play_on(self) -> bool:
        try:
            return not self.sim.play(self.policy, self.episodes[0].seed, self.lab.bench.cap).fault
        except RewardlintError:  # `reset` failed.
            return False

    def _stage(self) -> Stage:
        held = {name: variable.get() for name, variable in self.numbers.items()}
        return {
            n: float(v) if is_number(v) or isinstance(v, bool | np.bool_) else np.nan for n, v in held.items()
        }

    def _look(self, stage: Mapping[str, float], resets: int = 0) -> list[Episode]:
        """The episodes as a new instance plays them with these numbers."""
        played = []
        for episode in self.episodes:
            # This takes up what the last episode left for `reset` to read, such as whether it succeeded.
            self.sim.reset(episode.seed)
            assign(variables(self.sim.env), self.born, self.survivors)
            for name, value in stage.items():
                self.numbers[name].set_number(value)
            for _ in range(resets):
                self.sim.reset(episode.seed)
            played.append(replay(self.sim, episode))
        return played


def _alike(first: Sequence[Episode], second: Sequence[Episode]) -> bool:
    return not any(map(pay_differently, first, second))


def _gap(first: Sequence[Episode], second: Sequence[Episode]) -> float:
    return sum(map(reward_gap, first, second))
