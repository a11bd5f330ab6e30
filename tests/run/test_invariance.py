"""Names, the reward's unit and wrappers that change nothing decide nothing."""

import ast
import io
import itertools
import keyword
import random
import string
import tokenize
from pathlib import Path

import pytest

CHECKS = Path(__file__).parents[2] / "checks"
HANGUL = "가나다라마바사아자차카타파하"
# Gymnasium looks for these.
INTERFACE = {"action_space", "observation_space", "metadata", "render_mode", "seed", "options", "self"}
WRAPPED = """

class Passing(gym.Wrapper):
    def step(self, action):
        return self.env.step(action)


def wrapped():
    return Passing(gym.wrappers.RecordEpisodeStatistics(gym.wrappers.TimeLimit(Env(), 1000)))
"""


def renamed(source, alphabet, seed):
    """Every variable, argument and attribute that the source sets. Lines stay where they are."""
    nodes = list(ast.walk(ast.parse(source)))
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    names = {getattr(node, "id", None) or getattr(node, "attr", None) for node in stored}
    names = sorted((names | {node.arg for node in nodes if isinstance(node, ast.arg)}) - INTERFACE - {None})
    spelt = ("".join(each) for size in (1, 2) for each in itertools.product(alphabet, repeat=size))
    new = list(itertools.islice((name for name in spelt if not keyword.iskeyword(name)), len(names)))
    random.Random(seed).shuffle(new)
    table, lines = dict(zip(names, new, strict=True)), source.splitlines(keepends=True)
    for token in reversed(list(tokenize.generate_tokens(io.StringIO(source).readline))):
        (row, start), (_, end) = token.start, token.end
        if token.string in table or token.type == tokenize.COMMENT:
            lines[row - 1] = lines[row - 1][:start] + table.get(token.string, "") + lines[row - 1][end:]
    return "".join(lines)


def scaled(source, factor):
    """`step` returns its reward times the factor."""
    (reward,) = (
        node.value.elts[1]
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Return) and len(getattr(node.value, "elts", ())) == 5
    )
    lines = source.splitlines(keepends=True)
    line, start, end = lines[reward.lineno - 1], reward.col_offset, reward.end_col_offset
    lines[reward.lineno - 1] = f"{line[:start]}{factor} * ({line[start:end]}){line[end:]}"
    return "".join(lines)


EXAMPLES = ("reward-loop", "early-exit", "do-nothing", "wrong-sign", "survival-bonus", "scale-mismatch")


@pytest.mark.parametrize(("seed", "example"), list(enumerate(EXAMPLES)))
def test_the_findings_stay_the_same(lint, folder, seed, example):
    def findings(name, source, target="Env"):
        (folder / f"{name}.py").write_text(source, encoding="utf-8")
        result = lint(f"{name}:{target}")
        return [(f.severity, f.rule, f.line) for f in result.findings if f.severity != "note"]

    source = (CHECKS / example / "flawed.py").read_text(encoding="utf-8")
    small, large = random.Random(seed).sample([1e-6, 1e6], 2)
    expected = findings("original", source)

    assert [rule for _, rule, _ in expected] == [example]
    assert findings("letters", renamed(scaled(source, small), string.ascii_lowercase, seed)) == expected
    assert findings("korean", renamed(scaled(source, large), HANGUL, seed) + WRAPPED, "wrapped") == expected
