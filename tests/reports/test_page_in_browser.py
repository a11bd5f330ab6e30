"""The `show` fixture also fails a test on any console error or network request."""

import shlex
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import rewardlint
from rewardlint.evidence.numbers import number, rounded_down
from rewardlint.evidence.report import Undecided
from rewardlint.reports.csv_files import render_csv_files
from rewardlint.reports.folder import write_folder
from rewardlint.reports.html import render_notebook

EXAMPLE = Path(__file__).parents[2] / "checks" / "reward-loop" / "flawed.py"


def ranking(page):
    return page.locator(".ranking .name").all_inner_texts()


def enter(field, text):
    """In Firefox, `fill` adds to a number instead of replacing it."""
    field.press("ControlOrMeta+a")
    field.press_sequentially(text)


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


def test_a_download_is_the_csv_file(samples, show, browser):
    report = samples.report(samples.flawed())
    page = show(report)
    button = page.get_by_text("Download steps.csv")
    if browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            button.click()
        saved = download.value.path().read_bytes().decode()
    else:  # Playwright is not told of Firefox's downloads, so the file is taken on its way there.
        page.evaluate("""() => {
            window.saved = new Promise((keep) => (URL.createObjectURL = keep));
            HTMLAnchorElement.prototype.click = () => {};
        }""")
        button.click()
        saved = page.evaluate("saved.then((file) => file.text())")
    assert saved == render_csv_files(report)["steps.csv"]


def test_sliders_flip_the_ranking_where_python_says(samples, show):
    result = samples.flawed(weights={"closer": 2, "lava": 3})
    cure = result.findings[0].cure.factor
    page = show(samples.report(result))
    assert (
        f"loses below \N{MULTIPLICATION SIGN} {rounded_down(cure)}"
        in page.locator(".slider").first.inner_text()
    )
    field = page.get_by_label("Factor on closer")
    for factor, best in ((cure * 1.0001, "pace"), (cure * 0.9999, "finish")):
        enter(field, f"{factor:.6f}")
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

    enter(field, "1")
    page.get_by_label("Gamma", exact=True).press("Home")
    values = {
        each.name: each.values(["closer", "goal", "time"], 0.5).mean(0).sum()
        for each in result.attachments.behaviours
    }
    assert ranking(page) == sorted(values, key=values.get, reverse=True) == ["finish", "pace", "idle"]
    assert float(page.locator(".value").first.inner_text()) == pytest.approx(values["finish"], rel=0.005)
    assert page.locator(".options code").inner_text().endswith("--gamma 0.5")


def test_a_real_runs_exploit_stops_winning_at_its_cure(show, real_run, tmp_path):
    report = real_run()
    # Real witnesses are known as ours, so they can be written again.
    for _ in range(2):
        write_folder(report, tmp_path)
    finding = report.results[0].findings[0]
    page = show(report)
    # A cure is rounded to its safe side.
    for nudge, exploit_wins in ((1.02, True), (1, False)):
        enter(page.get_by_label(f"Factor on {finding.cure.term}"), f"{finding.cure.factor * nudge:.6g}")
        order = ranking(page)
        assert (order.index(finding.exploit) < order.index(finding.wanted)) == exploit_wins


def test_names_stay_text_on_a_phone_in_the_dark(samples, show):
    name = samples.awkward_name
    shown = name.replace("\x1b", r"\x1b")
    report = samples.report(samples.flawed(name, pace=name, target=name), samples.broken())
    page = show(report, viewport={"width": 375, "height": 700})
    page.get_by_text("Light / dark").click()
    draw_charts(page)
    assert page.locator("h1").first.inner_text() == ranking(page)[0] == shown
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator(".evidence .legend span").first.inner_text() == shown
    enter(page.get_by_label(f"Factor on {shown}"), "0.5")
    assert shlex.split(page.locator(".options code").inner_text()) == ["--weight", f"{shown}=0.5"]


def test_a_review_marks_the_onset_and_keeps_each_terms_colour(samples, show):
    page = show(samples.report(samples.review(terms=9)))
    draw_charts(page)
    assert page.locator(".marked").all_text_contents() == ["hacking begins"] * 3
    assert page.locator(".correlations .figure").all_inner_texts() == ["Correlation", "-0.50"]
    swatches = page.locator(".term", has_text="spin").locator("i")
    colours = swatches.evaluate_all("all => all.map(each => getComputedStyle(each).backgroundColor)")
    page.locator(".chart").last.get_by_role("button", name="spin").focus()
    line = page.locator(".picked path").evaluate("path => getComputedStyle(path).stroke")
    assert len(colours) >= 3
    assert set(colours) == {line}


