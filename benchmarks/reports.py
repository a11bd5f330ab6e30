"""CPU time to write the output folder and print the report, beside doing less with pandas and Plotly.

Each is timed in a fresh process, imports included, since that is what a command pays.
Drawing the page needs Chromium on the PATH.
"""

import io
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from rewardlint.evidence.episodes import Behaviour, Episode
from rewardlint.evidence.report import Attachments, BehaviourSummary, ReportData, Result

# Terms, and steps in an episode. Each has 15 behaviours of 30 episodes.
SIZES = {"typical": (4, 150), "long": (4, 1500), "wide": (40, 150)}


def random_report(term_count: int, steps: int) -> ReportData:
    rng = np.random.default_rng(0)
    names = [f"term_{index}" for index in range(term_count)]

    def episode(seed: int) -> Episode:
        ledger = rng.normal(size=(term_count, steps))
        terms = dict(zip(names, ledger, strict=True))
        return Episode(
            seed, np.zeros(steps), ledger.sum(axis=0), terms, "truncated", np.zeros((steps + 1, 1))
        )

    def summary(behaviour: Behaviour) -> BehaviourSummary:
        values = dict(zip(names, behaviour.values(names, 0.99).mean(axis=0), strict=True))
        figures = dict.fromkeys(["return", "discounted_return", "value"], sum(values.values()))
        facts = {"name": behaviour.name, "probe": "search", "aim": "reward", "episodes": 30, "length": steps}
        return BehaviourSummary.model_validate(
            facts | figures | {"term_values": values, "term_returns": values}
        )

    probed = tuple(
        Behaviour(f"policy {n}", "search", "reward", tuple(map(episode, range(30)))) for n in range(15)
    )
    result = Result(
        target="Env", gamma=0.99, behaviours=tuple(map(summary, probed)), attachments=Attachments(probed)
    )
    return ReportData(results=(result,))


def with_rewardlint(report: ReportData, out: Path) -> None:
    from rich.console import Console

    from rewardlint.reports.folder import write_folder
    from rewardlint.reports.terminal import print_report

    write_folder(report, out)
    print_report(report, Console(file=io.StringIO(), width=80), out)


def with_pandas_and_plotly(report: ReportData, out: Path) -> None:
    """The same steps.csv, and one chart."""
    import pandas as pd
    import plotly.express as px

    from rewardlint.reports.csv_files import first_episodes

    steps = pd.concat(
        pd.DataFrame(episode.terms).assign(behaviour=behaviour.name, reward=episode.rewards)
        for behaviour in report.results[0].attachments.behaviours
        for episode in first_episodes(behaviour, len(behaviour.episodes[0].terms) + 1)
    )
    steps.to_csv(out / "steps.csv")
    px.bar(steps.groupby("behaviour").mean()).write_html(out / "report.html")


WRITERS = {"rewardlint": with_rewardlint, "pandas+plotly": with_pandas_and_plotly}


def seconds_to_draw(page_file: Path) -> float:
    """From opening the file until its first chart stands."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(page_file.as_uri())
        page.locator(".plot, .plotly-graph-div").first.scroll_into_view_if_needed()
        page.locator(".trace").first.wait_for(state="attached")
        return time.perf_counter() - start


def measure(size: str, writer: str) -> None:
    report = random_report(*SIZES[size])
    with tempfile.TemporaryDirectory() as out:
        start = time.process_time()
        WRITERS[writer](report, Path(out))
        seconds = time.process_time() - start
        page = Path(out, "report.html")
        megabytes, drawn = page.stat().st_size / 1e6, seconds_to_draw(page)
        print(f"{size:<10}{writer:<16}{seconds:>8.2f}{megabytes:>10.1f}{drawn:>10.2f}")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        measure(*sys.argv[1:])
    else:
        print(f"{'size':<10}{'writer':<16}{'CPU s':>8}{'page MB':>10}{'drawn s':>10}", flush=True)
        for each in ([size, writer] for size in SIZES for writer in WRITERS):
            subprocess.run([sys.executable, __file__, *each], check=True)
