"""Watch a script's calls, and stop it when it hands its environment to a learner or first steps it."""

import inspect
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import FrameType
from typing import Any, NoReturn, Self

from rewardlint.envs.layers import acts_as_env, layers
from rewardlint.envs.scripts import learner
from rewardlint.envs.scripts.legal import legal_lister
from rewardlint.envs.tracebacks import is_users

# Calls of `step`, at any layer, that a script may make to try its environment before its learner gets it.
MOST_TRIAL_STEPS = 10_000

_SB3 = ("BaseAlgorithm.__init__", "BaseAlgorithm.load", "BaseAlgorithm.set_env")


class Stopped(BaseException):
    """Not an Exception, so that the script's own handlers let it through."""


@dataclass(frozen=True)
class Handover:
    env: Any
    # What happened to it, and where: "handed to PPO at train.py:12".
    event: str
    gamma: learner.Found[float] | None = None
    limit: learner.Found[int] | None = None
    action: Any = None
    # What the loop asks for its legal actions.
    lister: str | None = None


class Watch:
    """`patient` lets a script step on until an SB3 learner comes. Nothing is stopped until `armed()`."""

    def __init__(self, patient: bool = False, armed: Callable[[], bool] = lambda: True) -> None:
        self.handover: Handover | None = None
        self.stopped = False
        # Environments and wrappers in the order in which their constructors began.
        self.built: list[Any] = []
        self.steps = 0
        # The script's frames, innermost first, if it was stopped as it began to train.
        self.frames: list[FrameType] = []
        # Threads that an environment starts for itself are left alone.
        self._unwinding = {threading.get_ident()}
        self._is_over = False
        self._patient, self._armed = patient, armed
        self._handlers: dict[str, Callable[[FrameType], None]] = {
            "step": self._on_step,
            "_step": self._on_step,
            "__init__": self._on_constructor,
            "load": self._on_learner,
            "set_env": self._on_learner,
            "absent_call": self._on_absent_call,
            "backward": self._on_training,
            "init": self._on_training,
            "start": self._on_training,
        }

    def __enter__(self) -> Self:
        self._before = sys.gettrace(), threading.gettrace(), sys.getprofile()
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        self._is_over = True
        sys.setprofile(self._before[2])
        sys.settrace(self._before[0])
        threading.settrace(self._before[1])
        return self.stopped

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> None:
        if self.stopped:
            if threading.get_ident() in self._unwinding:
                self._refuse(frame)
            elif frame.f_code.co_name == "step" and is_env(_receiver(frame)):
                self._stop()
        elif (handler := self._handlers.get(frame.f_code.co_name)) and not self._is_over and self._armed():
            handler(frame)

    def _stop(self, handover: Handover | None = None) -> NoReturn:
        self.handover, self.stopped = self.handover or handover, True
        self._unwinding.add(threading.get_ident())
        # Python drops a trace function that raises. A bare `except` is not to let the script go on.
        sys.setprofile(self._watch_again)
        raise Stopped

    def _watch_again(self, frame: FrameType, event: str, argument: Any) -> None:
        sys.setprofile(None)
        sys.settrace(self._on_call)

    def _refuse(self, frame: FrameType) -> None:
        """On the way out, `finally` is not to save a model or close the environment. `with` may tidy up."""
        name, caller = frame.f_code.co_name, frame.f_back
        if (
            name == "close"
            and self.handover
            and any(_receiver(frame) is each for each in layers(self.handover.env))
        ):
            self._stop()
        if name not in ("__exit__", "__del__") and caller and is_users(caller.f_code.co_filename):
            self._stop()

    def _on_step(self, frame: FrameType) -> None:
        env = _receiver(frame)
        if not is_env(env) or _is_setting_up(frame):
            return
        self.steps += 1
        callers = list(learner.user_frames(frame.f_back))
        # An environment's file often ends with a short trial, which runs as the script imports it.
        is_imported = sum(each.f_code.co_name == "<module>" for each in callers) > 1
        if (self._patient or is_imported) and self.steps <= MOST_TRIAL_STEPS:
            return
        if self._patient:
            self._stop()
        action = frame.f_locals.get((*frame.f_code.co_varnames, "")[1])
        # A vector environment resets itself, so its loops are rollouts.
        is_loop = callers and not hasattr(env, "num_envs")
        limit = learner.loop_limit(callers[0], callers[0].f_lineno) if is_loop else None
        event, gamma = f"first stepped at {learner.place(frame)}", learner.gamma_in_scope(callers, env)
        self._stop(Handover(env, event, gamma, limit, action, legal_lister(callers, env)))

    def _on_constructor(self, frame: FrameType) -> None:
        made = _receiver(frame)
        if acts_as_env(made):
            if (
                is_env(made)
                and not _is_setting_up(frame, made)
                and all(made is not each for each in self.built)
            ):
                self.built.append(made)
        else:
            self._on_learner(frame)

    def _on_learner(self, frame: FrameType) -> None:
        if (
            frame.f_code.co_qualname in _SB3
            and frame.f_locals.get("env") is not None
            and not _is_setting_up(frame)
        ):
            owner = _receiver(frame)
            name = (owner if isinstance(owner, type) else type(owner)).__name__
            event = f"handed to {name} at {learner.place(frame)}"
            self._stop(Handover(frame.f_locals["env"], event, learner.gamma_of_sb3(frame, owner, name)))

    def _on_absent_call(self, frame: FrameType) -> None:
        """A learner of a library that is not installed, such as the first Stable Baselines."""
        path, options = frame.f_locals["name"].split("."), frame.f_locals["options"]
        env = next(filter(is_env, (*frame.f_locals["arguments"], *options.values())), None)
        name = path[-2] if path[-1] == "load" else path[-1]
        is_learner = (
            name[:2].isupper() or name[1:2].isdigit() or name in ("fit", "learn")
        ) and "Vec" not in name
        if env is not None and is_learner and not _is_setting_up(frame):
            gamma = learner.as_gamma(options.get("gamma"), f"{name}'s")
            if name in ("fit", "learn"):  # Its agent was given the discount earlier.
                gamma = gamma or learner.gamma_in_scope(list(learner.user_frames(frame)), env)
            self._stop(Handover(env, f"handed to {name} at {learner.place(frame)}", gamma))

    def _on_training(self, frame: FrameType) -> None:
        """A gradient, or processes that would step environments out of sight."""
        name = f"{frame.f_globals.get('__name__', '').partition('.')[0]}:{frame.f_code.co_qualname}"
        is_training = name in ("torch:Tensor.backward", "ray:init")
        if (
            is_training or (self.built and name == "multiprocessing:BaseProcess.start")
        ) and not _is_setting_up(frame):
            self.frames = list(learner.user_frames(frame))
            self._stop()


def is_env(thing: Any) -> bool:
    return not isinstance(thing, type) and acts_as_env(thing) and takes_one_action(thing.__class__)


@cache
def takes_one_action(kind: Any) -> bool:
    """Agents have `reset` and `step` too, but their `step` takes a whole transition."""
    try:
        _, *parameters = inspect.signature(kind.step).parameters.values()
    except (TypeError, ValueError):
        return False
    needed = [
        each for each in parameters if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
    ]
    return (
        len(needed) <= 1
        and bool(parameters)
        and not parameters[0].name.startswith(("obs", "state", "epoch", "dt"))
    )


def _receiver(frame: FrameType) -> Any:
    code = frame.f_code
    return frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None


def _is_setting_up(frame: FrameType, made: Any = None) -> bool:
    """Whether an environment's constructor or `reset` is calling. A vector one may build its own."""
    callers = learner.script_frames(frame.f_back)
    owners = (_receiver(each) for each in callers if each.f_code.co_name in ("__init__", "reset", "_reset"))
    return any(is_env(each) and not (made is not None and "Vec" in type(each).__name__) for each in owners)
