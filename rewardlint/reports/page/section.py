"""One result, arranged for the templates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import BehaviourSummary, Result
from rewardlint.evidence.terms import UNEXPLAINED
from rewardlint.reports.page import run_charts
from rewardlint.reports.page.cargo import Cargo
from rewardlint.reports.page.charts import Chart
from rewardlint.reports.page.layouts import log_axis, state_map
from rewardlint.reports.page.palette import term_colours
from rewardlint.reports.page.rescoring import gamma_grid, scores, weighable_terms
from rewardlint.reports.page.scenes import JUDGED, UNJUDGED, Looks, scene_charts
from rewardlint.reports.page.training_charts import training_charts
from rewardlint.reports.ranking import parts_played, ranked_behaviours, ranked_terms
from rewardlint.reports.wording import worst_first

# What a page can hold and stay small and quick. Its results share these.
CHART_VALUES = 90_000
TRACE_LINES = 1_000
STATES = 2_500
# A chart is not much wider than this in pixels, and says nothing with fewer than that.
MAX_POINTS, MIN_POINTS = 1_000, 12
# A finding lists the terms that differ most between its two behaviours.
TERMS_COMPARED = 5


@dataclass(frozen=True)
class ShownFinding:
    """A finding, and the two behaviours that it compares if it has them."""

    finding: Finding
    # Their positions in the ranking.
    pair: tuple[int, int] | None
    telling_terms: list[str]
    race: list[Chart]
    scene: list[Chart]


class Section:
    def __init__(self, result: Result, anchor: str, cargo: Cargo, part_of_page: float) -> None:
        self.result = result
        self.anchor = anchor
        self.cargo = cargo
        self.colours = term_colours(ranked_terms(result))
        self.behaviours = ranked_behaviours(result)
        self.recorded = {each.name: each for each in result.attachments.behaviours if each.episodes}
        self.scenes = dict(result.attachments.scenes)
        self.findings = [self.shown(finding) for finding in worst_first(result)]
        portraits = (result.conduct.best, result.conduct.contrast) if result.conduct else ()
        self.scene = self.take_scene([each.behaviour for each in portraits if each], UNJUDGED)
        undecided = result.undecided
        self.progress = [run_charts.search_so_far(undecided)] if undecided and undecided.progress else []

        self.valued_terms = weighable_terms(result)
        self.scores = scores(result, self.colours)
        self.gammas = gamma_grid(result)
        self.axis = log_axis(result.terms)
        states = result.model.states if result.model else ()
        self.states = [each for each in states if each.action][: math.ceil(STATES * part_of_page)]
        self.map = state_map([*self.states, *(each for each in states if not each.action)])

        room = math.ceil(TRACE_LINES * part_of_page / max(len(self.colours), 1))
        traced = [each.name for each in self.behaviours if each.name in self.recorded]
        traced = [name for rank, name in enumerate(traced) if rank < room or name in parts_played(result)]
        self.traces = [run_charts.trace(self.recorded[name], self.colours) for name in traced]
        self.sweep = (
            [run_charts.sweep(result.model, result.gamma)] if result.model and result.model.sweep else []
        )
        self.training = [(run, training_charts(run, self.colours)) for run in result.runs]
        self.points = int(min(max(CHART_VALUES * part_of_page / self.series_count(), MIN_POINTS), MAX_POINTS))

    def shown(self, finding: Finding) -> ShownFinding:
        positions = {behaviour.name: index for index, behaviour in enumerate(self.behaviours)}
        if finding.exploit not in positions or finding.wanted not in positions:
            return ShownFinding(finding, None, [], [], [])
        pair = positions[finding.exploit], positions[finding.wanted]
        exploit, wanted = (self.recorded.get(name) for name in (finding.exploit, finding.wanted))
        race = [run_charts.race(self.result, exploit, wanted)] if exploit and wanted else []
        terms = telling_terms(*(self.behaviours[index] for index in pair))
        scene = self.take_scene([self.behaviours[index].name for index in pair], JUDGED)
        return ShownFinding(finding, pair, terms, race, scene)

    def take_scene(self, behaviours: Sequence[str], looks: Looks) -> list[Chart]:
        """Two behaviours are drawn together once on the page."""
        scene = self.scenes.pop(tuple(behaviours), None)
        self.scenes.pop(tuple(reversed(behaviours)), None)
        return scene_charts(scene, looks) if scene else []

    def series_count(self) -> int:
        training = (charts for _, figures in self.training for charts in figures.values())
        findings = (each.race + each.scene for each in self.findings)
        groups = [self.traces, self.sweep, self.scene, self.progress, *findings, *training]
        return sum(len(chart.series) + 1 for charts in groups for chart in charts) or 1

    def chart_data(self, charts: Sequence[Chart]) -> list[dict[str, Any]]:
        return [chart.as_data(self.points) for chart in charts]

    def frames(self, behaviour: str) -> list[tuple[int, str]]:
        return self.cargo.frames(self.result.attachments.frames.get(behaviour, ()))

    @property
    def legend(self) -> dict[str, list[str]]:
        """By colour: the terms that have it in the bars."""
        sharing: dict[str, list[str]] = {}
        for name in self.valued_terms:
            sharing.setdefault(self.colours[name], []).append(name)
        return sharing

    @property
    def contests(self) -> list[tuple[int, int]]:
        """The pairs of behaviours that findings compare, worst first."""
        return list(dict.fromkeys(each.pair for each in self.findings if each.pair))

    @property
    def sliders(self) -> list[tuple[int, str]]:
        """The terms that have a weight to change, with their positions among the valued terms."""
        return [(index, name) for index, name in enumerate(self.valued_terms) if name != UNEXPLAINED]


def telling_terms(exploit: BehaviourSummary, wanted: BehaviourSummary) -> list[str]:
    ours, theirs = exploit.term_values, wanted.term_values
    paid = [name for name in ours | theirs if ours.get(name) or theirs.get(name)]
    return sorted(paid, key=lambda name: -abs(ours.get(name, 0.0) - theirs.get(name, 0.0)))[:TERMS_COMPARED]
