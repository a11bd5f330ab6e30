import re
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rewardlint
from rewardlint.cli import options
from rewardlint.config.command_line import command_line
from rewardlint.config.project import load_project
from rewardlint.config.settings import Settings, field_name
from rewardlint.evidence.errors import RewardlintError

DOCS = Path(__file__).parents[2] / "docs"


def entries(text, targets=(), **given):
    Path("pyproject.toml").write_text(text)
    return load_project().entries(list(targets), Settings.parse(given))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"gama": 0.9}, "Did you mean 'gamma'"),
        ({"max_step": 9}, "Did you mean 'max-steps'"),
        ({"max_steps": 9, "max-steps": 8}, "given twice"),
        ({"gamma": 0}, "gamma: .*greater than 0"),
        ({"gamma": "nan"}, "gamma"),
        ({"gamma": True}, "Give a number"),
        ({"effort": "fast"}, "'quick', 'default' or 'thorough'"),
        ({"kwargs": "{size: 5}"}, "Write JSON"),
        ({"kwargs": "[5]"}, "kwargs: .*dictionary"),
        ({"weight": ["closer"]}, "NAME=VALUE"),
        ({"weight": ["closer=inf"]}, "finite"),
        ({"role": ["closer=bonus"]}, "'shaping'"),
        ({"ignore": [{"rule": "do-nothing"}]}, "Say why"),
        ({"ignore": [{"rule": "do-nothing", "reson": "x"}]}, "Did you mean 'reason'"),
        ({"ignore": [{"reason": "all of it"}]}, "rule or the term"),
        ({"prefer": "walk"}, "walk beats stand"),
        ({"policy": ["a/best.zip", "b/best.zip"]}, "Two policies"),
        ({"threshold": ["goal-los=0.5"]}, "Did you mean 'goal-loss'"),
        ({"limit": ["crash=150%"]}, "less than or equal to 1"),
    ],
)
def test_a_bad_value_says_what_to_write(values, message):
    with pytest.raises(RewardlintError, match=message):
        Settings.parse(values)


def test_the_short_forms():
    settings = Settings.parse(
        {
            "policy": ["scripted:stand", "walk=runs/a.zip", "runs/lr=0.1/best.zip", len],
            "prefer": ["walk beats stand", "best>walk"],
            "ignore": ["do-nothing, dead-term:bonus"],
            "limit": ["crash=1%", "heat=0.2"],
        }
    )
    assert settings.policies == {
        "stand": "scripted:stand",
        "walk": "runs/a.zip",
        "best": "runs/lr=0.1/best.zip",
        "len": len,
    }
    assert settings.prefer == (("walk", "stand"), ("best", "walk"))
    assert [(each.rule, each.term) for each in settings.ignore] == [
        ("do-nothing", None),
        ("dead-term", "bonus"),
    ]
    assert settings.limits == {"crash": 0.01, "heat": 0.2}


LAYERED = """
[tool.rewardlint]
gamma = 0.9
seed = 1
kwargs = { size = 3, walls = true }
ignore = ["dead-term"]
thresholds = { goal-loss = 0.5 }
[tool.rewardlint.targets."envs.maze:Maze"]
gamma = 0.8
seed = 2
kwargs = { size = 4 }
[tool.rewardlint.targets."CartPole-v1"]
"""


def test_options_win_over_the_target_and_the_target_over_the_project(folder):
    maze, pole = entries(LAYERED, seed="3", ignore="do-nothing", threshold="ruin-rate=0.1")
    assert (maze.settings.gamma, pole.settings.gamma, maze.settings.seed) == (0.8, 0.9, 3)
    assert maze.settings.kwargs == {"size": 4, "walls": True}
    assert [each.rule for each in maze.settings.ignore] == ["dead-term", "do-nothing"]
    assert (maze.settings.thresholds.goal_loss, maze.settings.thresholds.ruin_rate) == (0.5, 0.1)


