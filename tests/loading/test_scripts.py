"""A training script as the target."""

import itertools
import json
import subprocess
import sys
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import pytest

import rewardlint
from rewardlint.envs.target import Recipe
from rewardlint.probes.lab import Bench
from rewardlint.runtime.executors import open_executor
from rewardlint.runtime.scheduler import Pending, Scheduler
from rewardlint.runtime.surveying import run_survey

LOOP = """
    import argparse, os, time
    import gymnasium as gym
    import wandb
    from corridor import Corridor

    parser = argparse.ArgumentParser()
    parser.add_argument("--length", type=int, required=True)
    parser.add_argument("--gamma", type=float, default=0.95)
    args = parser.parse_args()
    wandb.init(project="corridor", config=args)
    os.mkdir("runs")
    input("Press Enter to train")
    env = gym.wrappers.RecordEpisodeStatistics(Corridor(wandb.config.length))
    try:
        for episode in range(10**9):
            env.reset()
            for t in range(args.length * 5):
                try:
                    env.step(1)
                except:
                    pass
                open("trained", "w").close()
    finally:
        env.close()
"""


def test_sb3_scripts(write, look_at_all):
    head = """
        import gymnasium as gym
        from corridor import Corridor
        from stable_baselines3 import DQN, PPO
        from stable_baselines3.common.env_checker import check_env
        from stable_baselines3.common.env_util import make_vec_env
        from stable_baselines3.common.monitor import Monitor
        from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecNormalize
    """
    scripts = {
        "direct.py": """
            env = Corridor(9)
            check_env(env)
            env.reset()
            for _ in range(5):
                env.step(0)
            PPO("MlpPolicy", Monitor(gym.wrappers.TimeLimit(env, 25), "logs"), gamma=0.9).learn(10**9)
        """,
        "vector.py": """
            env = make_vec_env("CartPole-v1", 8, vec_env_cls=SubprocVecEnv)
            DQN("MlpPolicy", VecFrameStack(VecNormalize(env), 4)).learn(10**9)
        """,
        "resumed.py": "PPO.load('no such model', env=Corridor(4), gamma=0.5).learn(10**9)",
        "by_id.py": "PPO('MlpPolicy', 'Pendulum-v1').learn(10**9)",
        "old.py": """
            import gym as old
            from sb3_contrib import MaskablePPO
            from sb3_contrib.common.wrappers import ActionMasker

            class Old(old.Env):
                action_space = observation_space = old.spaces.Discrete(3)
                def reset(self): return 0
                def step(self, action): return 0, 1.0, False, {}
                def legal(self): return [False, False, True]

            MaskablePPO("MlpPolicy", Monitor(ActionMasker(Old(), Old.legal)), gamma=0.8).learn(10**9)
        """,
    }
    for name, body in scripts.items():
        write(name, head, body)
    direct, vector, resumed, by_id, old = look_at_all(*map(Recipe, scripts))
    assert (direct["layers"], direct["limit"], direct["origin"].gamma) == (["TimeLimit", "Corridor"], 25, 0.9)
    assert direct["values"]["length"] == 9
    assert "handed to PPO at direct.py:" in direct["said"]
    assert (vector["layers"], vector["limit"], vector["origin"].gamma) == (
        ["TimeLimit", "CartPoleEnv"],
        500,
        0.99,
    )
    assert "Left out: VecFrameStack, VecNormalize" in vector["said"]
    assert (resumed["values"]["length"], resumed["origin"].gamma) == (4, 0.5)
    assert by_id["limit"] == 200
    assert set(old["episodes"][0].actions.ravel()) == {2}


def test_a_hand_written_loop_from_the_command_line_to_its_witness(write):
    write("train.py", LOOP)

    def command(*words):
        return subprocess.run([sys.executable, "-m", "rewardlint", *words], capture_output=True, text=True)

    options = ("--effort=quick", "--jobs=1", "--timeout=900", "--format=json", "--select=reward-loop")
    done = command("run", "train.py", *options, "--", "--length", "5")
    assert done.returncode == 1, done.stdout + done.stderr
    (result,) = json.loads(done.stdout)["results"]
    assert result["gamma"] == 0.95
    assert result["command"].endswith("-- --length 5")
    assert "time limit is 25 steps" in result["remarks"][0]
    (finding,) = result["findings"]
    assert (finding["file"], finding["terms"]) == ("corridor.py", ["closer"])
    assert command("replay", f"rewardlint-report/{finding['witness']}").returncode == 0
    assert {path.name for path in Path().iterdir()} == {
        ".git",
        "corridor.py",
        "train.py",
        "rewardlint-report",
    }


