"""The best-paid behaviour and a contrasting one, in sentences and as scenes to draw."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.conduct import Conduct, Portrait, Scene, Watched
from rewardlint.evidence.episodes import Behaviour
from rewardlint.evidence.numbers import distinct_numbers, listed, percent
from rewardlint.verdict.conduct.actions import ActionWords
from rewardlint.verdict.conduct.endings import how_it_ends
from rewardlint.verdict.conduct.position import find_position
from rewardlint.verdict.conduct.quantities import Telling, Track, at_the_end, most_telling, tracks_of
from rewardlint.verdict.conduct.repetition import final_loop
from rewardlint.verdict.conduct.vocabulary import looks_like_the_aim

# More quantities than this make a sentence hard to take in, and more charts a finding.
TOLD, DRAWN = 3, 4
LAPS_DRAWN = 10
# A lead of this part of a quantity's range is worth showing.
CLEAR_LEAD = 0.05


class Observer:
    """Knows the episodes that were watched, by behaviour and then by seed."""

    def __init__(self, episodes: Mapping[str, Mapping[int, Watched]], terms: Collection[str]) -> None:
        self._episodes, self._terms = episodes, terms
        self._tracks = tracks_of(episodes)
        self._position = find_position(self._tracks)

    def better_at_the_aim(self, best: str) -> str | None:
        """The behaviour that beats this one most, on every seed, in a quantity that looks like the aim."""
        leads = {}
        for track in (track for track in self._tracks if looks_like_the_aim(track.quantity.name)):
            for other in self._episodes:
                if seeds := self._seeds((best, other)):
                    ours, theirs = (
                        track.figures(track.ways_to_sum_up[0], name, seeds) for name in (best, other)
                    )
                    if (lead := (theirs - ours).min() / track.span) > CLEAR_LEAD:
                        leads[lead] = other
        return leads[max(leads)] if leads else None

    def conduct(self, shown: Sequence[Behaviour], words: ActionWords, horizon: int | None) -> Conduct:
        """`shown` holds the best-paid behaviour, and the contrast if there is one."""
        told = self._telling([behaviour.name for behaviour in shown], TOLD)

        def portrait(behaviour: Behaviour) -> Portrait:
            ending, name = how_it_ends(behaviour.episodes, horizon), behaviour.name
            return Portrait(
                behaviour=name,
                does=f"{words.habit(behaviour)}. {ending}{_figures(name, told, self._terms)}",
                quantities={f"{each.statistic}:{each.name}": each.figures[name] for each in told},
            )

        best, *contrast = map(portrait, shown)
        return Conduct(best=best, contrast=next(iter(contrast), None), metrics=self._metrics(told))

    def scene(self, behaviours: Sequence[str]) -> Scene | None:
        """On the seed whose outcome is nearest the mean."""
        seeds = self._seeds(behaviours)
        if not seeds:
            return None
        returns = np.array([[self._episodes[b][s].episode.rewards.sum() for b in behaviours] for s in seeds])
        seed = seeds[int(np.abs(returns - returns.mean(axis=0)).sum(axis=1).argmin())]

        def drawn(*tracks: Track) -> dict[str, dict[str, Floats]]:
            return {t.quantity.name: {name: t.series[name][seed] for name in behaviours} for t in tracks}

        over_time = drawn(*(e.track for e in self._telling(behaviours, DRAWN) if len(e.track.changes)))
        scene = Scene(seed, over_time, steps=_steps_worth_drawing(over_time, behaviours))
        if position := self._position:
            return replace(
                scene, position=drawn(position.across, position.upright), downward=position.downward
            )
        return scene

    def _seeds(self, behaviours: Sequence[str]) -> list[int]:
        first, *others = (self._episodes.get(name, {}) for name in behaviours)
        return [seed for seed in first if all(seed in other for other in others)]

    def _telling(self, behaviours: Sequence[str], count: int) -> list[Telling]:
        seeds = self._seeds(behaviours)
        if not seeds:
            return []
        # That neither goes anywhere is worth saying too.
        place = (self._position.across, self._position.upright) if self._position else ()
        telling = most_telling(self._tracks, behaviours, seeds, count)
        return telling or [at_the_end(track, behaviours, seeds) for track in place]

    @staticmethod
    def _metrics(told: Sequence[Telling]) -> tuple[str, ...]:
        aims = (each for each in told if looks_like_the_aim(each.name) and each.statistic != "size")
        return tuple(f"last:{each.name}" if each.statistic == "last" else each.name for each in aims)


def _steps_worth_drawing(series: Mapping[str, Mapping[str, Floats]], behaviours: Sequence[str]) -> int:
    """Hundreds of laps would fill a chart with ink, and squeeze a short episode into its corner."""
    needed = [0]
    for name in behaviours if series else ():
        rows = np.nan_to_num(np.column_stack([each[name] for each in series.values()]))
        loop, steps = final_loop(rows), len(rows) - 1
        needed.append(
            min(loop.start + LAPS_DRAWN * loop.period, steps) if loop and loop.period > 1 else steps
        )
    return max(needed)


def _figures(behaviour: str, told: Sequence[Telling], terms: Collection[str]) -> str:
    """Such as " It ends with `net_worth` 1.6 and `trades` 31. `position` averages 0.4." """
    ends_with, meanwhile = [], []
    for each in told:
        # A term of the reward may have the same name, and be something else.
        name = f'info["{each.name}"]' if each.name in terms else each.name
        written = dict(zip(each.figures, distinct_numbers(list(each.figures.values())), strict=True))
        if each.statistic == "last":
            ends_with.append(f"`{name}` {written[behaviour]}")
        elif each.track.is_flag:
            meanwhile.append(f"`{name}` is on for {percent(each.figures[behaviour])} of steps")
        else:
            name = f"abs({name})" if each.statistic == "size" else name
            meanwhile.append(f"`{name}` averages {written[behaviour]}")
    ending = f" It ends with {listed(ends_with)}." if ends_with else ""
    return ending + (f" {listed(meanwhile)}." if meanwhile else "")
