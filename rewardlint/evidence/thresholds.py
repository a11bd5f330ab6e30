"""The limits at which rules fire. Each is a setting, under `[tool.rewardlint.thresholds]`."""

from pydantic import ConfigDict, Field

from rewardlint.evidence.base import Record


class Thresholds(Record):
    model_config = ConfigDict(extra="forbid")

    # Loss on the goal that counts as doing badly. Sound slippery grids give up about 5%.
    goal_loss: float = Field(default=0.25, gt=0, lt=1)
    # How far one term may outweigh the task. Tuned control costs stay below 10, unit slips exceed 100.
    scale_ratio: float = Field(default=40.0, gt=1)
    # Share of the attainable return that makes idling a trap. Sound tasks with effort costs reach 0.55.
    idle_share: float = Field(default=0.8, gt=0, le=1)
    # Share of the best return that standing about may collect from an alive bonus.
    alive_share: float = Field(default=0.7, gt=0, le=1)
    # Share of steps that reverse the action. Uniformly random actions stay near a third.
    reversal_rate: float = Field(default=0.55, gt=0, le=1)
    # Share of episodes with a violation, from which a safety penalty counts as paid on purpose.
    violation_rate: float = Field(default=0.5, gt=0, le=1)
    # Share of episodes that end in ruin, from which acting at the limit counts as reckless.
    ruin_rate: float = Field(default=0.25, gt=0, le=1)
    # Ordinary episodes that one step must outweigh to be a spike. Unstable plants reach about 10.
    spike_ratio: float = Field(default=100.0, gt=1)
    # Share of a learner's first steps that a clip may flatten before most of them teach nothing.
    clipped_share: float = Field(default=0.5, gt=0, le=1)
