"""From settings to an environment that runs."""

from collections.abc import Iterable
from dataclasses import replace

from rewardlint.config.settings import EVERY_POLICY, Settings, require_known
from rewardlint.envs.expressions import info_keys
from rewardlint.envs.origin import Origin
from rewardlint.envs.simulator import Nonconforming
from rewardlint.envs.target import Recipe, Target, portable, target_name
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.measurements import Measurements
from rewardlint.probes.survey import Survey
from rewardlint.runtime.scheduler import Scheduler
from rewardlint.runtime.surveying import run_survey


def recipe_for(target: Target, settings: Settings) -> Recipe:
    return Recipe(
        portable(target),
        settings.kwargs,
        settings.max_steps,
        settings.success,
        settings.metric,
        settings.weights,
        pins=settings.pins,
        args=settings.args,
    )


def load(scheduler: Scheduler, settings: Settings) -> tuple[Survey, Settings]:
    """The survey, with what was taken among its remarks, and the settings with a script's gamma."""
    for name in settings.vec_normalize.keys() - {EVERY_POLICY}:
        require(name, settings.policies, "policy")
    surveyed = take_survey(scheduler)
    origin = surveyed.origin
    remarks = list(origin.remarks)
    if origin.gamma_source:
        remarks[0] += f" {_about_gamma(origin, settings)}"
    if origin.gamma and "gamma" not in settings.model_fields_set:
        settings = settings.model_copy(update={"gamma": origin.gamma})
        scheduler.bench = replace(scheduler.bench, gamma=origin.gamma)
    plan = replace(surveyed.plan, remarks=(*remarks, *surveyed.plan.remarks))
    whole = surveyed.observed_whole and not origin.stacked
    return replace(surveyed, plan=plan, observed_whole=whole), settings


def _about_gamma(origin: Origin, settings: Settings) -> str:
    if "gamma" in settings.model_fields_set:
        theirs = f", not the script's {origin.gamma:g}" if origin.gamma not in (None, settings.gamma) else ""
        return f"gamma is your setting, {settings.gamma:g}{theirs}."
    if origin.gamma:
        return f"gamma is {origin.gamma:g} ({origin.gamma_source})."
    return f"No gamma was found, so it is {settings.gamma:g}; set it with --gamma."


def take_survey(scheduler: Scheduler) -> Survey:
    """Afterwards the scheduler's probes split the reward into terms."""
    try:
        surveyed = run_survey(scheduler)
    except Nonconforming:
        scheduler.bench = replace(scheduler.bench, recipe=replace(scheduler.bench.recipe, nonconforming=True))
        surveyed = run_survey(scheduler)
    if surveyed is None:
        reason = (
            scheduler.problems[0]
            if scheduler.lost
            else "Its first steps took too long. Give it more time with --timeout."
        )
        raise RewardlintError(f"{target_name(scheduler.bench.recipe.target)} could not be run. {reason}")
    return surveyed


def check_settings(settings: Settings, measured: Measurements) -> None:
    """A name that matches nothing would otherwise pass in silence."""
    episodes = [episode for behaviour in measured.behaviours for episode in behaviour.episodes]
    if not episodes:
        return
    for name in (*settings.weights, *settings.roles):
        require(name, [term.name for term in measured.terms], "term")
    keys = {key for episode in episodes for key in episode.info}
    if settings.metric and all(episode.metric is None for episode in episodes):
        for key in info_keys(settings.metric.removeprefix("last:")):
            require(key, keys, "number in `info` named")
    if isinstance(settings.success, str) and measured.goal.kind != "flag":
        _check_success_keys(settings.success, keys)


def _check_success_keys(success: str, keys: set[str]) -> None:
    # A flag that is set only on success may not have shown yet, so only a near miss is taken for a slip.
    for key in info_keys(success) if keys else ():
        require(key, keys, "entry in `info` named", only_if_near=True)


def require(name: str, known: Iterable[str], kind: str, only_if_near: bool = False) -> None:
    try:
        require_known(name, known, kind)
    except ValueError as error:
        if not only_if_near or "Did you mean" in str(error):
            raise RewardlintError(str(error)) from None
