"""The environment of a bare `file.py`: what its script hands over, or else the one that it defines."""

import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rewardlint.envs.hosting.old_classes import FourValues
from rewardlint.envs.hosting.remedies import Host
from rewardlint.envs.layers import acts_as_env, layers
from rewardlint.envs.loading import package_of, search
from rewardlint.envs.origin import Origin
from rewardlint.envs.scripts.learner import gamma_in_scope, loop_limit
from rewardlint.envs.scripts.run import Script
from rewardlint.envs.scripts.unwrap import single
from rewardlint.envs.scripts.watch import Handover, takes_one_action
from rewardlint.envs.tracebacks import describe, is_users, one_line
from rewardlint.evidence.errors import RewardlintError


@dataclass(frozen=True)
class Taken:
    env: Any
    origin: Origin
    limit: int | None = None
    # An action that the script passed.
    example: Any = None
    lister: str | None = None


class ScriptSource:
    def __init__(self, given: str, file: Path, host: Host, has_arguments: bool) -> None:
        self.given, self.host, self.has_arguments = given, host, has_arguments
        root, package = package_of(file)
        search(root)
        search(file.parent)
        self.script = Script(file, package)
        self._class: str | None = None
        self._ran = False

    def take(self, wants_class: bool) -> Taken | str:
        """The environment, or the name of the class to build it from."""
        if self._class:
            return self._class
        handover, failure = None, None
        try:
            handover = self.host.run(self.script.run)
        except (Exception, SystemExit) as error:
            failure = error
        # Arguments that the script refuses are the user's slip, whatever else the file holds.
        if isinstance(failure, SystemExit) and self.has_arguments:
            raise self._failed(failure)
        if not handover and (built := self.script.built(failure)) is not None:
            handover = self._unused(built, failure)
        if wants_class or not handover:
            self._class = self._only_class(failure, wants_class)
            return self._class
        if not self._ran:
            self._ran = True
            self.script.keep_classes()
        return self._described(handover)

    def _unused(self, env: Any, failure: BaseException | None) -> Handover:
        """An environment that the script made, and stopped short of using."""
        if failure is None:
            return Handover(env, "made", gamma_in_scope(self.script.watch.frames, env))
        steps = [
            step for step in traceback.walk_tb(failure.__traceback__) if is_users(step[0].f_code.co_filename)
        ]
        frames = [frame for frame, _ in reversed(steps)]
        where = f"{Path(frames[0].f_code.co_filename).name}:{steps[-1][1]}"
        cause = one_line(failure).splitlines()[0][:200].rstrip(".")
        event = f"made, before the script failed at {where} ({cause}). Whatever it adds later is missing"
        limits = (loop_limit(frame, line) for frame, line in reversed(steps))
        return Handover(env, event, gamma_in_scope(frames, env), next(filter(None, limits), None))

    def _only_class(self, failure: BaseException | None, wants_class: bool) -> str:
        names = self.script.env_classes()
        if len(names) == 1:
            return names[0]
        if names:
            raise RewardlintError(
                f"{self.given} holds several environments: {', '.join(names)}. "
                f"Name one, as in {self.given}:{names[-1]}."
            )
        if wants_class:
            raise RewardlintError(
                f"--kwargs is for a class or a function. A script's own arguments follow `--`, as in "
                f"`rewardlint run {self.given} -- --size 8`."
            )
        if failure:
            raise self._failed(failure)
        what = "began to train" if self.script.watch.stopped else "ended"
        raise RewardlintError(
            f"{self.given} {what} without using an environment: an object with `reset()` and `step(action)`. "
            f"Give its arguments after `--`, or name what builds one, as in {self.given}:make_env."
        )

    def _failed(self, failure: BaseException) -> RewardlintError:
        if not isinstance(failure, SystemExit):
            imported = [each for each in vars(self.script.module).values() if _is_users_env_class(each)]
            hint = "".join(
                f"\nTo lint its class alone, name {each.__module__}:{each.__name__}." for each in imported[:1]
            )
            return RewardlintError(
                f"{self.given} failed before it used an environment:\n{describe(failure)}{hint}"
            )
        said = failure.code if isinstance(failure.code, str) else self.script.output.text
        return RewardlintError(
            f"{self.given} exited before it used an environment:\n{said}\n"
            f"Its own arguments follow `--`, as in `rewardlint run {self.given} -- ARGUMENTS`."
        )

    def _described(self, handover: Handover) -> Taken:
        found = single(handover.env)
        *wrappers, own = layers(found.env)
        _forget_modules_that_hold([handover.env, *wrappers, own])
        names = [type(each).__name__ for each in reversed(wrappers) if not _is_adapter(each)]
        inside = f" inside {', '.join(names)}" if names else ""
        remarks = [f"Took {type(own).__name__}{inside} from {self.given}, as it was {handover.event}."]
        limits = [limit for each in wrappers if (limit := vars(each).get("_max_episode_steps"))]
        loop = (
            handover.limit if handover.limit and all(handover.limit.value < each for each in limits) else None
        )
        if loop or limits:
            source = f", {loop.source}" if loop else ""
            remarks.append(f"Its time limit is {loop.value if loop else min(limits)} steps{source}.")
        if found.left_out:
            remarks.append(f"Left out: {', '.join(found.left_out)}.")
        if handover.lister:
            remarks.append(f"Legal actions are read from `{handover.lister}`.")
        gamma = handover.gamma
        stacked = any("Stack" in name for name in found.left_out)
        told = Origin(
            (" ".join(remarks),), gamma.value if gamma else None, gamma.source if gamma else "none", stacked
        )
        return Taken(found.env, told, loop.value if loop else None, handover.action, handover.lister)


def _forget_modules_that_hold(things: list[Any]) -> None:
    """After `from setup import env`, the next run would be given the same instance."""
    held = set(map(id, things))
    for name, module in list(sys.modules.items()):
        values = getattr(module, "__dict__", {})
        is_imported = values.get("__spec__") and is_users(str(values.get("__file__") or "<"))
        if is_imported and not held.isdisjoint(map(id, values.values())):
            del sys.modules[name]


def _is_users_env_class(thing: Any) -> bool:
    step = getattr(getattr(thing, "step", None), "__code__", None) if isinstance(thing, type) else None
    return bool(step and is_users(step.co_filename) and acts_as_env(thing) and takes_one_action(thing))


def _is_adapter(layer: Any) -> bool:
    return "wrapped" in vars(layer) or isinstance(layer, FourValues)
