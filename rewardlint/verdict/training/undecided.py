"""When finding no hack in a log shows nothing."""

from rewardlint.evidence.numbers import percent
from rewardlint.evidence.report import Undecided
from rewardlint.verdict.training.hacking import MIN_SUCCESS, traded_term
from rewardlint.verdict.training.study import Study

NAME_THE_TASK = "Name a success column with --success, or the task's term with --role TERM=task."


def why_undecided(study: Study) -> Undecided | None:
    log = study.log
    if not log.is_training:
        return None
    if short := study.too_short:
        return Undecided(reason=short, advice="Review it again when training has run for longer.")
    if study.task_stops_early:
        return Undecided(
            reason="The task is not logged over the last fifth of the run, so its trend is unknown.",
            advice="Log success, the reward and its terms against the same step counter, to the end.",
        )
    if log.success is not None and (rate := log.success.mean(study.late)) <= MIN_SUCCESS:
        return Undecided(
            reason=f"{percent(rate)} of the last episodes succeed, so the log cannot show that doing the "
            "task pays best.",
            advice="Train until the task is done, or lint the environment itself with `rewardlint run`.",
        )
    if log.success is None and len(log.terms) + (log.total is not None) == 1:
        return Undecided(
            reason="The log holds only the total reward. It rises in a hacked run just as in a sound one.",
            advice="Log success or the reward's terms, as RecordTerms does. If it has them, name them with "
            "--success and --terms.",
        )
    if study.task is None and (term := traded_term(study)):
        return Undecided(
            reason=f"`{term}` fell while the reward rose, and the log does not say whether it is the task.",
            advice=NAME_THE_TASK,
        )
    return None
