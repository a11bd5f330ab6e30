"""tkinter without a window. Many small environments keep their state in a canvas's coordinates."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rewardlint.envs.hosting.stand_ins import StandIn

# What `from tkinter import *` brings that environments use.
EXPORTED = (
    "ALL", "BOTH", "BOTTOM", "Button", "CENTER", "Canvas", "E", "END", "Entry", "Frame", "IntVar", "LAST",
    "LEFT", "Label", "N", "NW", "PhotoImage", "RIGHT", "S", "StringVar", "TOP", "Text", "Tk", "Toplevel",
    "W", "X", "Y",
)  # fmt: skip

_Widget: Any = StandIn("tkinter.Widget")
_scheduled: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []


class Tk(_Widget):  # type: ignore[misc]
    def after(self, milliseconds: int, function: Any = None, *arguments: Any) -> None:
        if function and StandIn.building:
            _scheduled.append((function, arguments))

    def mainloop(self) -> None:
        """Scripts start their training from here. What schedules itself again is not waited for."""
        due, _scheduled[:] = list(_scheduled), []
        for function, arguments in due:
            function(*arguments)


class Canvas(Tk):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._points: dict[int, list[float]] = {}

    def create_line(self, *points: Any, **options: Any) -> int:
        # The lowest free number, so that an episode's state does not depend on the episodes before it.
        item = next(number for number in range(1, len(self._points) + 2) if number not in self._points)
        self._points[item] = _flat(points)
        return item

    create_arc = create_image = create_oval = create_polygon = create_rectangle = create_text = create_line

    def coords(self, item: Any, *points: Any) -> list[float]:
        if points:
            self._points[item] = _flat(points)
        return list(self._points.get(item, ()))

    def move(self, item: Any, right: float, down: float) -> None:
        if item in self._points:
            self._points[item] = [float(at + (right, down)[n % 2]) for n, at in enumerate(self._points[item])]

    def delete(self, *items: Any) -> None:
        for item in list(self._points) if "all" in map(str.lower, map(_last_word, items)) else items:
            self._points.pop(item, None)


def _last_word(item: Any) -> str:
    return str(item).rpartition(".")[2]


def _flat(points: Any) -> list[float]:
    return [float(value) for point in points for value in np.ravel(point)]


def furnish_turtle(turtle: Any) -> None:
    """A turtle keeps its position and heading, and draws nothing."""

    class Turtle(turtle.TNavigator, _Widget):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__()
            self.shown = True

        def hideturtle(self) -> None:
            self.shown = False

        def showturtle(self) -> None:
            self.shown = True

        def isvisible(self) -> bool:
            return self.shown

    Turtle.__module__, Turtle.__qualname__ = "turtle", "Turtle"
    drawing = [*turtle._tg_screen_functions, "Screen", "done"]
    vars(turtle).update(dict.fromkeys(drawing, _Widget), Turtle=Turtle, Pen=Turtle)


def furnish(module: Any) -> None:
    vars(module).update(Tk=Tk, Canvas=Canvas, __all__=list(EXPORTED))
