"""Survey an environment, with fewer instances if it needs that, and set the scheduler up for it."""

from dataclasses import replace

from rewardlint.probes.crowding import Crowded
from rewardlint.probes.instances import Scarcity
from rewardlint.probes.survey import Survey, survey
from rewardlint.runtime.scheduler import Scheduler

TIME_SHARE = 0.6
CRASHED = Scarcity("Its process died while two instances were being tried", machine_wide=True)


def run_survey(scheduler: Scheduler) -> Survey | None:
    """None if the job was lost or ran out of time."""
    seconds = scheduler.seconds_left
    try:
        surveyed = scheduler.run("survey", survey, time_share=TIME_SHARE)
    except Crowded as crowded:
        scheduler.bench = replace(scheduler.bench, make_seconds=crowded.make_seconds)
        surveyed = _again(scheduler, crowded.scarcity)
    else:
        # One that hung has used its time, and would hang again.
        if scheduler.lost and scheduler.seconds_left > (1 - TIME_SHARE) * seconds:
            scheduler.lost.clear()
            surveyed = _again(scheduler, CRASHED)
    if surveyed is None:
        return None
    if surveyed.scarcity and surveyed.scarcity.machine_wide:
        scheduler.executor.keep_one()
    scheduler.load_seconds = surveyed.load_seconds
    scheduler.bench = replace(
        scheduler.bench,
        plan=surveyed.plan,
        varied=surveyed.varied,
        scarcity=surveyed.scarcity,
        reusable=surveyed.forgets,
        make_seconds=surveyed.make_seconds,
    )
    return surveyed


def _again(scheduler: Scheduler, scarcity: Scarcity) -> Survey | None:
    scheduler.executor.restart()
    scheduler.bench = replace(scheduler.bench, scarcity=scarcity)
    return scheduler.run("survey", survey, time_share=TIME_SHARE)
