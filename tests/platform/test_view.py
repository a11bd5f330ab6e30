"""What a worker does to files is as on a real disk, and the user's files stay as they were."""

import ctypes
import glob
import io
import json
import multiprocessing
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

import pytest

import rewardlint
from rewardlint.runtime.executors import open_executor
from rewardlint.runtime.view.mirror import EAGER_ENTRIES

LONG = 120
FILES = {"notes.txt": "notes", "logs/run.csv": "r,l,t", "logs/old/model.zip": "weights", "data/a.txt": "a"}


def furnish(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "latest").symlink_to("logs/old")
    return folder


def contents(folder):
    found = {}
    for top, folders, files in os.walk(folder):
        for path in (Path(top, name) for name in folders + files):
            content = path.readlink() if path.is_symlink() else path.is_dir() or path.read_bytes()
            found[str(path.relative_to(folder))] = content
    return found


@pytest.fixture
def in_worker(folder):
    before = contents(furnish(folder))
    with open_executor(1) as executor:
        yield lambda job: executor.submit(job, LONG).result()
    assert contents(folder) == before


def appended(path, _):
    with path.open("a") as file:
        return file.write("+"), file.name == str(path)


def overwritten(path, _):
    with io.FileIO(path, "w") as file:
        return file.write(b"raw")


OPERATIONS = [
    appended,
    overwritten,
    lambda path, _: path.write_text("new"),
    lambda path, _: path.read_text(),
    lambda path, _: path.touch(exist_ok=False),
    lambda path, _: os.truncate(path, 1),
    lambda path, _: path.unlink(),
    lambda path, _: path.rmdir(),
    lambda path, _: path.mkdir(parents=True),
    lambda path, _: shutil.rmtree(path),
    lambda path, _: (path.exists(), path.is_dir(), path.is_symlink()),
    lambda path, _: sorted(entry.name for entry in path.iterdir()),
    lambda path, _: sorted(str(found.relative_to(path)) for found in path.rglob("*.csv")),
    lambda path, other: os.replace(path, other),  # noqa: PTH105
    lambda path, other: bool(shutil.copy2(path, other)),
    lambda path, other: path.symlink_to("data"),
]
NAMES = [*FILES, "logs", "logs/old", "data", "latest", "latest/model.zip", "new", "new/b.csv", "logs/new"]


def meddle(top, seed):
    """Random operations by relative and absolute paths, and all that can be seen of their effects."""
    rng, outcomes = random.Random(seed), []
    for _ in range(25):
        paths = (rng.choice([Path(top), Path(top).absolute()]) / rng.choice(NAMES) for _ in range(2))
        try:
            outcomes.append(rng.choice(OPERATIONS)(*paths))
        except OSError as error:
            outcomes.append((type(error), error.errno))
    return outcomes, contents(top)


def test_any_operations_give_what_a_real_disk_gives(folder):
    seeds = range(60)
    # Hidden folders are copied only as they are written to, and others at once.
    tops = [f"{'.' * (seed % 2)}viewed{seed}" for seed in seeds]
    for top in tops:
        furnish(folder / top)
    before = contents(folder)
    with open_executor(1) as executor:
        viewed = executor.submit(lambda: list(map(meddle, tops, seeds)), LONG).result()
    assert contents(folder) == before
    for seed in seeds:
        assert viewed[seed] == meddle(furnish(Path(f"real{seed}")), seed), seed


def test_the_standard_library_sees_one_world(in_worker, folder):
    def job():
        with tempfile.NamedTemporaryFile(dir=folder / "logs"), tempfile.TemporaryDirectory(dir="data"):
            pass
        with tarfile.open(folder / "logs/run.csv", "w") as archive:
            archive.add("data")
        with sqlite3.connect(folder / "logs/runs.db") as database:
            database.execute("create table runs (reward)")
        Path("generated.py").write_text("VALUE = 7")
        shutil.move("data", Path(tempfile.gettempdir(), "moved"))
        Path(tempfile.gettempdir(), "moved/a.txt").write_text("changed")
        os.chdir("logs")
        return Path.cwd(), sorted(glob.glob("*")), Path("../generated.py").read_text()  # noqa: PTH207

    assert in_worker(job) == (folder / "logs", ["old", "run.csv", "runs.db"], "VALUE = 7")


def test_arrays_and_tables_are_saved_in_the_view(in_worker, folder):
    def job():
        import numpy as np
        import pandas as pd

        np.save(folder / "data/ones.npy", np.ones(2))
        np.ones(3).tofile(folder / "notes.txt")
        np.memmap("data/a.txt", mode="r+")[0] = ord("b")
        table = pd.DataFrame({"reward": [1, 2]})
        table.to_csv("logs/run.csv")
        table.to_parquet(folder / "logs/old/model.zip")
        tables = pd.read_csv(folder / "logs/run.csv"), pd.read_parquet(folder / "latest/model.zip")
        sums = np.load("data/ones.npy").sum(), np.fromfile("notes.txt").sum()
        return *sums, *(each["reward"].sum() for each in tables), Path("data/a.txt").read_text()

    assert in_worker(job) == (2, 3, 3, 3, "b")


