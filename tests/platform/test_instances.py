"""Workers keep their instances, and make fewer where two cannot exist or take long to make."""

import importlib.util
import shutil
import socket
import time
from contextlib import contextmanager
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import rewardlint
from rewardlint.commands.stages.load import take_survey
from rewardlint.envs.target import Recipe
from rewardlint.probes.instances import Stopwatch
from rewardlint.probes.lab import Bench, Lab
from rewardlint.probes.policies import repeating
from rewardlint.probes.survey import survey
from rewardlint.runtime.executors import open_executor
from rewardlint.runtime.scheduler import Scheduler

RIGHT, LEFT = np.array([1.0]), np.array([2.0])
QUICK = {"effort": "quick", "timeout": 900, "jobs": 2}


@pytest.fixture(autouse=True)
def scarce(folder):
    shutil.copy(Path(__file__).with_name("scarce.py"), folder)


@contextmanager
def surveyed(target, cluster=None, **kwargs):
    with open_executor(2, cluster) as executor:
        scheduler = Scheduler(executor, Bench(Recipe(target, kwargs)), 900)
        take_survey(scheduler)
        yield scheduler


def walk(lab):
    episodes = [sim.play(repeating(RIGHT), 0, 9) for sim in (lab.sim, lab.plain, lab.fresh(terms=True))]
    return {(len(episode), episode.ending) for episode in episodes}


def assert_all_arrive(scheduler):
    jobs = [scheduler.start(f"walk {number}", walk) for number in range(6)]
    assert [scheduler.finish(job) for job in jobs] == [{(5, "terminated")}] * 6
    assert not scheduler.problems


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.parametrize(
    ("target", "reason", "workers"),
    [
        ("scarce:DefaultClient", "disturb each other", 2),
        ("corridor:ThroughAFile", "disturb each other", 1),
        ("scarce:LockFile", "FileExistsError", 1),
        ("scarce:Aborting", "process died", 1),
        ("scarce:Single", "single_instance", 1),
    ],
)
def test_the_run_goes_on_with_fewer_instances(outside, target, reason, workers):
    takes_path = not target.endswith(("Client", "Aborting"))
    with surveyed(target, **{"path": str(outside / "file")} if takes_path else {}) as scheduler:
        assert reason in scheduler.bench.scarcity.reason
        assert scheduler.executor.workers == workers
        assert_all_arrive(scheduler)
    if target == "scarce:LockFile":
        assert not (outside / "file").exists()
    if target == "scarce:Single":
        assert len((outside / "file").read_text().split()) == 1


def test_a_second_instance_is_not_awaited_for_ever(outside):
    with surveyed("scarce:Queued", path=str(outside / "licence")) as scheduler:
        assert "still waiting" in scheduler.bench.scarcity.reason
        assert_all_arrive(scheduler)


def test_a_port_that_only_another_process_minds_is_noticed_late():
    with surveyed("scarce:OneServerAProcess", port=free_port()) as scheduler:
        jobs = [scheduler.start("rest", lambda lab: time.sleep(0.5) or walk(lab)) for _ in range(2)]
        assert [scheduler.finish(job) for job in jobs] == [{(5, "terminated")}] * 2
        assert scheduler.executor.workers == 1


def test_imports_do_not_count_as_making(monkeypatch):
    clock = [0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    with Stopwatch() as stopwatch:
        clock[0] += 8
        importlib.util.find_spec("the_last_of_many_modules")
        clock[0] += 2
    assert stopwatch.seconds == 2


@pytest.mark.parametrize(("target", "seconds"), [("scarce:Logged", 1.1), ("scarce:StartsAtReset", 0)])
def test_a_slow_simulator_is_made_once_for_each_worker_after_the_survey(outside, target, seconds):
    with surveyed(target, path=str(outside / "log"), seconds=seconds) as scheduler:
        assert_all_arrive(scheduler)
    first, second, *later = (outside / "log").read_text().split()
    assert first == second and first not in later and len(later) <= 1


def test_a_fixed_port_is_linted_and_its_witness_replays(folder):
    report = rewardlint.lint("scarce:OnePort", kwargs={"port": free_port()}, out="out", **QUICK)
    (result,) = report.results
    assert not result.problems and "Address already in use" in " ".join(result.remarks)
    (witness,) = [finding.witness for finding in result.findings if finding.severity == "error"]
    assert rewardlint.replay(folder / "out" / witness).holds


def test_a_cluster_runs_one_instance_a_machine(dask_cluster):
    with surveyed("scarce:OnePort", dask_cluster.scheduler_address, port=free_port()) as scheduler:
        assert_all_arrive(scheduler)


@pytest.mark.parametrize("target", ["scarce:GlobalNoise", "scarce:Ageing"])
def test_shared_noise_and_a_curriculum_are_no_disturbance(target):
    with surveyed(target) as scheduler:
        assert scheduler.bench.scarcity is None


def test_jobs_reuse_an_instance_and_count_their_own_steps(outside):
    with surveyed("scarce:Logged", path=str(outside / "log")) as scheduler:
        made, steps = len((outside / "log").read_text().split()), scheduler.steps
        for number in range(5):
            scheduler.run(f"walk {number}", lambda lab: lab.play(repeating(RIGHT), 0, 9))
        assert scheduler.steps == steps + 25
    assert len((outside / "log").read_text().split()) == made + 1


def test_an_instance_that_remembers_a_job_is_not_used_for_the_next():
    with surveyed("scarce:PaidOnce") as scheduler:
        assert scheduler.bench.reusable
        for number in range(3):
            episode = scheduler.run(f"job {number}", lambda lab: lab.play(repeating(RIGHT, LEFT), 0, 40))
            assert episode.rewards.sum() == 1


def test_a_steps_cost_is_its_mean():
    def calls(every):
        class Busy(gym.Wrapper):
            def reset(self, **options):
                self.t = 0
                return super().reset(**options)

            def step(self, action):
                if self.t % every == 0:
                    for _ in range(1000):
                        abs(0)
                self.t += 1
                return super().step(action)

        return survey(Lab(Bench(Recipe(lambda: Busy(gym.make("MountainCar-v0")))), "cost", 900)).calls_a_step

    assert calls(every=1) - calls(every=10) == pytest.approx(900, abs=1)
