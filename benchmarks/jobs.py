"""What a job costs beside its work: python benchmarks/jobs.py [JOBS] [TARGET...]"""

import sys
import time

import numpy as np
import psutil

from rewardlint.commands.stages.load import take_survey
from rewardlint.envs.target import Recipe
from rewardlint.probes.lab import Bench, Lab
from rewardlint.probes.policies import Noise
from rewardlint.runtime.executors import open_executor
from rewardlint.runtime.scheduler import Scheduler

TARGETS = ("Pendulum-v1", "Hopper-v5", "LunarLander-v3")


def three_steps(lab: Lab, state: np.ndarray) -> np.ndarray:
    lab.play(Noise(), 0, 3)
    return state


def cpu_seconds() -> float:
    workers = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return time.process_time() + workers


def main(jobs: str = "300", *targets: str) -> None:
    print(f"{'':16} {'state':>9} {'ms a job':>9} {'CPU':>6}")
    for target in targets or TARGETS:
        with open_executor(1) as executor:
            scheduler = Scheduler(executor, Bench(Recipe(target)), 600)
            take_survey(scheduler)
            for state in (np.zeros(0, np.uint8), np.zeros(10**6, np.uint8)):
                scheduler.run("first", three_steps, state)
                wall, cpu = time.perf_counter(), cpu_seconds()
                for number in range(int(jobs)):
                    scheduler.run(f"job {number}", three_steps, state)
                each = np.array([time.perf_counter() - wall, cpu_seconds() - cpu]) * 1000 / int(jobs)
                print(f"{target:16} {len(state):9,} {each[0]:9.2f} {each[1]:6.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
