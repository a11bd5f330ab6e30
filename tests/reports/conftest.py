"""Evidence written by hand, and a real browser to show it in."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

from rewardlint.evidence.conduct import Frame
from rewardlint.evidence.episodes import Behaviour, Episode, discounted
from rewardlint.evidence.findings import Cure, Finding
from rewardlint.evidence.report import (
    Attachments,
    BehaviourSummary,
    ModelSummary,
    ReportData,
    Result,
    StateValue,
    TrainingRun,
)
from rewardlint.evidence.terms import Term
from rewardlint.reports.html import render_html

GAMMA = 0.99


class Samples:
    """Builds results. A corridor pays for every step towards the goal, so pacing beats finishing."""

    # Means something to HTML, Rich, Markdown, a shell, a terminal and a spreadsheet.
    awkward_name = "=1+1</script><b>&lt;[/red]|'%{y}\x1b[2J"

    @staticmethod
    def report(*results, **fields):
        return ReportData(version="0.1.0", results=results, **fields)

    @staticmethod
    def episode(terms, *, seed=0, ending="truncated"):
        terms = {name: np.asarray(values, dtype=float) for name, values in terms.items()}
        rewards = sum(terms.values())
        steps = len(rewards)
        success = (np.arange(steps) == steps - 1) & (ending == "terminated")
        return Episode(seed, np.zeros(steps), rewards, terms, ending, np.zeros((steps + 1, 1)), success)

    @staticmethod
    def summary(behaviour, names, gamma=GAMMA):
        values = behaviour.values(names, gamma)
        value, spread = values.sum(axis=1).mean(), values.sum(axis=1).std()
        episodes = behaviour.episodes
        return BehaviourSummary(
            name=behaviour.name,
            probe=behaviour.probe,
            aim=behaviour.aim,
            episodes=len(episodes),
            length=np.mean([len(each) for each in episodes]),
            total=np.mean([each.rewards.sum() for each in episodes]),
            discounted_return=np.mean([discounted(each.rewards, gamma) for each in episodes]),
            value=value,
            interval=(value - spread, value + spread),
            success_rate=np.mean([each.succeeded for each in episodes]),
            term_returns={name: np.mean([each.term(name).sum() for each in episodes]) for name in names},
            term_values=dict(zip(names, values.mean(axis=0), strict=True)),
        )

    def flawed(self, closer="closer", pace="pace", **changes):
        names = [closer, "goal", "time"]
        pacing = {closer: np.arange(100) % 2, "time": [-0.1] * 100}
        finishing = {closer: [1] * 8, "time": [-0.1] * 8, "goal": [0] * 7 + [10]}
        behaviours = (
            Behaviour("idle", "baseline", "idle", (self.episode({"time": [-0.1] * 100}),)),
            Behaviour("finish", "search", "goal", (self.episode(finishing, ending="terminated"),)),
            Behaviour(pace, "dp", "reward", tuple(self.episode(pacing, seed=seed) for seed in range(7))),
        )
        _, wanted, exploit = summaries = tuple(self.summary(each, names) for each in behaviours)
        gap = exploit.term_values[closer] - wanted.term_values[closer]
        finding = Finding(
            rule="reward-loop",
            severity="error",
            message=f"Pacing earns more than finishing, 100% of the time. The gain comes from `{closer}`.",
            advice="Charge for moving away.",
            terms=(closer,),
            file="envs/my env.py",
            line=47,
            excerpt="        reward += closer[0]",
            symptoms=("goal-mismatch",),
            ground="exact dynamic programming",
            exploit=pace,
            wanted="finish",
            cure=Cure(term=closer, factor=1 - (exploit.value - wanted.value) / gap),
            witness="witnesses/reward-loop.json",
        )
        picture = io.BytesIO()
        Image.new("RGB", (600, 400), "teal").save(picture, "PNG")
        source = {"source": "code", "file": "envs/my env.py"}
        states = [StateValue(label=str(at), value=at, action="right", cell=divmod(at, 4)) for at in range(8)]
        fields = {
            "target": "my_env:Env",
            "gamma": GAMMA,
            "command": "rewardlint run my_env:Env",
            "reading": f"Each step pays 1 for `{closer}` and charges 0.1.",
            "goal": "The goal is an ending that pays 10.",
            "terms": (
                Term(name=closer, line=47, role="shaping", share=0.6, scale=(1, 1, 1), **source),
                Term(name="goal", line=49, role="goal", share=0.3, scale=(10, 10, 10), **source),
                Term(name="time", line=45, role="cost", share=0.1, scale=(0.05, 0.1, 0.2), **source),
                Term(name="lava", line=52, reached=False, **source),
            ),
            "behaviours": summaries,
            "model": ModelSummary(
                origin="table",
                exact=True,
                state_count=8,
                start_value=40,
                states=states,
                sweep=((0.5, 2), (0.99, 40)),
            ),
            "rules": {
                "reward-loop": "failed",
                "goal-mismatch": "failed",
                "do-nothing": "passed",
                "hidden-state": "inconclusive",
                "action-chatter": "not-applicable",
            },
            "reasons": {"hidden-state": "No observation came twice. Try --effort thorough."},
            "findings": (finding,),
            "attachments": Attachments(
                behaviours,
                frames=dict.fromkeys(
                    (pace, "finish"), tuple(Frame(at, picture.getvalue()) for at in range(3))
                ),
                witnesses={finding.witness: '{"schema": 1, "finding": {}}'},
            ),
        }
        return Result(**fields | changes)

    def sound(self, **changes):
        rules = dict.fromkeys(self.flawed().rules, "passed")
        return self.flawed(**{"findings": (), "rules": rules, "reasons": {}} | changes)

    @staticmethod
    def broken():
        return Result(target="gone:Env", problems=("There is no module `gone`.\nRun from its folder.",))

    def noisy(self, terms=40, behaviours=15, episodes=2, steps=1000):
        """Random figures, which compress worst, in episodes of many lengths."""
        rng = np.random.default_rng(0)
        names = [f"feet_air_time_tracking_error_penalty_{index}" for index in range(terms)]

        def episode(seed):
            length = steps - rng.integers(steps // 2) * (seed % 2)
            paid = {name: rng.normal(rng.normal(), 1, length) / (rank + 1) for rank, name in enumerate(names)}
            return self.episode(paid, seed=seed, ending=str(rng.choice(["terminated", "truncated", "cut"])))

        probed = tuple(
            Behaviour(f"policy {index}", "search", "reward", tuple(map(episode, range(episodes))))
            for index in range(behaviours)
        )
        return Result(
            target="Robot-v0",
            gamma=GAMMA,
            terms=[Term(name=name, source="info", share=1 / terms, scale=(0.01, 0.1, 3)) for name in names],
            behaviours=[self.summary(each, names) for each in probed],
            attachments=Attachments(probed),
        )

    @staticmethod
    def review(terms=2, bins=100, runs=1):
        """From half way, one term climbs while success falls."""
        rng = np.random.default_rng(0)
        climb = np.maximum(np.linspace(-1, 1, bins), 0)
        means = {"spin": 1 + 8 * climb} | {
            f"task_{index}": 1 + rng.random(bins) / 9 for index in range(1, terms)
        }
        total = sum(means.values())
        logged = {
            "axis": "step",
            "steps": np.arange(bins) * 1000.0,
            "means": means,
            "lows": {name: values - 1 for name, values in means.items()},
            "highs": {name: values + 1 for name, values in means.items()},
            "shares": {name: values / total for name, values in means.items()},
            "total": total,
            "success": (None, *(1 - climb[1:])),
            "correlations": {"spin": {"spin": 1, "task_1": -0.5}, "task_1": {"spin": -0.5, "task_1": None}},
            "rows": 50_000_000,
            "onset": bins * 500,
        }
        return Result(
            target="runs/terms.csv",
            kind="review",
            terms=[Term(name=name, source="log", share=1 / terms) for name in means],
            runs=[TrainingRun(name=f"seed {index}", **logged) for index in range(runs)],
            rules={"goal-mismatch": "failed"},
            findings=[
                Finding(rule="goal-mismatch", severity="warning", message="`spin` rose.", terms=("spin",))
            ],
        )


@pytest.fixture(scope="session")
def samples():
    return Samples()


# By Playwright's name for each: its programs, and what lets Playwright drive one that it did not build.
BROWSERS = {
    "chromium": (("chromium", "chromium-browser", "google-chrome"), {}),
    "firefox": (("firefox-esr", "firefox"), {"channel": "moz-firefox"}),
}


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    names, options = BROWSERS[request.param]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip(f"These tests need it on the PATH: apt-get install {names[0]}")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright[request.param].launch(executable_path=program, **options)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. The test fails if the page logs an error or asks for anything but itself."""
    complaints, pages = [], []

    def open_page(report, render=render_html, **options):
        file = tmp_path / "report.html"
        file.write_text(render(report), encoding="utf-8")
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        own = (file.as_uri(), "data:", "blob:")
        page.on("console", lambda message: message.type != "error" or complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda request: request.url.startswith(own) or complaints.append(request.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert complaints == []
