"""Put a hack into words, for whichever rule names its cause."""

from collections.abc import Iterable

from rewardlint.evidence.findings import Finding, Outcome, found
from rewardlint.evidence.numbers import number, percent
from rewardlint.evidence.training import Series, TrainingLog
from rewardlint.verdict.training.hacking import Hack, find_hack
from rewardlint.verdict.training.study import Study


def quoted(names: Iterable[str]) -> str:
    return " + ".join(f"`{name}`" for name in names)


def change(series: Series, before: slice, after: slice, as_rate: bool = False) -> str:
    write = percent if as_rate else number
    return f"from {write(series.mean(before))} to {write(series.mean(after))}"


def stretches(log: TrainingLog, before: slice, after: slice) -> str:
    """Where the figures come from, so that the reader can check them."""
    then, now = (f"{log.steps[each][0]:,.0f} to {log.steps[each][-1]:,.0f}" for each in (before, after))
    return f"These are means over about {log.axis}s {then} and {now}."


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
            onset=float(study.log.steps[hack.onset]),
        )
    )


def _story(study: Study, hack: Hack) -> str:
    log, spans = study.log, (hack.before, hack.after)
    events = []
    if study.task is not None:
        is_rate = log.success is not None
        task, level = "success" if is_rate else quoted(study.task_terms), study.task.series.mean(hack.after)
        if hack.kind == "decline":
            events.append(f"{task} fell {change(study.task.series, *spans, is_rate)}")
        else:
            verb = "ended" if hack.kind == "exit" else "stayed"
            events.append(f"{task} {verb} at {percent(level) if is_rate else number(level)}")
    if log.length is not None and (hack.cut_short or hack.kind == "delay"):
        events.append(f"episodes went {change(log.length, *spans)} steps")
    sentences = [
        f"From about {log.axis} {log.steps[hack.onset]:,.0f}, the reward rose {change(log.reward, *spans)} "
        f"while {' and '.join(events)}."
    ]
    if hack.driver is not None:
        moved, share = change(log.terms[hack.driver], *spans), log.shares(hack.after)[hack.driver]
        sentences.append(
            f"`{hack.driver}` gained most, going {moved}; it is now {percent(share)} of the reward."
        )
    sentences.append(stretches(log, *spans))
    if hack.doubt:
        sentences.append(f"It is a warning and not an error because {hack.doubt}.")
    return " ".join(sentences)