@pytest.mark.parametrize("spelling", ["envs.maze:Maze", "envs/maze.py:Maze", "./envs/maze.py:Maze"])
def test_a_named_target_finds_its_table(folder, spelling):
    (entry,) = entries(LAYERED, [spelling])
    assert (entry.target, entry.name, entry.settings.gamma) == (spelling, "envs.maze:Maze", 0.8)


def test_paths_start_from_the_files_folder(folder, monkeypatch):
    Path("pyproject.toml").write_text(
        '[tool.rewardlint]\ntargets = ["maze.py:Maze"]\nout = "lint"\npolicy = ["best.zip", "scripted:stand"]'
    )
    (folder / "deeper").mkdir()
    monkeypatch.chdir("deeper")
    (entry,) = load_project().entries([], Settings())
    assert (entry.target, entry.name, entry.settings.out) == (
        "../maze.py:Maze",
        "maze.py:Maze",
        Path("../lint"),
    )
    assert entry.settings.policies == {"best": "../best.zip", "stand": "scripted:stand"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Nothing to lint"),
        ("[tool.rewardlint", "not valid TOML"),
        ("[tool]\nrewardlint = 3", "expected a table"),
        ("[tool.rewardlint]\ntarget = 'a:B'", "Did you mean 'targets'"),
        ("[tool.rewardlint]\ntargets = [3]", "write targets ="),
        ("[tool.rewardlint]\ntargets = ['a:B', 'a:B']", "twice"),
        ("[tool.rewardlint.targets.'a:B']\ngama = 1", "pyproject.toml, target a:B: .*'gamma'"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(folder, text, message):
    with pytest.raises(RewardlintError, match=message):
        entries(text)


def test_a_file_saved_on_windows_reads_the_same(folder):
    expected = entries(LAYERED)
    Path("pyproject.toml").write_bytes(LAYERED.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_project().entries([], Settings()) == expected


def test_a_goal_function_is_not_taken_for_a_column(folder):
    Path("pyproject.toml").write_text("[tool.rewardlint]\nsuccess = 'a:won'\nreview = { total = 'r' }")
    settings = load_project().review_settings(Settings())
    assert (settings.success, settings.total) == (None, "r")


names = st.from_regex(r"[a-z][a-z_' ]{0,6}[a-z]", fullmatch=True)


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "gamma": st.floats(0.01, 1),
            "kwargs": st.dictionaries(st.text(), st.integers() | st.text() | st.none()),
            "weights": st.dictionaries(names, st.floats(-1e6, 1e6)),
            "policies": st.just({"walk": "runs/a b.zip"}),
            "prefer": st.just(["walk > stand"]),
            "thresholds": st.just({"goal_loss": 0.5}),
        },
    )
)
def test_the_printed_command_gives_the_same_settings(values):
    settings = Settings.parse(values)
    words = shlex.split(command_line("run", ["a:B"], settings))[3:]
    repeating = {option.name for option in options.ENVIRONMENT + options.SEARCH if option.repeats}
    typed = {}
    for flag, text in zip(words[::2], words[1::2], strict=True):
        typed[flag[2:]] = [*typed.get(flag[2:], []), text] if flag[2:] in repeating else text
    assert Settings.parse(typed).model_dump() == settings.model_dump()


def test_every_setting_is_an_option_and_is_documented():
    groups = [group for group in vars(options).values() if isinstance(group, tuple)]
    assert {field_name(option.name) for group in groups for option in group} == {
        "config",
        *Settings.model_fields,
    }
    documented = re.findall(r"`([a-z-]+)`", (DOCS / "settings.md").read_text())
    assert set(Settings.model_fields) <= set(map(field_name, documented))


@pytest.mark.parametrize("page", ["settings.md", "ci.md"])
def test_the_documented_tables_load(folder, page):
    examples = re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert examples and all(entries(example, ["maze:Maze"]) for example in examples)


def test_an_unknown_rule_is_refused_before_any_work():
    with pytest.raises(RewardlintError, match="Did you mean 'do-nothing'"):
        rewardlint.lint("nowhere:Env", select="do-nothin", config=False)
