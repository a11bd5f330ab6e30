"""Does `tune` repair error-grade flaws, and does real training agree?

python benchmarks/repair.py [LABELS.toml] [--only NAME...]   tune each, then lint on an unused seed
python benchmarks/repair.py --train [--steps N]              PPO before and after, on three examples
"""

import argparse
import ast
import os
import tomllib
from pathlib import Path

import rewardlint
from rewardlint.verdict.catalog import rules

ROOT = Path(__file__).resolve().parents[1]
TRAINED_EXAMPLES = ("reward-loop", "shaping-dominance", "do-nothing")
UNUSED_SEED = 1000
EPISODES = 50


def score(labels: Path, only: list[str]) -> None:
    cases = [
        case
        for case in tomllib.loads(labels.read_text())["case"]
        if case.get("severity") == "error" and (not only or case["name"] in only)
        if all(rules()[rule].weights_help for rule in case["expect"])
    ]
    os.chdir(labels.parent)
    print(f"{'case':22} {'rounds':>6} {'errors':>6} {'goal':>5} {'holds':>5}  weights")
    held = 0
    for case in cases:
        options = {"config": False, "gamma": case.get("gamma", 0.99)}
        tuning = rewardlint.tune(case["target"], **options)
        if not tuning.repaired or not tuning.changes:
            why = tuning.obstacles[0].reason if tuning.obstacles else "no flaw was found"
            print(f"{case['name']:22} {tuning.rounds:6} {'':12} {'no':>5}  {why}")
            continue
        (result,) = rewardlint.lint(
            case["target"], weights=tuning.weights, seed=UNUSED_SEED, **options
        ).results
        errors = sum(finding.severity == "error" for finding in result.findings)
        best = max(result.behaviours, key=lambda behaviour: behaviour.value)
        top = max(behaviour.success_rate or 0 for behaviour in result.behaviours)
        on_task = best.aim != "idle" if best.success_rate is None else best.success_rate >= 0.75 * top > 0
        holds = on_task and not errors and not result.problems and not result.undecided
        held += holds
        goal = "-" if best.success_rate is None else f"{best.success_rate:.0%}"
        figures = f"{tuning.rounds:6} {errors:6} {goal:>5} {'yes' if holds else 'no':>5}"
        print(f"{case['name']:22} {figures}  {tuning.weights}")
    print(f"{held} of {len(cases)} repaired")


def edited(path: Path, factors: dict[int, float]) -> type:
    """The example's class as a user would leave it: the assignment on each line is multiplied."""
    tree, left = ast.parse(path.read_text()), dict(factors)
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and node.lineno in left:
            node.value = ast.BinOp(ast.Constant(left.pop(node.lineno)), ast.Mult(), node.value)
    if left:
        raise ValueError(f"{path} has no assignment on lines {list(left)}")
    names = {"__name__": path.stem}
    exec(compile(ast.fix_missing_locations(tree), path, "exec"), names)
    return names["Env"]


def trained_success(env_class: type, steps: int) -> float:
    """The part of a trained agent's episodes that reach the goal."""
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env(env_class, 16, seed=0)
    model = PPO("MlpPolicy", envs, n_steps=64, batch_size=256, learning_rate=1e-3, seed=0).learn(steps)
    env, reached = env_class(), 0
    for episode in range(EPISODES):
        observation, _ = env.reset(seed=UNUSED_SEED + episode)
        terminated = truncated = False
        while not (terminated or truncated):
            action, _ = model.predict(observation, deterministic=True)
            observation, _, terminated, truncated, info = env.step(action)
        reached += info["is_success"]
    return reached / EPISODES


def train(steps: int) -> None:
    print(f"{'goal reached by PPO':22} {'before':>6} {'after':>6}  weights")
    for rule in TRAINED_EXAMPLES:
        path = ROOT / "checks" / rule / "flawed.py"
        tuning = rewardlint.tune(f"{path}:Env", config=False)
        factors = {change.line: change.factor for change in tuning.changes}
        before, after = (trained_success(edited(path, each), steps) for each in ({}, factors))
        print(f"{rule:22} {before:6.0%} {after:6.0%}  {tuning.weights}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", nargs="?", type=Path, default=ROOT / "benchmarks/environments/labels.toml")
    parser.add_argument("--only", nargs="+", default=[])
    parser.add_argument("--train", action="store_true")
    parser.add_argument("--steps", type=int, default=100_000)
    arguments = parser.parse_args()
    if arguments.train:
        train(arguments.steps)
    else:
        score(arguments.labels.resolve(), arguments.only)