def test_pyproject_gives_arguments_and_the_users_gamma_wins(write):
    write("train.py", LOOP)
    write("pyproject.toml", '[tool.rewardlint.targets."train.py"]\nargs = "--length 3"\ngamma = 0.5')
    solved = rewardlint.solve("train.py")
    assert solved.gamma == 0.5
    assert solved.start_value == pytest.approx(1 + 0.5 * 6)


def test_a_loop_that_repeats_an_action_is_no_time_limit(write, look):
    write(
        "train.py",
        """
        from corridor import Corridor
        env, done = Corridor(), True
        while True:
            if done:
                env.reset()
            for _ in range(4):
                done = env.step(1)[2]
        """,
    )
    assert look("train.py")["limit"] is None


def test_a_loop_that_picks_among_legal_actions(write, look_at_all):
    forms = {
        "legal_actions": "[1, 3]",
        "get_action_mask": "[0, 1, 0, 1]",
        "valid_moves": "np.array([0, 1, 0, 1])",
    }
    for name, legal in forms.items():
        write(
            f"{name}.py",
            f"""
            import numpy as np
            class Board:
                n_actions = 4
                def reset(self): return 0
                def step(self, action): return 0, float(action), False
                def {name}(self): return {legal}
            env = Board()
            env.reset()
            env.step(int(env.{name}()[1]))
            """,
        )
    for seen in look_at_all(*(Recipe(f"{name}.py") for name in forms)):
        assert set(seen["episodes"][0].rewards) == {1, 3}


def test_environments_that_are_made_on_import(write, look_at_all):
    write("tried.py", Path("corridor.py").read_text(), "env = Corridor(3)\nenv.reset()\nenv.step(0)")
    write("shared.py", "from corridor import Corridor\nenv = Corridor(4)")
    write("first.py", "from tried import Corridor\nown = Corridor(9)\nown.reset()\nown.step(0)")
    write("second.py", "from shared import env\nenv.reset()\nenv.step(0)")
    seen = look_at_all(Recipe("first.py"), Recipe("second.py"))
    assert [each["values"]["length"] for each in seen] == [9, 4]


def test_the_environment_is_not_closed_on_the_way_out(write, look):
    write("train.py", LOOP)
    assert look("train.py", args=("--length", "7"))["values"]["length"] == 7


def test_a_script_in_the_style_of_cleanrl(write, look):
    write(
        "ppo.py",
        """
        import dataclasses
        import gymnasium as gym
        import numpy as np
        from tensorboardX import SummaryWriter

        @dataclasses.dataclass(frozen=True)
        class Args:
            gamma: float = 0.98

        def make():
            env = gym.wrappers.RecordVideo(gym.make("Pendulum-v1"), "videos")
            env = gym.wrappers.NormalizeReward(gym.wrappers.ClipAction(env))
            return gym.wrappers.TransformReward(env, lambda reward: np.clip(reward, -10, 10))

        if __name__ == "__main__":
            args = Args()
            SummaryWriter("runs").add_text("a", "b")
            envs = gym.vector.AsyncVectorEnv([make] * 4)
            assert envs.reset(seed=1)[0].shape == (4, 3)
            while True:
                envs.step(np.zeros((4, 1)))
        """,
    )
    seen = look("ppo.py")
    assert (seen["layers"], seen["origin"].gamma) == (["ClipAction", "TimeLimit", "PendulumEnv"], 0.98)
    assert "Left out: TransformReward, NormalizeReward" in seen["said"]


@pytest.mark.parametrize("worker", ["threading.Thread", "multiprocessing.Process"])
def test_workers_of_the_script_do_not_train(write, look, worker):
    write(
        "a3c.py",
        f"""
        import multiprocessing, threading
        from corridor import Corridor
        GAMMA = 0.9

        def work(env):
            env.reset()
            while True:
                env.step(0)

        workers = [{worker}(target=work, args=(Corridor(4),)) for _ in range(2)]
        [each.start() for each in workers]
        [each.join() for each in workers]
        """,
    )
    seen = look("a3c.py")
    assert (seen["values"]["length"], seen["origin"].gamma) == (4, 0.9)


def test_an_installed_tracker_is_never_imported(write, look):
    write("mlflow.py", "raise RuntimeError('a run was started')")
    write(
        "train.py",
        """
        import mlflow
        from corridor import Corridor
        with mlflow.start_run(run_name="x") as run:
            env = Corridor()
            env.reset()
            env.step(0)
        """,
    )
    assert "first stepped" in look("train.py")["said"]


