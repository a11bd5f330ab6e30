"""Charts of what behaviours do: the quantities that tell them apart over time, and their paths."""

from collections.abc import Mapping

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.conduct import Scene
from rewardlint.reports.page.charts import Chart, Series, Shape

# The colour and line of an exploit and of the behaviour that was wanted; and of two that no finding judges.
Looks = tuple[tuple[str, Shape], tuple[str, Shape]]
JUDGED: Looks = (("--error", "line"), ("--passed", "dashed"))
UNJUDGED: Looks = (("--note", "line"), ("--ink", "dashed"))


def scene_charts(scene: Scene, looks: Looks) -> list[Chart]:
    over_time = [_over_time(name, lines, scene.steps, looks) for name, lines in scene.quantities.items()]
    return [_path(scene, looks), *over_time] if scene.position else over_time


def _over_time(quantity: str, lines: Mapping[str, Floats], steps: int, looks: Looks) -> Chart:
    whole = max(map(len, lines.values())) - 1
    series = [
        Series(name, colour, np.pad(values, (0, whole), constant_values=np.nan)[: steps + 1], shape)
        for (name, values), (colour, shape) in zip(lines.items(), looks, strict=False)
    ]
    axis = "step" if steps == whole else f"step (it repeats until step {whole:,})"
    return Chart(f"`{quantity}`", axis, np.arange(steps + 1), series)


def _path(scene: Scene, looks: Looks) -> Chart:
    (across, xs), (upright, ys) = scene.position.items()
    series = [
        Series(name, colour, ys[name], shape, "last", x=xs[name])
        for name, (colour, shape) in zip(xs, looks, strict=False)
    ]
    return Chart("Path, from ○ to ●", across, (), series, y_title=upright, is_downward=scene.downward)
