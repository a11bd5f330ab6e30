"""Lint every Gymnasium environment and those of other public packages, and print a Markdown table.

    pip install "gymnasium[mujoco,box2d]" matplotlib
    pip install --no-deps highway-env minigrid gymnasium-robotics mo-gymnasium gym-anytrading \
        flappy-bird-gymnasium gym-simplegrid seals popgym pettingzoo
    python benchmarks/public.py [--short] [--effort quick] [NAME...]
"""

import argparse
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym
from harness import header, lint, note, row, short_name, summary

PACKAGES = {
    "highway_env": ["highway-fast-v0", "highway-v0", "parking-v0", "roundabout-v0"],
    "minigrid": [
        "MiniGrid-Empty-5x5-v0",
        "MiniGrid-DoorKey-5x5-v0",
        "MiniGrid-LavaGapS5-v0",
        "MiniGrid-Dynamic-Obstacles-5x5-v0",
    ],
    "gymnasium_robotics": [
        "FetchReach-v4",
        "FetchPushDense-v4",
        "PointMaze_UMaze-v3",
        "PointMaze_OpenDense-v3",
        "AntMaze_UMaze-v5",
    ],
    "mo_gymnasium": [
        "deep-sea-treasure-v0",
        "resource-gathering-v0",
        "fishwood-v0",
        "mo-mountaincar-v0",
        "four-room-v0",
    ],
    "gym_anytrading": ["stocks-v0", "forex-v0"],
    "flappy_bird_gymnasium": ["FlappyBird-v0"],
    "gym_simplegrid": ["SimpleGrid-4x4-v0"],
    "seals": ["seals/CartPole-v0", "seals/MountainCar-v0", "seals/RiskyPath-v0", "seals/EarlyTermNeg-v0"],
    "popgym": [
        "popgym-RepeatPreviousEasy-v0",
        "popgym-PositionOnlyCartPoleEasy-v0",
        "popgym-HigherLowerEasy-v0",
    ],
}


# One or two of each family of Gymnasium's own.
SHORT = [
    "CartPole-v1",
    "MountainCar-v0",
    "MountainCarContinuous-v0",
    "Pendulum-v1",
    "Acrobot-v1",
    "LunarLander-v3",
    "Blackjack-v1",
    "FrozenLake-v1",
    "CliffWalking-v1",
    "Reacher-v5",
    "InvertedPendulum-v5",
    "Swimmer-v5",
]


def every_target() -> list[str]:
    # Ids that are registered only to say that they have moved have a function for an entry point.
    targets = [name for name, spec in gym.registry.items() if isinstance(spec.entry_point, str)]
    for package, names in PACKAGES.items():
        if find_spec(package):
            targets += [f"{package}:{name}" for name in names]
        else:
            note(f"{package} is not installed, so its environments are left out.")
    return targets


def cells(result: dict) -> tuple[str, str]:
    """Its terms, and the best discounted return."""
    if not result["behaviours"]:
        return "", ""
    whole = result["unexplained"] is not None and result["unexplained"] < 1e-4
    best = max(each["discounted_return"] for each in result["behaviours"])
    return f"{len(result['terms'])}{'' if whole else ', in part'}", f"{best:.4g}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="only the ids that hold one of these")
    parser.add_argument("--short", action="store_true", help="only twelve of Gymnasium's")
    parser.add_argument("--effort", default="default")
    parser.add_argument("--out", type=Path, help="keep each report in this folder")
    options = parser.parse_args()
    listed = SHORT if options.short else every_target()
    targets = [target for target in listed if any(name in target for name in options.names or [""])]
    if not targets:
        parser.error("no id holds such a name")
    header("Environment", "Seconds", "Terms", "Best discounted return", "Verdict", "Errors and warnings")
    for target in targets:
        out = options.out and options.out / target.replace("/", "-").replace(":", "-")
        result, done = lint(target, "--effort", options.effort, out=out)
        row(short_name(target), f"{done.seconds:.0f}", *cells(result), result["verdict"], summary(result))


if __name__ == "__main__":
    main()
