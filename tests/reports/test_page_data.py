import numpy as np
import pytest

from rewardlint.reports.html import render_html
from rewardlint.reports.page.charts import Chart, Series
from rewardlint.reports.page.palette import term_colours
from rewardlint.reports.page.rescoring import scores
from rewardlint.reports.ranking import ranked_terms


def test_every_gamma_is_scored_as_verdicts_would_score_it(samples):
    result = samples.noisy(terms=3, behaviours=4, episodes=8, steps=40)
    data = scores(result, term_colours(ranked_terms(result)))
    names = [term["name"] for term in data["terms"]]
    recorded = {behaviour.name: behaviour for behaviour in result.attachments.behaviours}
    assert len(data["gammas"]) > 10
    for behaviour in data["behaviours"]:
        for gamma, values in zip(data["gammas"], behaviour["values"], strict=True):
            assert values == pytest.approx(
                recorded[behaviour["name"]].values(names, gamma).mean(axis=0), rel=1e-4
            )


def test_thinning_keeps_spikes_and_gaps():
    values = np.zeros(10_000)
    values[[1234, 8765]] = -7, 9
    values[5000:6000] = np.nan
    data = Chart("", "step", np.arange(10_000), [Series("a", "", values, merge="peak")]).as_data(10)
    np.testing.assert_array_equal(data["series"][0]["y"], [0, -7, 0, 0, 0, np.nan, 0, 0, 9, 0])


@pytest.mark.parametrize("kind", ["run", "suite", "review"])
def test_the_page_stays_under_2_mb_with_forty_terms(samples, kind):
    results = {
        "run": lambda: [samples.noisy()],
        "suite": lambda: [samples.noisy(steps=100)] * 6,
        "review": lambda: [samples.review(terms=40, bins=400, runs=5)],
    }[kind]()
    assert len(render_html(samples.report(*results)).encode()) < 2e6