def test_a_notebook_gets_a_light_page_with_no_sliders_for_a_clipped_reward(samples, show):
    report = samples.report(samples.flawed(linear=False))
    assert len(render_notebook(report)) < 150_000
    frame = show(report, render_notebook).frame_locator("iframe")
    frame.locator(".ranking .piece").first.wait_for()
    frame.locator(".trace").first.wait_for(state="attached")
    assert frame.locator("input").count() == 0


def test_the_chart_reaches_each_value_and_shows_the_tail_as_such(samples, show):
    result = samples.flawed()
    chart = show(samples.report(result)).locator(".evidence .chart").first
    chart.locator(".tail-band").wait_for()
    values = [number(each.value) for each in reversed(result.behaviours[1:])]
    assert chart.locator(".tail text").all_text_contents() == values
    exploit, wanted = chart.locator(".tail path").evaluate_all(
        "all => all.map(each => each.getBBox().height)"
    )
    assert exploit > 20
    assert wanted < 0.5


def test_a_weight_from_the_settings_is_undone_in_the_options(samples, show):
    page = show(samples.report(samples.flawed(weights={"closer": 2})))
    enter(page.get_by_label("Factor on closer"), "0.5")
    assert page.locator(".options code").inner_text() == "--weight closer=1"


@pytest.mark.parametrize("has_finding", [True, False])
def test_a_slider_warns_when_another_unwanted_behaviour_gets_on_top(samples, show, has_finding):
    result = samples.flawed() if has_finding else samples.sound(behaviours=samples.flawed().behaviours[:2])
    page = show(samples.report(result))
    standing = page.locator(".standing")
    enter(page.get_by_label("Factor on closer"), "0")
    assert standing.get_attribute("class") == "standing wanted"
    enter(page.get_by_label("Factor on closer"), "-5")
    assert standing.get_attribute("class") == "standing warning"
    assert "“idle” is on top, and it never reaches the goal" in standing.inner_text()


@pytest.fixture(scope="module")
def real_run():
    @cache
    def lint(**weight):
        return rewardlint.lint(f"{EXAMPLE}:Env", effort="quick", jobs=1, weight=weight).data

    return lint


def test_a_slider_brings_back_a_term_whose_weight_was_zero(show, real_run):
    report = real_run(battery=0)
    page = show(report)
    field = page.get_by_label("Factor on battery")
    assert (field.input_value(), page.locator(".options").is_hidden()) == ("0", True)
    enter(field, "1")
    assert page.locator(".options code").inner_text() == "--weight battery=1"
    values = dict(zip(ranking(page), page.locator(".value").all_inner_texts(), strict=True))
    (random,) = (each for each in real_run().results[0].behaviours if each.aim == "random")
    assert values[random.name] == number(random.value)


def test_a_loop_is_drawn_and_filmed_step_by_step(show, real_run):
    page = show(real_run())
    assert "alternates between" in page.locator(".conduct").inner_text()
    assert page.locator(".finding .scene .chart").count() >= 1
    strip = page.locator(".strip").first
    steps = [int(text.removeprefix("step ")) for text in strip.locator("small").all_inner_texts()]
    pictures = strip.locator("img").evaluate_all("all => all.map(each => each.src)")
    assert np.diff(steps[1:]).tolist() == [1] * 4
    assert pictures[-1] == pictures[-3] != pictures[-2]


def test_every_value_of_fifteen_long_names_can_be_read_on_a_phone(samples, show):
    page = show(samples.report(samples.noisy(15, 3, steps=30)), viewport={"width": 400, "height": 800})
    page.get_by_text("Each term's part of the value").click()
    draw_charts(page)
    page.locator(".plot").click()
    assert all(page.locator(".legend button b").all_inner_texts())
    assert page.locator(".legend button b").count() == page.locator(".by-term tbody tr").count() == 15
    unreadable = page.locator(".legend button b, .stacking td.figure").evaluate_all(
        """all => all.map(each => each.getBoundingClientRect())
                     .filter(box => !box.width || box.left < 0 || box.right > 400).length"""
    )
    assert unreadable == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_an_undecided_page_draws_the_search(samples, show):
    undecided = Undecided(reason="No goal.", advice="Help.", progress=((1000, -3), (5000, 2), (90_000, 2.1)))
    page = show(samples.report(samples.sound(undecided=undecided)))
    page.locator("section.undecided .trace").wait_for(state="attached")
    assert page.locator("section.undecided .trace circle").count() == 3
    assert (
        "from -3 to 2.1, with little gain after step 5,000" in page.locator("section.undecided").inner_text()
    )


def test_the_page_writes_figures_as_python_does(samples, show):
    rng = np.random.default_rng(0)
    values = [
        0,
        999.4,
        999.6,
        1e-4,
        99_999.7,
        *(rng.normal(size=400) * 10.0 ** rng.integers(-9, 12, 400)).tolist(),
    ]
    page = show(samples.report(samples.broken()))
    assert page.evaluate("values => values.map(each => number(each))", values) == list(map(number, values))
