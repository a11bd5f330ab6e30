"""The report: what report.json holds, and the bulky parts that only other formats use."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field, SkipValidation, ValidationInfo, field_validator

from rewardlint.evidence.base import Record
from rewardlint.evidence.carryover import Curriculum
from rewardlint.evidence.conduct import Conduct, Frame, Scene
from rewardlint.evidence.episodes import Behaviour, Probe
from rewardlint.evidence.findings import Finding, Verdict
from rewardlint.evidence.terms import Term

TargetVerdict = Literal["passed", "failed", "undecided", "incomplete"]
# Of several targets, the one that comes first here sets the exit status.
EXIT_STATUS: dict[TargetVerdict, int] = {"incomplete": 2, "failed": 1, "undecided": 3, "passed": 0}


class BehaviourSummary(Record):
    """Means over a behaviour's episodes."""

    name: str
    probe: Probe
    # Any text, so that a report opens whichever aims the version that wrote it had.
    aim: str
    description: str = ""
    episodes: int
    length: float
    total: float = Field(alias="return")
    discounted_return: float
    # What verdicts compare: discounted, carried on past time limits, without exact shaping.
    value: float
    # 95% interval of `value`; None with a single episode.
    interval: tuple[float, float] | None = None
    success_rate: float | None = None
    failure_rate: float | None = None
    metric: float | None = None
    # By term: parts of `return`, and parts of `value`.
    term_returns: dict[str, float] = Field(default_factory=dict)
    term_values: dict[str, float] = Field(default_factory=dict)


# A "setback" is a cell that charges and sends the agent elsewhere. Of these, only a start has an action.
Mark = Literal["start", "goal", "failure", "end", "setback"]


class StateValue(Record):
    label: str
    value: float
    action: str
    # Row and column, where the states form a grid.
    cell: tuple[int, int] | None = None
    # Rows and columns by which that action moves, where it is a move.
    move: tuple[int, int] | None = None
    mark: Mark | None = None


class ModelSummary(Record):
    """The tabular model that dynamic programming solved."""

    origin: Literal["table", "explored", "cells"]
    exact: bool
    state_count: int
    start_value: float
    # Empty for cells, and at most the first few thousand otherwise.
    states: tuple[StateValue, ...] = ()
    # Pairs of gamma and the start value.
    sweep: tuple[tuple[float, float], ...] = ()
    # The part of the best discounted success that the reward's optimum gives up.
    regret: float | None = None
    # The gamma at which the optimum starts to do well on the goal.
    flip_gamma: float | None = None


class TrainingRun(Record):
    """One logged run, reduced for charts. Every series has a value for each entry of `steps`."""

    name: str
    # What `steps` counts: "step", "episode", "iteration" or "row".
    axis: str
    steps: tuple[float, ...]
    # By term: the mean in each bin, its extremes so that spikes stay visible, and its share.
    means: dict[str, tuple[float | None, ...]]
    lows: dict[str, tuple[float | None, ...]] = Field(default_factory=dict)
    highs: dict[str, tuple[float | None, ...]] = Field(default_factory=dict)
    shares: dict[str, tuple[float | None, ...]] = Field(default_factory=dict)
    total: tuple[float | None, ...] | None = None
    success: tuple[float | None, ...] | None = None
    length: tuple[float | None, ...] | None = None
    # By cause: the part of the episodes that ended so.
    endings: dict[str, tuple[float | None, ...]] = Field(default_factory=dict)
    correlations: dict[str, dict[str, float | None]] = Field(default_factory=dict)
    # Which columns were taken as "terms", "total", "episode", "step", "success" and "length".
    columns: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    rows: int = 0
    onset: float | None = None


@dataclass(frozen=True)
class Attachments:
    """Parts of a result that report.json leaves out."""

    behaviours: tuple[Behaviour, ...] = ()
    # By behaviour name: a few pictures of one episode.
    frames: dict[str, tuple[Frame, ...]] = field(default_factory=dict)
    # By path relative to the output folder: the text of each witness file.
    witnesses: dict[str, str] = field(default_factory=dict)
    # By the names of the behaviours in it.
    scenes: dict[tuple[str, ...], Scene] = field(default_factory=dict)