def test_folders_packages_and_absent_libraries(write, look):
    write("project/src/sim/__init__.py", "")
    write("project/src/sim/base.py", "from corridor import Corridor")
    write("project/src/sim/env.py", "from .base import Corridor")
    write("project/scripts/length.txt", "11")
    write(
        "project/scripts/train.py",
        """
        import seaborn
        from stable_baselines import PPO2
        from stable_baselines.common.vec_env import DummyVecEnv
        from sim.env import Corridor
        figure, axes = seaborn.subplots()
        length = int(open("length.txt").read())
        PPO2("MlpPolicy", DummyVecEnv([lambda: Corridor(length)]), gamma=0.7).learn(10**9)
        """,
    )
    seen = look("project/scripts/train.py")
    assert (seen["values"]["length"], seen["origin"].gamma) == (11, 0.7)


def test_a_script_under_the_class_does_not_stop_it(write, look_at_all):
    scripts = ["", "open('weights.bin')", "env = Corridor()\nenv.reset()\nwhile True: env.step(0)", "exit(1)"]
    targets = []
    for script, form in itertools.product(scripts, ("{}.py", "{}.py:Corridor", "{}:Corridor")):
        write(f"walk{len(targets)}.py", Path("corridor.py").read_text(), script)
        targets.append(form.format(f"walk{len(targets)}"))
    assert [seen["layers"] for seen in look_at_all(*map(Recipe, targets))] == [["Corridor"]] * 12


def test_a_class_that_needs_what_failed_gets_the_failure(write, look):
    write(
        "walk.py", Path("corridor.py").read_text().replace("5.0 if", "PRIZE if"), "PRIZE = open('prize.txt')"
    )
    with pytest.raises(rewardlint.RewardlintError, match=r"prize\.txt"):
        look("walk.py:Corridor")


def test_a_script_that_fails_after_making_its_environment(write, look):
    write("train.py", "from corridor import Corridor\nGAMMA = 0.6\nenv = Corridor(8)\nopen('weights.bin')")
    seen = look("train.py")
    assert (seen["values"]["length"], seen["origin"].gamma) == (8, 0.6)
    assert "the script failed at train.py:4" in seen["said"]


@pytest.mark.parametrize(
    ("script", "settings", "message"),
    [
        (LOOP, {}, "arguments are required: --length"),
        (LOOP, {"args": ("--length", "x")}, "invalid int value"),
        (LOOP, {"args": ("--length", "3"), "kwargs": {"length": 3}}, "arguments follow `--`"),
        ("print('nothing')", {}, "ended without using an environment"),
        ("from corridor import Corridor\nopen('prices.csv')", {}, "prices.csv'\n.*name corridor:Corridor"),
        ("def broken(:", {}, "SyntaxError"),
        ("import absent_physics\nassert absent_physics.load()", {}, "pip install absent-physics"),
    ],
)
def test_a_bad_script_gets_a_message(write, look, script, settings, message):
    write("train.py", script)
    with pytest.raises(rewardlint.RewardlintError, match=message):
        look("train.py", **settings)


def test_a_worker_is_allowed_the_time_that_the_first_import_took(write):
    write("slow.py", "import time", "from corridor import Corridor", "time.sleep(1)")
    allowed = []
    with open_executor(1) as executor:
        scheduler = Scheduler(executor, Bench(Recipe("slow.py:Corridor")), 900)
        run_survey(scheduler)
    scheduler.executor = SimpleNamespace(submit=lambda job, timeout: allowed.append(timeout - job.seconds))
    scheduler.start("next", print)
    assert allowed[0] >= scheduler.grace + 1


@pytest.mark.parametrize(("load_seconds", "is_lost"), [(0.1, True), (9, False)])
def test_a_worker_that_may_still_be_importing_at_the_deadline_is_not_lost(load_seconds, is_lost):
    scheduler, running = Scheduler(None, Bench(Recipe("corridor.py")), -9), Future()
    scheduler.load_seconds = load_seconds
    running.set_running_or_notify_cancel()
    assert scheduler.finish(Pending("late", running)) is None
    assert (bool(scheduler.problems), scheduler.hurried) == (is_lost, ["late"])


def test_a_script_is_stopped_in_the_ppo_probe_too(write):
    """The probe asks for instances from inside a vector environment's constructor."""
    write(
        "train.py",
        """
        from corridor import Corridor
        from stable_baselines3 import PPO

        PPO("MlpPolicy", Corridor(), gamma=0.9).learn(10**9)
        """,
    )
    options = (
        "--jobs=1",
        "--timeout=900",
        "--format=json",
        "--select=reward-loop",
        "--prefer=trained > random",
    )
    command = [sys.executable, "-m", "rewardlint", "run", "train.py", *options]
    (result,) = json.loads(subprocess.run(command, capture_output=True).stdout)["results"]
    assert not result["problems"]
    assert "trained" in [each["name"] for each in result["behaviours"]]
