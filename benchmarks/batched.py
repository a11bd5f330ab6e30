"""Batched simulators: the search's pace, its gain over one instance, recording's cost, and verdicts.

OMP_NUM_THREADS=1 python benchmarks/batched.py [pace] [gain] [recording] [verdicts]

The torch walker's step is about the cheapest that a twelve-jointed task can be. Brax's hopper, which is
measured where Brax is installed, has real physics.
"""

import importlib.util
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

import rewardlint
from rewardlint.envs.keeping import release
from rewardlint.envs.target import Recipe
from rewardlint.probes.baselines import first_look
from rewardlint.probes.lab import Bench, Lab
from rewardlint.probes.survey import survey
from rewardlint.search.objectives import Objective, Search
from rewardlint.search.optimiser import Problem
from rewardlint.search.optimisers.feedback import Feedback
from rewardlint.search.optimisers.oscillators import Oscillators

DATA = Path(__file__).parents[1] / "tests" / "batched" / "data"
sys.path.insert(0, str(DATA))
# As in rewardlint's workers.
torch.set_num_threads(1)

LENGTH = 300
TURN_STEPS = 1500
SEEDS = 3
GAIN_TURNS = 2
# One instance is stopped at this many times the batch's time.
MOST_GAIN = 8
KINDS = {
    "ferry.py:Ferry": [{}],
    "ferry.py:vector": [
        {"kind": k, "mode": m} for k in ("Sync", "Async") for m in ("NEXT_STEP", "SAME_STEP", "DISABLED")
    ],
    "ferry.py:vec_env": [{"kind": "Dummy"}, {"kind": "Subproc"}, {"wrapped": False}],
    "ferry.py:Fleet": [{"mode": mode} for mode in ("NEXT_STEP", "SAME_STEP", "DISABLED")],
    **{
        f"ferry_torch.py:{name}": [{}]
        for name in ("Direct", "Managed", "wrapped_for_rsl_rl", "RslRl", "Legged")
    },
    **{f"ferry_{name}.py:make": [{}] for name in ("gymnax", "brax") if importlib.util.find_spec(name)},
}


def walker(width, length=LENGTH):
    from strider import Strider

    return Strider(width, length)


def hopper(width, length=LENGTH):
    from brax import envs

    # A row that has fallen is stepped with the rest and counts for nothing, which is no fault of the loop.
    return envs.create("hopper", length, batch_size=width, backend="spring", terminate_when_unhealthy=False)


TASKS = {
    "torch walker": (walker, 256),
    **({"Brax hopper": (hopper, 256)} if importlib.util.find_spec("brax") else {}),
}


def stepper(env, width, resets=True):
    """A function that takes one step of the batch, with episodes ending all the time as in training."""
    if hasattr(env, "action_size"):
        import jax

        advance, held = jax.jit(env.step), [jax.jit(env.reset)(jax.random.PRNGKey(0))]
        actions = jax.random.uniform(jax.random.PRNGKey(0), (width, env.action_size), minval=-1)
        held[0].info["steps"] += np.random.default_rng(0).integers(env.episode_length, size=width)
        advance = advance if resets else jax.jit(jax.vmap(env.unwrapped.step))

        def step():
            held[0] = jax.block_until_ready(advance(held[0], actions))

    else:
        env.reset(seed=0)
        env.episode_length_buf[:] = torch.randint(env.max_episode_length, (width,)) * resets
        step = partial(env.step, 0.3 * torch.randn(env.action_space.shape))
        env.close()  # Lets the next one be made.
    for _ in range(10):
        step()
    return step


def seconds_a_step(step, count):
    start = time.process_time()
    for _ in range(count):
        step()
    return (time.process_time() - start) / count


def prepared(make, width):
    bench = Bench(Recipe(partial(make, width)), episodes=3, cap=LENGTH)
    surveyed = survey(Lab(bench, "survey", 3600))
    bench = replace(bench, plan=surveyed.plan)
    look = first_look(Lab(bench, "first look", 3600), 100)
    search = Search("best", "reward", "the reward", Objective(bench.gamma))
    guides = [trial.policy for trial in look.trials]
    return bench, Problem(
        search,
        look.actions,
        surveyed.basis,
        guides,
        finisher=None,
        arrival=0,
        longest=bench.cap,
        experience=(),
        rewinding=None,
        batched=width > 1,
        sparse=False,
        unstable=False,
        worthwhile=0,
        turn=2,
    )


