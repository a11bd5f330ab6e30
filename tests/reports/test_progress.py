import io
import sys
from types import SimpleNamespace

from rich.text import Text

from rewardlint.cli import progress

NEWS = "planning for the goal, best success [40%] so far"


def test_a_terminal_shows_all_that_the_search_says_beside_a_long_target(monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("TERM", "xterm")
    with progress.show_progress() as update:
        update("a/long/way/down/" * 6 + "arm.py:Arm", NEWS, 0.5)
    shown = "".join(Text.from_ansi(piece).plain for piece in screen.getvalue().split("\r"))
    assert NEWS in shown
    assert "arm.py:Arm" in shown


def test_a_log_gets_news_sooner_than_a_sign_of_life(monkeypatch, capsys):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(progress, "time", clock)
    with progress.show_progress() as update:
        for now, text in enumerate(["loading", "baselines", NEWS, *[NEWS] * 5]):
            update("Arm", text, now / 10)
    assert capsys.readouterr().err.splitlines() == ["Arm: 0% loading", f"Arm: 20% {NEWS}", f"Arm: 70% {NEWS}"]
