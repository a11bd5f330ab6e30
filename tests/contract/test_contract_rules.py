"""The contract rules on evidence written by hand. Each verdict must hold at any scale of the reward."""

from dataclasses import replace

import numpy as np
import pytest

from rewardlint.evidence.base import Related
from rewardlint.evidence.episodes import Behaviour, Episode, Fault
from rewardlint.evidence.measurements import ActionFacts, Endurance, Measurements
from rewardlint.evidence.terms import UNEXPLAINED, Term
from rewardlint.verdict.case import Case
from rewardlint.verdict.catalog import rules

STEPS, EPISODES = 30, 12


@pytest.fixture(params=[1, 1e-6, 1e6])
def judged(request):
    """`pay` maps a generator to each term's values in one episode, and to `info`'s under "info"."""

    def judge(rule, pay, facts=None, change=lambda episode: episode, competent=False, **measured):
        def episode(seed):
            rng = np.random.default_rng(seed)
            paid = dict(pay(rng))
            info = paid.pop("info", {})
            terms = {name: request.param * (np.zeros(STEPS) + values) for name, values in paid.items()}
            actions, seen = rng.uniform(-1, 1, (STEPS, 1)), rng.normal(size=(STEPS + 1, 2))
            return change(Episode(seed, actions, sum(terms.values()), terms, "truncated", seen, info=info))

        episodes = tuple(map(episode, range(EPISODES)))
        terms = tuple(
            Term(name=name, **{"source": "code", "role": "task"} | (facts or {}).get(name, {}))
            for name in episodes[0].terms
            if name != UNEXPLAINED
        )
        behaviours = [Behaviour("random", "baseline", "random", episodes)]
        if competent:
            doubled = (
                replace(e, rewards=2 * e.rewards, terms={name: 2 * paid for name, paid in e.terms.items()})
                for e in episodes
            )
            behaviours.append(Behaviour("best", "search", "reward", tuple(doubled)))
            measured["gaining"] = {"reward": 0.0}
        space = ActionFacts(True, -np.ones(1), np.ones(1))
        return rules()[rule].check(
            Case(Measurements(0.99, space, terms, tuple(behaviours), exploration=episodes, **measured))
        )

    return judge


def loud(outcome):
    return [(finding.severity, *finding.terms) for finding in outcome.findings if finding.severity != "note"]


def noise(rng):
    return rng.uniform(0.5, 1.5, STEPS)


def shortened(episode, steps, **changes):
    terms = {name: paid[:steps] for name, paid in episode.terms.items()}
    parts = {"actions": episode.actions[:steps], "observations": episode.observations[: steps + 1]}
    return replace(episode, rewards=episode.rewards[:steps], terms=terms, **parts | changes)


def with_peaks(*peaks):
    """Episodes in turn get one step of each size."""
    waiting = list(peaks)

    def pay(rng):
        paid = noise(rng)
        paid[10] = waiting.pop() if waiting else paid[10]
        return {"a": paid, "b": -0.1}

    return pay


@pytest.mark.parametrize(
    ("peaks", "expression", "fires"),
    [
        ((1e5,), "gain / risk", True),
        ((1e5, 2e4, 3e3, 900, 500), None, True),
        ((1e5, 1e5, 1e5), "score / self.unit", False),
        ((1e5, 1e5, 1e5), "0.1 / (distance + 1e-6)", True),
        ((1e5, 9e4, 8e4, 7e4, 6e4), None, False),
        ((1e5,), "score / 10", False),
        ((1e3,), "gain / risk", False),
    ],
)
def test_a_spike_is_no_prize(judged, peaks, expression, fires):
    outcome = judged("reward-spike", with_peaks(*peaks), {"a": {"expression": expression}})
    assert loud(outcome) == [("warning", "a")] * fires


def test_a_rare_prize_that_divides_by_the_time_is_no_spike(judged):
    def pay(rng):
        return {"a": np.r_[np.zeros(STEPS - 1), (rng.random() < 0.3) * 1e6 / rng.integers(9, 99)], "b": -0.1}

    assert loud(judged("reward-spike", pay, {"a": {"expression": "1e6 / self.t"}})) == []


@pytest.mark.parametrize("leftover", ["clip", UNEXPLAINED])
@pytest.mark.parametrize(
    ("price", "limit", "fires"),
    [(3, lambda r: np.maximum(r, 0), True), (0.7, lambda r: np.maximum(r, 0), False), (3, np.tanh, False)],
)
def test_a_floor_must_flatten_most_steps(judged, price, limit, fires, leftover):
    def pay(rng):
        a, b = noise(rng), -price * noise(rng)
        return {"a": a, "b": b, leftover: limit(a + b) - a - b}

    outcome = judged("clipped-reward", pay, {"clip": {"is_adjustment": True}})
    assert loud(outcome) == [("warning", "b")] * fires


@pytest.mark.parametrize(("reach", "fires"), [(1.3, True), (0.2, False)])
def test_a_reward_that_is_one_clipped_formula(judged, reach, fires):
    facts = {"a": {"expression": "np.clip(-error, -1, 0)"}}
    outcome = judged("clipped-reward", lambda rng: {"a": np.clip(-reach * noise(rng), -1, 0)}, facts)
    assert loud(outcome) == [("warning", "a")] * fires