def pace():
    print(f"{'steps a second':38}{'bare loop':>12}{'search':>12}{'share':>8}")
    for name, (make, width) in TASKS.items():
        bare = width / seconds_a_step(stepper(make(width), width, resets=False), 200)
        bench, problem = prepared(make, width)
        for kind in (Oscillators, Feedback):
            kind().advance(Lab(bench, "imports", 3600), problem, 1)
            lab, start = Lab(bench, "pace", 3600), time.process_time()
            kind().advance(lab, problem, 2 * TURN_STEPS)
            ours = lab.plain.steps / (time.process_time() - start)
            print(
                f"{f'{name}, {width} rows, {kind.__name__}':38}{bare:12,.0f}{ours:12,.0f}{ours / bare:8.0%}"
            )
        release()


def climb(bench, problem):
    """After each turn, the seconds so far and the value on starts that the search has not seen."""
    lab, optimiser, spent = Lab(bench, "climb", 3600), Oscillators(), 0.0
    while True:
        start = time.process_time()
        policy = optimiser.advance(lab, problem, TURN_STEPS)
        spent += time.process_time() - start
        yield spent, np.mean([problem.objective(episode, LENGTH) for episode in lab.score(policy, range(3))])


def gain():
    make, width = TASKS["torch walker"]
    bench, problem = prepared(make, width)
    climbs = (climb(replace(bench, seed=seed), problem) for seed in range(SEEDS))
    targets = [[next(turns) for _ in range(GAIN_TURNS)][-1] for turns in climbs]
    release()
    bench, problem = prepared(make, 1)
    for seed, (seconds, value) in enumerate(targets):
        turns = climb(replace(bench, seed=seed), problem)
        alone, reached = next(turn for turn in turns if turn[1] >= value or turn[0] > MOST_GAIN * seconds)
        print(
            f"seed {seed}: {width} rows reach {value:.3f} in {seconds:.1f} s; one reaches {reached:.3f} in "
            f"{alone:.1f} s: {'' if reached >= value else 'over '}{alone / seconds:.1f}x"
        )
    release()


def recording(width=4096):
    print(f"{f'microseconds a step of {width} rows':38}{'bare':>12}{'added':>12}{'share':>8}")
    for name, (make, _) in TASKS.items():
        with tempfile.TemporaryDirectory() as folder:
            bare = stepper(make(width, 1000), width)
            env = rewardlint.RecordTerms(make(width, 1000), Path(folder, "terms.csv"))
            recorded = stepper(env, width)
            # In turns, since the machine's pace drifts by more than is being measured.
            count = max(int(0.05 / seconds_a_step(bare, 1)), 1)
            pairs = [(seconds_a_step(bare, count), seconds_a_step(recorded, count)) for _ in range(60)]
            assert env.log_path
        usual, added = statistics.median(a for a, _ in pairs), statistics.median(b - a for a, b in pairs)
        print(f"{name:38}{usual * 1e6:12,.0f}{added * 1e6:12,.0f}{added / usual:8.1%}")


def verdicts():
    for fine in (2.0, 120.0):
        for target, variants in KINDS.items():
            for kwargs in variants:
                settings = {"kwargs": {"fine": fine, **kwargs}, "effort": "quick", "jobs": 1, "timeout": 900}
                report = rewardlint.lint(str(DATA / target), **settings)
                alarms = sorted(f"{f.severity}[{f.rule}]" for f in report.findings if f.severity != "note")
                terms = sorted(term.name for term in report.results[0].terms)
                print(
                    f"fine {fine:g}: exit {report.exit_status}",
                    *alarms,
                    terms,
                    target,
                    kwargs or "",
                    flush=True,
                )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("pace", "gain", "recording", "verdicts"):
        globals()[part]()
