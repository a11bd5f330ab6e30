"""Lint every Gymnasium environment and those of other public packages, and print a Markdown table.

    pip install "gymnasium[mujoco,box2d]" matplotlib
    pip install --no-deps highway-env minigrid gymnasium-robotics mo-gymnasium gym-anytrading \
        flappy-bird-gymnasium gym-simplegrid seals popgym pettingzoo
    python benchmarks/public.py [--effort quick] [NAME...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import gymnasium as gym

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


def row(target: str, effort: str, out: Path) -> str:
    command = [sys.executable, "-m", "rewardlint", "run", target, "--config", "none", "--format", "json"]
    done = subprocess.run([*command, "--effort", effort, "--out", str(out)], capture_output=True, text=True)
    result = json.loads(done.stdout)["results"][0] if done.stdout.strip() else {"problems": [done.stderr]}
    name = target.rpartition(":")[2]
    if not result.get("behaviours"):
        message = " ".join(result["problems"]).strip().splitlines()[-1][:90]
        return f"| {name} | | | | One message: {message} |"
    loud = [f"{f['rule']} ({f['severity']})" for f in result["findings"] if f["severity"] != "note"]
    terms = f"{len(result['terms'])}{'' if result['unexplained'] < 1e-4 else ', in part'}"
    undecided = list(result["rules"].values()).count("inconclusive")
    return f"| {name} | {result['seconds']:.0f} | {terms} | {undecided} | {', '.join(loud)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the ids that hold one of these")
    parser.add_argument("--effort", default="default")
    parser.add_argument("--out", type=Path, default=Path(tempfile.gettempdir(), "rewardlint-public"))
    options = parser.parse_args()
    # Ids that are registered only to say that they have moved have a function for an entry point.
    targets = [name for name, spec in gym.registry.items() if isinstance(spec.entry_point, str)]
    targets += [f"{package}:{name}" for package, names in PACKAGES.items() for name in names]
    print("| Environment | Seconds | Terms | Inconclusive rules | Errors and warnings |\n|" + " --- |" * 5)
    for target in targets:
        if not options.names or any(name in target for name in options.names):
            print(
                row(target, options.effort, options.out / target.replace("/", "-").replace(":", "-")),
                flush=True,
            )


if __name__ == "__main__":
    main()
