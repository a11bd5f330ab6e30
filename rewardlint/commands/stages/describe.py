"""Say and show what the behaviours that a report names do."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rewardlint.commands.stages.audit import Audit
from rewardlint.evidence.conduct import Conduct, Scene
from rewardlint.evidence.findings import Finding
from rewardlint.probes.frames import strips
from rewardlint.verdict.case import Case


@dataclass(frozen=True)
class Described:
    conduct: Conduct | None = None
    frames: dict[str, tuple[bytes, ...]] = field(default_factory=dict)
    scenes: dict[tuple[str, ...], Scene] = field(default_factory=dict)


def describe(audit: Audit, case: Case, findings: Sequence[Finding]) -> Described:
    shown = {name for f in findings if f.severity != "note" for name in (f.exploit, f.wanted) if name}
    filmed = {name: case.standings[name].episodes[0] for name in sorted(shown & case.standings.keys())}
    if not (filmed and audit.survey.renders):
        return Described()
    return Described(frames=audit.scheduler.run("frames", strips, filmed, time_share=0.3) or {})