def test_each_worker_has_its_own_view(in_worker):
    in_worker(partial(Path("notes.txt").write_text, "mine"))
    with open_executor(1) as other:
        assert other.submit(Path("notes.txt").read_text, LONG).result() == "notes"
    assert in_worker(Path("notes.txt").read_text) == "mine"


def test_child_processes_share_the_view(in_worker, folder):
    def job():
        Path("data/a.txt").write_text("input")
        subprocess.run("cat data/a.txt > notes.txt", shell=True, check=True)
        subprocess.run(["cp", folder / "notes.txt", folder / "result.txt"], check=True)
        write = (folder / "logs/run.csv").write_text
        child = multiprocessing.get_context("spawn").Process(target=write, args=["spawned"])
        child.start()
        child.join()
        return Path("result.txt").read_text(), Path("logs/run.csv").read_text()

    assert in_worker(job) == ("input", "spawned")


def test_a_python_that_the_environment_starts_has_the_view(folder, outside, monkeypatch):
    (outside / "sitecustomize.py").write_text("import builtins; builtins.MARK = 'customised'")
    monkeypatch.setenv("PYTHONPATH", str(outside), prepend=os.pathsep)
    Path("simulator.py").write_text(f"open('{folder}/logs/run.csv', 'w').write(MARK)")
    before = contents(furnish(folder))

    def job():
        subprocess.run([sys.executable, "simulator.py"], check=True)
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            pool.apply(shutil.copy, [folder / "logs/run.csv", folder / "notes.txt"])
        return Path("notes.txt").read_text()

    with open_executor(1) as executor:
        assert executor.submit(job, LONG).result() == "customised"
    assert contents(folder) == before


def test_native_code_writes_by_relative_paths_in_the_view(in_worker):
    def job():
        for path in (b"logs/old/model.zip", b"logs/new.txt"):
            os.write(ctypes.CDLL(None).creat(path, 0o644), b"native")
        return Path("latest/model.zip").read_text(), Path("logs/new.txt").read_text()

    assert in_worker(job) == ("native", "native")


def test_a_folder_too_large_to_copy_at_once_is_private_all_the_same(folder):
    (folder / "data").mkdir()
    for number in range(EAGER_ENTRIES + 1):
        (folder / f"data/{number}").write_text("real")
    before = contents(folder)

    def job():
        Path("data/0").unlink()
        with Path("data/1").open("a") as file:
            file.write("+")
        return len(list(Path("data").iterdir())), Path("data/1").read_text()

    with open_executor(1) as executor:
        assert executor.submit(job, LONG).result() == (EAGER_ENTRIES, "real+")
    assert contents(folder) == before


def test_what_another_program_writes_is_seen(folder):
    with open_executor(1) as executor:
        for name, text in [("corridor.py", "replaced"), ("answer.txt", "new")]:
            executor.submit(os.listdir, LONG).result()
            Path(name).write_text(text)
            assert executor.submit(Path(name).read_text, LONG).result() == text


def test_mujoco_loads_a_generated_model_and_leaves_no_log(in_worker, folder):
    def job():
        import mujoco

        model = folder / "data/model.xml"
        model.write_text("<mujoco><worldbody><body><joint/><geom size='1'/></body></worldbody></mujoco>")
        loaded = mujoco.MjModel.from_xml_path(str(model))
        mujoco.mju_writeLog("WARNING", "unstable")
        return loaded.nq, Path("MUJOCO_LOG.TXT").exists()

    assert in_worker(job) == (1, True)


def test_a_training_run_leaves_logs_and_checkpoints_alone(in_worker, folder):
    def job():
        import gymnasium as gym
        import torch
        from stable_baselines3 import A2C
        from stable_baselines3.common.monitor import Monitor

        model = A2C("MlpPolicy", Monitor(gym.make("CartPole-v1"), "logs/"), tensorboard_log="logs").learn(10)
        model.save("logs/old/model.zip")
        torch.save(torch.ones(1), folder / "logs/run.csv")
        listed = [path.name for path in Path("logs").iterdir()]
        return A2C.load("latest/model.zip").num_timesteps, torch.load("logs/run.csv").item(), listed

    steps, saved, listed = in_worker(job)
    assert (steps, saved, sorted(listed)) == (10, 1, ["A2C_1", "monitor.csv", "old", "run.csv"])


def test_linting_leaves_the_project_as_it_was(cli, folder):
    Path("state.txt").write_text("the user's")
    before = contents(folder)
    done = cli("run", "corridor:ThroughAFile", "--effort", "quick", "--format", "json", "--timeout", "300")
    assert json.loads(done.stdout)["results"][0]["rules"]["reward-loop"] == "failed"
    shutil.rmtree("rewardlint-report")
    assert contents(folder) == before


def test_every_door_leaves_the_project_as_it_was(folder, outside, dask_cluster):
    before = contents(furnish(folder))
    options = {"effort": "quick", "timeout": 900, "jobs": 1}
    (result,) = rewardlint.lint("corridor:Untidy", out=outside, **options).results
    assert rewardlint.replay(outside / result.findings[0].witness).holds
    assert rewardlint.solve("corridor:Untidy", cluster=dask_cluster.scheduler_address).start_value > 0
    assert contents(folder) == before
