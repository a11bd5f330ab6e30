"""Generated reward code, whose true terms are known, is never split wrongly."""

import random
import runpy

import pytest

from rewardlint.terms.split import plan_split

NAMES = ["speed", "effort", "tilt", "drift", "heat", "wear"]
FORMULAS = [
    "x",
    "x * x",
    "abs(x - 0.3)",
    "math.exp(-x * x)",
    "max(0.0, x - 0.2)",
    "(1.0 - math.cos(x))",
    "1.0",
]
STYLES = ["local", "helper", "attribute", "branch", "choice", "entry", "loop", "factor"]
TEMPLATE = """
import math
import gymnasium as gym

class Env(gym.Env):
    def reset(self, *, seed=None, options=None):
        return 0, {{}}
{helpers}
    def step(self, x):
        reward = 0
        parts = {{}}
{body}
        reward += sum(parts.values())
{ending}
        return 0, reward, False, False, {{}}
"""


def generate(rng):
    """Source code, and an expression for the true worth of each of its terms."""
    helpers, body, truth = [], [], {}
    for name in rng.sample(NAMES, rng.randint(2, 5)):
        value = f"{rng.choice([0.1, 0.5, 2, 30.0])} * {rng.choice(FORMULAS)}"
        sign, style, test = rng.choice("+-"), rng.choice(STYLES), f"x > {rng.uniform(-0.8, 0.8):.2f}"
        add = rng.choice([f"reward {sign}= {{}}", f"reward = reward {sign} {{}}"])
        times = {"branch": test, "choice": test, "factor": test, "loop": "int(abs(x) * 4)"}.get(style, "1")
        truth[name] = f"{sign}({value}) * ({times})"
        if style == "helper":
            helpers += [f"def _{name}(self, x):", f"    return {value}"]
        body += {
            "local": [f"{name} = {value}", add.format(name)],
            "helper": [add.format(f"self._{name}(x)")],
            "attribute": [f"self.{name} = {value}", add.format(f"self.{name}")],
            "branch": [f"if {test}:", f"    {name} = {value}", "    " + add.format(name)],
            "choice": [f"{name} = {value} if {test} else 0.0", add.format(name)],
            "factor": [f"{name} = {value} * ({test})", add.format(name)],
            "entry": [f"parts['{name}'] = {sign}({value})"],
            "loop": [f"for _ in range({times}):", f"    {name} = {value}", "    " + add.format(name)],
        }[style]
    ending = []
    if rng.random() < 0.4:
        ending.append("reward *= 0.5")
        truth = {name: f"0.5 * {worth}" for name, worth in truth.items()}
    if rng.random() < 0.5:
        overwrite = rng.choice(["reward = -100", "return 0, -100, True, False, {}"])
        ending += ["crashed = x < -0.7", "if crashed:", f"    {overwrite}"]
        truth = {name: f"{worth} * (x >= -0.7)" for name, worth in truth.items()} | {
            "crashed": "-100 * (x < -0.7)"
        }

    def indented(lines, depth):
        return "\n".join(" " * depth + line for line in lines)

    return TEMPLATE.format(
        helpers=indented(helpers, 4), body=indented(body, 8), ending=indented(ending, 8)
    ), truth


@pytest.mark.parametrize("seed", range(40))
def test_every_term_has_its_true_value(seed, tmp_path):
    rng = random.Random(seed)
    source, truth = generate(rng)
    (tmp_path / "generated.py").write_text(source)
    scope = dict(runpy.run_path(str(tmp_path / "generated.py")))
    env = scope["Env"]()
    reader = plan_split(scope["Env"], lambda env: (env.step(x) for x in (0.1, 0.5))).attach(env)
    for _ in range(50):
        x = rng.uniform(-1, 1)
        parts = reader.read(env.step(x)[1], {})
        expected = {name: eval(worth, scope, {"x": x}) for name, worth in truth.items()}
        assert dict.fromkeys(truth, 0.0) | parts == pytest.approx(expected), source
    assert {term.name for term in reader.terms()} == set(truth), source