def test_a_last_step_that_repeats_the_one_before(judged):
    def pay(rng):
        paid = noise(rng)
        return {"a": np.r_[paid[:-1], paid[-2]]}

    (finding,) = judged("stale-reward", pay).findings
    assert finding.severity == "warning" and "counted twice" in finding.message
    assert loud(judged("stale-reward", lambda rng: {"a": noise(rng)[::2].repeat(2)})) == []


@pytest.mark.parametrize(("label", "fires"), [("self.prevX", True), ("self.start_x", False)])
def test_a_previous_value_that_is_never_updated(judged, label, fires):
    facts = {"a": {"frozen": (Related(file="env.py", line=3, label=label),)}}
    assert loud(judged("stale-reward", lambda rng: {"a": noise(rng)}, facts)) == [("warning", "a")] * fires


LATE = np.arange(STEPS) >= 20


@pytest.mark.parametrize(
    ("paid", "logged", "said"),
    [
        (lambda x: x, None, "`b` is paid but not logged."),
        (lambda x: x * ~LATE, lambda x: x, "is logged but not paid on 33% of steps"),
        (lambda x: x, lambda x: x * ~LATE, "is paid but logged as zero on 33% of steps"),
        (lambda x: x, np.square, "is logged with another value than is paid"),
        (lambda x: x, lambda x: -20 * x, None),
        (lambda x: x, np.cumsum, None),
    ],
)
def test_a_mismatch_says_which_way_it_goes(judged, paid, logged, said):
    def pay(rng):
        a, b, c = noise(rng), noise(rng), noise(rng)
        info = {"reward_a": a, "reward_c": c} | ({"reward_b": logged(b)} if logged else {})
        return {"a": a, "b": paid(b), "c": c, "info": info}

    outcome = judged("term-mismatch", pay)
    assert loud(outcome) == [("warning", "b")] * bool(said)
    assert not said or said in outcome.findings[0].message


@pytest.mark.parametrize("name", ["collision", "b"])
@pytest.mark.parametrize(
    ("expression", "fires"),
    [
        ("-0.1 * force", False),
        ("-(demand - min(demand, stock))", False),
        ("-(u - last) ** 2", True),
        ("-(t // 99)", True),
    ],
)
def test_a_charge_that_stays_zero_is_judged_by_its_formula(judged, name, expression, fires):
    facts = {name: {"expression": expression, "written_to_vary": True, "role": "cost"}}

    def pay(rng):
        return {"a": noise(rng), name: 0.0}

    assert loud(judged("dead-term", pay, facts, competent=True)) == [("warning", name)] * fires
    assert judged("dead-term", pay, facts).verdict == "inconclusive"


@pytest.mark.parametrize(("old_api", "severity"), [(False, "error"), (True, "warning")])
def test_a_time_limit_that_terminates(judged, old_api, severity):
    outcome = judged(
        "missing-truncation",
        lambda rng: {"a": noise(rng)},
        change=lambda episode: replace(episode, ending="terminated"),
        lacks_truncation_flag=old_api,
    )
    assert loud(outcome) == [(severity,)]
    assert ("TimeLimit.truncated" in outcome.findings[0].advice) == old_api


@pytest.mark.parametrize(("also_at_the_limit", "severity"), [(False, "error"), (True, "warning")])
def test_an_early_truncation_is_an_error_only_if_it_pays_like_an_end(judged, also_at_the_limit, severity):
    def change(episode):
        early = episode.seed % 2
        episode = shortened(episode, 12 if early else STEPS, seed=episode.seed // 2)
        last = np.zeros(len(episode))
        last[-1] = -50 * episode.rewards[0] * (early or also_at_the_limit)
        return replace(episode, rewards=episode.rewards + last, terms={**episode.terms, "b": last})

    assert loud(judged("missing-truncation", lambda rng: {"a": noise(rng)}, change=change)) == [(severity,)]


@pytest.mark.parametrize("rule", ["invalid-reward", "missing-truncation"])
def test_an_episode_that_was_never_seen_to_end_is_no_pass(judged, rule):
    outcome = judged(
        rule,
        lambda rng: {"a": noise(rng)},
        change=lambda episode: replace(episode, ending="cut"),
        endurance=Endurance(out_of_time=True),
    )
    assert outcome.verdict == "inconclusive" and "--timeout" in outcome.reason


def test_each_kind_of_fault_is_reported_by_its_quickest_way(judged):
    def faulty(steps, kind):
        fault = Fault(kind, "it broke", terms=("a",))
        return Episode(
            0, np.zeros((steps, 1)), np.zeros(steps - 1), {}, "fault", np.zeros((steps, 2)), fault=fault
        )

    faults = (faulty(90, "crash"), faulty(7, "not-finite"), faulty(4, "not-finite"))
    outcome = judged("invalid-reward", lambda rng: {"a": 1.0}, faults=faults)
    assert [finding.message.split(" from ")[0] for finding in outcome.findings] == ["On step 4", "On step 90"]
