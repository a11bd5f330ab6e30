"""Build the user's object from a target, in a worker."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from rewardlint.envs import advice
from rewardlint.envs.adapters import adapted, plain
from rewardlint.envs.copies import Copies
from rewardlint.envs.hosting.old_gym import make_id, registered
from rewardlint.envs.hosting.remedies import Host
from rewardlint.envs.hosting.stand_ins import FINDER, ONLY_SHOW, installing, within
from rewardlint.envs.keeping import made_once
from rewardlint.envs.layers import Env, acts_as_env, layers
from rewardlint.envs.loading import (
    attribute,
    existing,
    file_of,
    import_place,
    keeping_the_start,
    starting_folder,
)
from rewardlint.envs.origin import Origin, note_origin, origin_of
from rewardlint.envs.scripts.legal import LegalActions
from rewardlint.envs.scripts.run import command_line
from rewardlint.envs.scripts.take import ScriptSource, Taken
from rewardlint.envs.structured import with_flat_actions
from rewardlint.envs.tracebacks import describe
from rewardlint.evidence.errors import RewardlintError

if TYPE_CHECKING:
    from rewardlint.envs.target import Recipe


class Builder:
    """One for each target in a process, since it learns what the target needs in order to load."""

    def __init__(self, target: str | None, arguments: tuple[str, ...], start: Path) -> None:
        self.target, self.arguments = target or "", arguments
        is_file = self.target.endswith(".py")
        self.place, _, self.member = (self.target, "", "") if is_file else self.target.rpartition(":")
        self.file = existing(self.place) if self.place.endswith(".py") else file_of(self.place)
        self.latest = Taken(None, Origin())
        self.host = Host(self.file, start)
        self.script = (
            ScriptSource(self.place, self.file, self.host, bool(arguments)) if self.file and is_file else None
        )

    def take(
        self, given: Any, name: str, kwargs: Mapping[str, Any], limit: int | None, wants_class: bool
    ) -> Taken:
        with keeping_the_start(), command_line(self.file or Path(name), self.arguments):
            member = self.script.take(wants_class) if self.script else self.member
            if isinstance(member, Taken):
                if kwargs:
                    raise RewardlintError(f"{name} is a script, and takes no {', '.join(kwargs)}.")
                return member
            try:
                return self.host.run(lambda: self._call(self._maker(given, member), name, kwargs, limit))
            except gym.error.UnregisteredEnv as error:
                raise RewardlintError(f"{error} {advice.FORMS}") from None
            except RewardlintError:
                raise
            except (Exception, SystemExit) as error:
                raise RewardlintError(f"Creating {name} failed:\n{describe(error)}") from None

    def _maker(self, given: Any, member: str) -> Any:
        """A registered id, or something to call."""
        if not self.place:
            return given
        module = import_place(self.place, member, self.host.find)
        if not hasattr(module, member) and (
            member in registered() or not member.replace(".", "_").isidentifier()
        ):
            return member
        found = attribute(module, member)
        if acts_as_env(found) and not isinstance(found, type):
            return Copies(found, self.target)
        if not callable(found):
            raise RewardlintError(advice.not_an_env(found, self.target))
        return found

    def _call(self, maker: Any, name: str, kwargs: Mapping[str, Any], limit: int | None) -> Taken:
        if isinstance(maker, str):
            return Taken(make_id(maker, limit, **kwargs), Origin())
        try:
            inspect.signature(maker).bind(**kwargs)
        except TypeError as error:
            if not kwargs and (env := _with_empty_config(maker)) is not None:
                return Taken(env, Origin((f"{name} was given an empty config. Give another with --kwargs.",)))
            raise RewardlintError(advice.needs_arguments(maker, name, error, self.host.near)) from None
        except ValueError:  # Classes from C extensions have no signature.
            pass
        return Taken(maker(**kwargs), Origin(), _registered_limit(maker, kwargs))


@cache
def _builder(target: str | None, arguments: tuple[str, ...], start: Path) -> Builder:
    return Builder(target, arguments, start)


def build(recipe: "Recipe", name: str, extra: Mapping[str, Any]) -> Env:
    """`extra` are keywords of our own, such as a render mode."""
    target = recipe.target

    def anew() -> Env:
        taken = builder.take(target, name, {**recipe.kwargs, **extra}, recipe.max_steps, bool(recipe.kwargs))
        builder.latest = replace(taken, env=None)
        return _conforming(taken, name, recipe.nonconforming)

    try:
        builder = _builder(str(target) if isinstance(target, str) else None, recipe.args, starting_folder())
        env = made_once((recipe.token, repr(recipe.kwargs)), anew, is_usual=not extra)
    except RewardlintError as error:
        raise RewardlintError(f"{error}{_absent_packages(str(error))}") from None
    taken = builder.latest
    limit = recipe.max_steps or taken.limit or vars(env).get("usual_limit")
    if limit and all(vars(layer).get("_max_episode_steps") != limit for layer in layers(env)):
        env = gym.wrappers.TimeLimit(env, limit)
    absent = [f"Not installed, nor needed to make the environment: {', '.join(FINDER.absent)}."] * bool(
        FINDER.absent
    )
    remarks = (*taken.origin.remarks, *origin_of(env).remarks, *absent)
    note_origin(env, replace(taken.origin, remarks=remarks))
    # Some packages turn warnings into errors for the whole process.
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    return env


def _with_empty_config(maker: Any) -> Any:
    """RLlib passes each environment a dict, whose entries mostly have defaults. None if that does not do."""
    parameters = inspect.signature(maker).parameters.values()
    if [each.name for each in parameters if each.default is each.empty] not in (["env_config"], ["config"]):
        return None
    try:
        env = maker({})
        env.reset()
    except Exception:
        return None
    return env


def _conforming(taken: Taken, name: str, insist: bool) -> Env:
    try:
        env = adapted(taken.env, skip=plain)
        env = plain.adapt(env, insist, taken.example) or env
    except plain.NoActionSpace as error:
        raise RewardlintError(advice.no_action_space(str(error), taken.env)) from None
    except RewardlintError:
        raise
    except Exception as error:
        raise RewardlintError(f"Creating {name} failed:\n{describe(error)}") from None
    if not isinstance(env, gym.Env):
        raise RewardlintError(advice.not_an_env(env, name))
    if taken.lister and isinstance(env.action_space, gym.spaces.Discrete):
        return LegalActions(env, taken.lister)
    return with_flat_actions(env)


def _absent_packages(message: str) -> str:
    """A stand-in may be why it failed."""
    absent = [
        name for name in FINDER.absent if not within(name, ONLY_SHOW) and installing(name) not in message
    ]
    return f"\nThese imports were not found: {', '.join(absent)}." if absent else ""


def _registered_limit(maker: Callable[..., Any], kwargs: Mapping[str, Any]) -> int | None:
    """The time limit that `gym.make` would add, if an id stands for this class with these arguments."""
    module, name = getattr(maker, "__module__", ""), getattr(maker, "__qualname__", "")
    # An id often names the class by a package that exports it.
    places = {f"{module.rsplit('.', up)[0]}:{name}" for up in range(3)}
    limits = {
        spec.max_episode_steps
        for spec in registered().values()
        if (spec.entry_point is maker or (isinstance(spec.entry_point, str) and spec.entry_point in places))
        and repr(getattr(spec, "kwargs", {})) == repr(dict(kwargs))
    }
    return limits.pop() if len(limits) == 1 else None
