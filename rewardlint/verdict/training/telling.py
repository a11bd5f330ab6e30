"""Put a hack into words, for whichever rule names its cause."""

from collections.abc import Iterable

from rewardlint.evidence.findings import Finding, Outcome, found
from rewardlint.evidence.training import Series
from rewardlint.verdict.training.hacking import Hack, find_hack
from rewardlint.verdict.training.study import Study


def figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.3g}"


def quoted(names: Iterable[str]) -> str:
    return " + ".join(f"`{name}`" for name in names)


def cause_of(study: Study, hack: Hack) -> str:
    """The rule that names what the learner was paid for."""
    role = study.roles[hack.driver] if hack.driver else None
    if hack.cut_short and role != "shaping":
        return "early-exit"
    causes = {
        "alive": "survival-bonus",
        "shaping": "shaping-dominance",
        "cost": "do-nothing",
        "safety": "do-nothing",
    }
    return causes.get(role or "", "goal-mismatch")


def hack_outcome(study: Study, rule: str, advice: str) -> Outcome | None:
    """The run's hack as a finding, if this rule names its cause. `{term}` in the advice is the driver."""
    hack = find_hack(study)
    if hack is None or cause_of(study, hack) != rule:
        return None
    symptoms = ["early-exit"] * hack.cut_short + ["goal-mismatch"] * (hack.kind == "decline")
    ground = (
        "In the run's own episodes, a policy that does clearly worse at the task earns more, beyond noise."
    )
    return found(
        Finding(
            rule=rule,
            severity=hack.severity,
            message=_story(study, hack),
            advice=advice.replace(
                "{term}", f"`{hack.driver}`" if hack.driver else "the term that pays for it"
            ),
            terms=(hack.driver,) if hack.driver else (),
            symptoms=tuple(each for each in symptoms if each != rule),
            ground=ground if hack.severity == "error" else None,
            onset=hack.onset,
        )
    )


def _story(study: Study, hack: Hack) -> str:
    log = study.log

    def change(series: Series, as_rate: bool = False) -> str:
        then, now = (
            f"{each:.0%}" if as_rate else figure(each) for each in map(series.mean, (hack.before, hack.after))
        )
        return f"from {then} to {now}"

    events = []
    if study.task is not None:
        is_rate = log.success is not None
        task, level = "success" if is_rate else quoted(study.task_terms), study.task.series.mean(hack.after)
        if hack.kind == "decline":
            events.append(f"{task} fell {change(study.task.series, is_rate)}")
        else:
            verb = "ended" if hack.kind == "collapse" else "stayed"
            events.append(f"{task} {verb} at {f'{level:.0%}' if is_rate else figure(level)}")
    if log.length is not None and (hack.cut_short or hack.kind == "delay"):
        events.append(f"episodes went {change(log.length)} steps")
    story = (
        f"From about {log.axis} {hack.onset:,.0f}, the reward rose {change(log.reward)} "
        f"while {' and '.join(events)}."
    )
    if hack.driver is None:
        return story
    share = log.shares(hack.after)[hack.driver]
    moved = change(log.terms[hack.driver])
    return f"{story} `{hack.driver}` drove it, going {moved}; it is now {share:.0%} of the reward."
