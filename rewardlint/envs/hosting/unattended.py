"""Keep an environment from opening a window, waiting for a person or slowing down for one to watch."""

import builtins
import collections
import functools
import os
import re
import sys
import time
from types import CodeType
from typing import Any

from rewardlint.envs.hosting import canvas
from rewardlint.envs.hosting.hooks import after_import
from rewardlint.envs.hosting.old_names import restore_old_names
from rewardlint.envs.hosting.stand_ins import FINDER

VARIABLES = {
    "MPLBACKEND": "Agg", "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "HYDRA_FULL_ERROR": "1",
    # For a tracker that is first imported in `step`, or by a child process.
    "WANDB_MODE": "disabled", "COMET_MODE": "offline", "NEPTUNE_MODE": "debug", "CLEARML_OFFLINE_MODE": "1",
}  # fmt: skip
# A prompt that comes back this often does not take Enter for an answer.
MOST_PROMPTS = 1000
_DRAWING = re.compile(
    r"render|draw|canvas|display|imshow|visuali[sz]e|animat|stepSimulation|^(flip|print)$", re.I
)


@functools.cache
def prepare_process() -> None:
    os.environ.update(VARIABLES)
    restore_old_names()
    builtins.input, time.sleep = _press_enter, functools.partial(_sleep_unless_drawing, time.sleep)
    FINDER.furnishings["tkinter"] = canvas.furnish
    after_import("turtle", canvas.furnish_turtle)
    after_import("pygame", _pygame)
    after_import("cv2", _opencv)
    after_import("matplotlib", _matplotlib)
    after_import("matplotlib.pyplot", _pyplot)
    after_import("pybullet", _pybullet)
    after_import("optuna", _optuna)


def _nothing(*arguments: Any, **options: Any) -> None:
    pass


_prompts: collections.Counter[str] = collections.Counter()


def _press_enter(prompt: object = "", /) -> str:
    _prompts[str(prompt)] += 1
    if _prompts[str(prompt)] % MOST_PROMPTS == 0 and sys._getframe(1).f_code.co_name != "step":
        raise EOFError(f"input({prompt!r}) wants an answer, and nobody is there to type one")
    return ""


def _sleep_unless_drawing(sleep: Any, seconds: float) -> None:
    """Other pauses are kept: they may wait for a simulator."""
    if not _draws(sys._getframe(1).f_code):
        sleep(seconds)


@functools.cache
def _draws(code: CodeType) -> bool:
    is_setup = code.co_name in ("__init__", "<module>")
    return not is_setup and any(map(_DRAWING.search, (code.co_name, *code.co_names)))


class Clock:
    """pygame's, without the wait. Each frame takes exactly as long as the frame rate asks."""

    def __init__(self) -> None:
        self.rate = 60.0

    def tick(self, framerate: float = 0) -> int:
        self.rate = framerate or self.rate
        return self.get_time()

    def get_time(self) -> int:
        return round(1000 / self.rate)

    def get_fps(self) -> float:
        return self.rate

    tick_busy_loop, get_rawtime = tick, get_time


def _pygame(pygame: Any) -> None:
    pygame.Clock = pygame.time.Clock = Clock
    pygame.time.wait = pygame.time.delay = int
    # The __del__ or `close` of one instance would take the screen from all the others.
    pygame.quit = pygame.display.quit = _nothing


def _opencv(cv2: Any) -> None:
    for name in ("imshow", "namedWindow", "moveWindow", "resizeWindow", "destroyWindow", "destroyAllWindows"):
        setattr(cv2, name, _nothing)
    cv2.waitKey = lambda delay=0: -1


def _matplotlib(matplotlib: Any) -> None:
    matplotlib.use("Agg")
    matplotlib.use = _nothing


def _pyplot(pyplot: Any) -> None:
    pyplot.show = pyplot.pause = _nothing


def _pybullet(pybullet: Any) -> None:
    pybullet.GUI = pybullet.DIRECT


def _optuna(optuna: Any) -> None:
    create = optuna.create_study
    optuna.create_study = lambda **options: create(**options | {"storage": None})
