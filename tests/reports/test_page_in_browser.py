"""The `show` fixture also fails a test on any console error or network request."""

import shlex
from pathlib import Path

import pytest

import rewardlint
from rewardlint.reports.csv_files import render_csv_files
from rewardlint.reports.folder import write_folder
from rewardlint.reports.html import render_notebook


def ranking(page):
    return page.locator(".ranking .name").all_inner_texts()


def draw_charts(page):
    for plot in page.locator(".plot:visible").all():
        plot.scroll_into_view_if_needed()
        plot.locator(".trace").first.wait_for(state="attached")


def test_the_first_screen_holds_the_verdict_and_the_fix(samples, show):
    page = show(samples.report(samples.flawed()), viewport={"width": 1280, "height": 720})
    for text in (
        "Failed",
        "Each step pays 1",
        "an ending that pays 10",
        "closer[0]",
        "Charge for moving away",
    ):
        box = page.get_by_text(text).first.bounding_box()
        assert box["y"] + box["height"] < 720
    assert page.locator(".map div").count() == 8
    assert page.locator(".strip img").evaluate_all("all => all.filter(each => each.naturalWidth).length") == 6
    with page.expect_download() as download:
        page.get_by_text("Download steps.csv").click()
    assert (
        download.value.path().read_bytes().decode()
        == render_csv_files(samples.report(samples.flawed()))["steps.csv"]
    )


def test_sliders_flip_the_ranking_where_python_says(samples, show):
    result = samples.flawed(weights={"closer": 2, "lava": 3})
    cure = result.findings[0].cure.factor
    page = show(samples.report(result))
    assert f"loses below \N{MULTIPLICATION SIGN} {cure:.3g}" in page.locator(".slider").first.inner_text()
    field = page.get_by_label("Factor on closer")
    for factor, best in ((cure * 1.0001, "pace"), (cure * 0.9999, "finish")):
        field.fill(str(factor))
        assert ranking(page)[0] == best

    page.get_by_text("Reset").click()
    page.locator(".options").wait_for(state="hidden")
    page.get_by_label("Weight of closer").focus()
    while float(field.input_value()) > cure:
        assert ranking(page)[0] == "pace"
        page.keyboard.press("ArrowLeft")
    assert ranking(page)[0] == "finish"
    options = f"--weight closer={2 * float(field.input_value()):g} --weight lava=3"
    assert page.locator(".options code").inner_text() == options

    field.fill("1")
    page.get_by_label("Gamma", exact=True).press("Home")
    values = {
        each.name: each.values(["closer", "goal", "time"], 0.5).mean(0).sum()
        for each in result.attachments.behaviours
    }
    assert ranking(page) == sorted(values, key=values.get, reverse=True) == ["finish", "pace", "idle"]
    assert float(page.locator(".value").first.inner_text()) == pytest.approx(values["finish"], rel=0.005)
    assert page.locator(".options code").inner_text().endswith("--gamma 0.5")


def test_a_real_runs_exploit_stops_winning_at_its_cure(show, tmp_path):
    example = Path(__file__).parents[2] / "checks" / "reward-loop" / "flawed.py"
    report = rewardlint.lint(f"{example}:Env", effort="quick", jobs=1, out=tmp_path).data
    # Real witnesses are known as ours, so they can be written again.
    write_folder(report, tmp_path)
    finding = report.results[0].findings[0]
    page = show(report)
    for nudge, exploit_wins in ((1.001, True), (0.999, False)):
        page.get_by_label(f"Factor on {finding.cure.term}").fill(str(finding.cure.factor * nudge))
        order = ranking(page)
        assert (order.index(finding.exploit) < order.index(finding.wanted)) == exploit_wins


def test_names_stay_text_on_a_phone_in_the_dark(samples, show):
    name = samples.awkward_name
    shown = name.replace("\x1b", r"\x1b")
    report = samples.report(samples.flawed(name, pace=name, target=name), samples.broken())
    page = show(report, viewport={"width": 375, "height": 700}, color_scheme="dark")
    draw_charts(page)
    assert page.locator("h1").first.inner_text() == ranking(page)[0] == shown
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.locator(".evidence .plot").hover()
    assert page.locator(".hoverlayer .legendtext").first.text_content().startswith(shown)
    page.get_by_label(f"Factor on {shown}").fill("0.5")
    assert shlex.split(page.locator(".options code").inner_text()) == ["--weight", f"{shown}=0.5"]


def test_a_review_marks_the_onset_and_keeps_each_terms_colour(samples, show):
    page = show(samples.report(samples.review(terms=9)))
    draw_charts(page)
    assert page.locator(".annotation-text").all_text_contents() == ["hacking begins"] * 3
    assert page.locator(".correlations .figure").all_inner_texts() == ["Correlation", "-0.50"]
    swatches = page.locator(".term", has_text="spin").locator("i")
    colours = swatches.evaluate_all("all => all.map(each => getComputedStyle(each).backgroundColor)")
    lines = page.locator(".plot").last.locator(".js-line")
    line = lines.evaluate_all("all => all.find(each => each.__data__[0].trace.name === 'spin').style.stroke")
    assert len(colours) >= 3
    assert set(colours) == {line}


def test_a_notebook_gets_a_light_page_with_no_sliders_for_a_clipped_reward(samples, show):
    report = samples.report(samples.flawed(linear=False))
    assert len(render_notebook(report)) < 150_000
    frame = show(report, render_notebook).frame_locator("iframe")
    frame.locator(".ranking .piece").first.wait_for()
    assert frame.locator("input").count() == 0