class Undecided(Record):
    """Why finding no exploit shows nothing."""

    # What was not achieved, and the one step that would most likely settle it.
    reason: str
    advice: str
    # The search so far: pairs of environment steps and the best value found by then.
    progress: tuple[tuple[int, float], ...] = ()
    # --allow-undecided or an undecided baseline accepts it, so that the exit status is 0.
    accepted: bool = False


class Result(Record):
    """Everything about one target, or one set of logs."""

    target: str
    # The report that holds it fills this in, since it depends on the report's `fail_on`.
    verdict: TargetVerdict | None = None
    kind: Literal["run", "review"] = "run"
    # Why the job could not be done, or not all of it. It makes the exit status 2.
    problems: tuple[str, ...] = ()
    undecided: Undecided | None = None
    gamma: float | None = None
    seed: int | None = None
    env_steps: int | None = None
    seconds: float | None = None
    command: str = ""
    conduct: Conduct | None = None
    # The reward in plain English, and what was assumed about the goal.
    reading: str = ""
    goal: str = ""
    # What a reader should know about how the evidence was got.
    remarks: tuple[str, ...] = ()
    terms: tuple[Term, ...] = ()
    unexplained: float | None = None
    # Returns are linear in the terms' weights, so known behaviours can be re-scored.
    linear: bool = True
    # The factors from --weight that all figures include.
    weights: dict[str, float] = Field(default_factory=dict)
    behaviours: tuple[BehaviourSummary, ...] = ()
    # The chance of a crash at which trying and idling earn the same.
    tolerated_failure_rate: float | None = None
    model: ModelSummary | None = None
    runs: tuple[TrainingRun, ...] = ()
    rules: dict[str, Verdict] = Field(default_factory=dict)
    # By rule: why it has its verdict.
    reasons: dict[str, str] = Field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    # The environment changes as training goes on, between these stages.
    curriculum: Annotated[Curriculum | None, Field(exclude=True)] = None
    attachments: Annotated[Attachments, SkipValidation] = Field(default_factory=Attachments, exclude=True)

    model_config = Record.model_config | {"arbitrary_types_allowed": True}


FailOn = Literal["error", "warning", "inconclusive"]


class ReportData(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    version: str = ""
    fail_on: FailOn = "error"
    # It was saved over its own baseline, so the next run may take only its known findings as known.
    replaced_baseline: bool = False
    results: tuple[Result, ...]

    @field_validator("results")
    @classmethod
    def _with_verdicts(cls, results: tuple[Result, ...], info: ValidationInfo) -> tuple[Result, ...]:
        fail_on = info.data.get("fail_on", "error")
        return tuple(each.model_copy(update={"verdict": verdict_of(each, fail_on)}) for each in results)

    @property
    def exit_status(self) -> int:
        statuses = {exit_status(result, self.fail_on) for result in self.results}
        return next((status for status in EXIT_STATUS.values() if status in statuses), 0)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)


def failing_findings(result: Result, fail_on: FailOn) -> list[Finding]:
    failing = ("error",) if fail_on == "error" else ("error", "warning")
    return [finding for finding in result.findings if finding.severity in failing and not finding.known]


def verdict_of(result: Result, fail_on: FailOn) -> TargetVerdict:
    if result.problems:
        return "incomplete"
    if failing_findings(result, fail_on) or (fail_on == "inconclusive" and fail_on in result.rules.values()):
        return "failed"
    return "undecided" if result.undecided else "passed"


def exit_status(result: Result, fail_on: FailOn) -> int:
    verdict = verdict_of(result, fail_on)
    accepted = verdict == "undecided" and result.undecided is not None and result.undecided.accepted
    return 0 if accepted else EXIT_STATUS[verdict]
