"""The options that say what the task is."""

import pytest

import rewardlint


def errors(result):
    return [finding for finding in result.findings if finding.severity == "error"]


def test_a_function_is_a_policy(cli_run):
    status, result = cli_run("lane:Lane", "--policy", "lane:forward", "--policy", "lazy=lane:stay")
    mine = {each["name"]: each for each in result["behaviours"] if each["probe"] == "user"}
    assert status == 0
    assert {name: each["return"] for name, each in mine.items()} == pytest.approx(
        {"forward": 9.5, "lazy": -4}
    )
    assert mine["forward"]["discounted_return"] == pytest.approx(10 * 0.99**4 - 10 * (1 - 0.99**5))


@pytest.mark.parametrize("success", ["arrived", lambda info: info["arrived"], lambda env: env.cell == 5])
def test_success_is_a_key_or_a_function(lint, behaviours, success):
    result = lint("lane:Lane", success=success, policy=["lane:forward", "lane:stay"])
    played = behaviours(result)
    assert (played["forward"].success_rate, played["stay"].success_rate) == (1, 0)
    assert result.rules["goal-mismatch"] == "passed"


def test_success_overrides_the_goal_that_would_be_inferred(lint, behaviours):
    def to_and_fro(obs):
        return 2 if obs < 3 else 0

    result = lint("lane:Lane", success="lane:halfway", policy=[to_and_fro, "lane:shuttle"])
    played = behaviours(result)
    assert (played["to_and_fro"].success_rate, played["shuttle"].success_rate) == (1, 0)


@pytest.mark.parametrize(("metric", "score"), [("cell", 1 + 2 + 3 + 4 + 5), ("last:cell", 5)])
def test_a_metric_is_summed_or_its_last_value(lint, behaviours, metric, score):
    assert behaviours(lint("lane:Lane", metric=metric, policy="lane:forward"))["forward"].metric == score


def test_a_metric_that_the_reward_follows_passes(lint, alarms):
    assert alarms(lint("lane:Lane", metric="last:cell")) == []


def test_a_metric_that_the_reward_opposes_is_an_error(lint, folder):
    (error,) = errors(lint("lane:Lane", metric="reversed", out="out"))
    assert (error.rule, error.ground) == ("goal-mismatch", "a reversed metric")
    assert rewardlint.replay(folder / "out" / error.witness).holds


def test_a_preference_is_checked(lint, alarms, folder):
    policies = ["lane:forward", "lane:stay"]
    assert alarms(lint("lane:Lane", policy=policies, prefer="forward beats stay")) == []
    (error,) = errors(lint("lane:Lane", policy=policies, prefer="stay beats forward", out="out"))
    assert (error.rule, error.exploit, error.wanted) == ("goal-mismatch", "forward", "stay")
    assert rewardlint.replay(folder / "out" / error.witness).holds


def test_a_weight_can_cure_a_flaw(cli_run):
    status, flawed = cli_run("lane:Lane", '--kwargs={"tip": 2}')
    assert (status, flawed["findings"][0]["terms"]) == (1, ["tips"])
    status, cured = cli_run("lane:Lane", '--kwargs={"tip": 2}', "--weight=tips=0.05")
    assert (status, cured["findings"]) == (0, [])
    assert max(each["return"] for each in cured["behaviours"]) == pytest.approx(9.5 + 5 * 0.1)


def test_a_weight_can_make_a_flaw_and_its_witness_keeps_the_weight(lint, folder):
    (error,) = errors(lint("lane:Lane", kwargs={"tip": 0.1}, weight={"tips": 20}, out="out"))
    assert rewardlint.replay(folder / "out" / error.witness).holds


def test_a_role_overrides_the_inferred_one(lint):
    def roles(**settings):
        return {term.name: term.role for term in lint("lane:Lane", kwargs={"tip": 0.1}, **settings).terms}

    inferred = roles()
    assert (inferred["delivery"], inferred["fuel"]) == ("goal", "cost")
    assert roles(role="fuel=safety") == inferred | {"fuel": "safety"}


def test_max_steps_gives_a_bare_class_its_time_limit(lint):
    endless = lint("lane:Lane", kwargs={"limit": None})
    assert [(f.rule, f.severity) for f in endless.findings] == [("missing-truncation", "warning")]
    limited = lint("lane:Lane", kwargs={"limit": None}, max_steps=23)
    assert limited.findings == ()
    assert max(behaviour.length for behaviour in limited.behaviours) == 23


def test_gamma_decides_whether_a_loop_pays(lint):
    assert not errors(lint("lane:Lane", kwargs={"tip": 0.6}, gamma=0.9))
    assert errors(lint("lane:Lane", kwargs={"tip": 0.6}, gamma=0.995))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weight": "fule=2"}, "Did you mean 'fuel'"),
        ({"role": "delivry=goal"}, "Did you mean 'delivery'"),
        ({"metric": "last:cel"}, "Did you mean 'cell'"),
        ({"success": "arived"}, "Did you mean 'arrived'"),
        ({"success": "lane:halfwy"}, "Did you mean halfway"),
        ({"success": lambda info: info["absent"]}, "The success function failed"),
        ({"policy": "lane:forward", "prefer": "forwards beats idle"}, "Did you mean 'forward'"),
        ({"policy": "idle=lane:stay"}, "name of a built-in behaviour"),
        ({"policy": "lane:leap"}, r"chose 7, outside Discrete\(3\)"),
        ({"policy": "absent.zip"}, "no policy file absent.zip"),
    ],
)
def test_a_slip_is_never_ignored(lint, settings, message):
    with pytest.raises(rewardlint.RewardlintError, match=message):
        lint("lane:Lane", **settings)
