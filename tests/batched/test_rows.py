"""Each row plays its own candidate, and an episode is the same whoever plays beside it."""

import linecache
import subprocess
import sys
from dataclasses import dataclass, replace
from itertools import count

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rewardlint.envs.batch.arrays import row_of, rows_flattener
from rewardlint.envs.batch.seating import SEARCH_SEEDS_FROM, rounds
from rewardlint.envs.observations import flattener
from rewardlint.envs.target import Recipe
from rewardlint.probes.lab import Bench, Lab
from rewardlint.probes.leaks import replay_after
from rewardlint.probes.policies import Basis, Corrected, Linear, Noise, Oscillator, Scripted, repeating
from rewardlint.probes.survey import survey

pytestmark = pytest.mark.filterwarnings("ignore")

MODES = ("NEXT_STEP", "SAME_STEP", "DISABLED")
AHEAD, ASTERN, ADRIFT = (repeating(np.array([throttle])) for throttle in (1.0, -1.0, 0.0))
KINDS = [
    *(("ferry:vector", {"kind": kind, "mode": mode}) for kind in ("Sync", "Async") for mode in MODES),
    *(("ferry:vec_env", {"kind": kind}) for kind in ("Dummy", "Subproc")),
    *(("ferry:Fleet", {"mode": mode}) for mode in MODES),
    *(
        (f"ferry_torch:{name}", {})
        for name in ("Direct", "as_made_by_id", "wrapped_for_rsl_rl", "RslRl", "Legged")
    ),
    ("ferry_gymnax:make", {}),
    ("ferry_brax:make", {}),
]


def lab_for(target, kwargs=None, **recipe):
    for package in ("gymnax", "brax"):
        if package in str(target):
            pytest.importorskip(package)
    bench = Bench(Recipe(target, kwargs or {}, **recipe))
    return Lab(replace(bench, plan=survey(Lab(bench, "survey", 900)).plan), "test", 900)


def totals(episode):
    return {name: round(paid.sum(), 4) for name, paid in episode.terms.items() if paid.any()}


@pytest.mark.parametrize(("target", "kwargs"), KINDS)
def test_rows_play_apart_and_leak_nothing(target, kwargs):
    lab = lab_for(target, kwargs)
    plays = [(AHEAD, 0), (ASTERN, 1), (ADRIFT, 2), (Noise(5), 3), (AHEAD, 1)]
    docked, wrecked, adrift, *_ = episodes = lab.play_batch(plays, 100)

    assert lab.sim.width > 1
    assert [e.ending for e in episodes[:3]] == ["terminated", "terminated", "truncated"]
    assert totals(docked) == {"delay": -15, "arrival": 3} and docked.succeeded
    assert totals(wrecked) == {"delay": -4, "wreck": -2} and not wrecked.succeeded
    assert docked.cause != wrecked.cause and len(adrift) == 40
    # Without a last observation, the one before stands in: never the next episode's first.
    short = 0.1 * (target == "ferry_torch:RslRl")
    assert docked.observations[-1, 0] - docked.observations[0, 0] == pytest.approx(1.5 - short, abs=1e-5)
    assert episodes[4].observations[0] == wrecked.observations[0] != docked.observations[0]
    for episode in episodes:
        alone = lab.fresh(terms=True).play(Scripted(episode.actions), episode.seed, 100)
        assert np.array_equal(alone.observations, episode.observations)
        assert (totals(alone), alone.ending, alone.cause) == (totals(episode), episode.ending, episode.cause)
    assert all("ferry" in term.file for term in lab.reader.terms())


@pytest.mark.parametrize(
    ("target", "kwargs"),
    [("ferry:vector", {"kind": "Async"}), ("ferry:vec_env", {}), ("ferry:vec_env", {"kind": "Subproc"})],
)
def test_a_plain_vector_of_equal_members_is_audited_as_one_of_them(target, kwargs):
    recipe = Recipe(target, {"wrapped": False, "fine": 7.0, **kwargs})
    first, second = recipe.make().unwrapped, recipe.make().unwrapped
    assert (type(first).__name__, first.fine) == ("Ferry", 7.0) and first is not second


def test_members_that_differ_are_all_played():
    from ferry import Ferry

    class Drifting(Ferry):
        def step(self, action):
            self.x += 0.01
            return super().step(action)

    lab = lab_for(lambda: gym.vector.SyncVectorEnv([Ferry, Drifting]))
    still, drifted = (np.ptp(episode.observations) for episode in lab.score(ADRIFT, [0, 1]))
    assert (still, drifted) == pytest.approx((0, 0.4), abs=1e-5)


def test_what_a_vector_wrapper_does_to_the_reward_is_a_term():
    from ferry import vector

    lab = lab_for(lambda: gym.wrappers.vector.ClipReward(vector(wrapped=False), -1, 1))
    assert totals(lab.score(ASTERN, [0])[0]) == {"delay": -4, "wreck": -2, "clip_reward": 2}
    assert [term.name for term in lab.reader.terms() if term.is_adjustment] == ["clip_reward"]


def test_settings_apply_to_every_row():
    lab = lab_for(
        "ferry_torch:Direct", max_steps=10, success="env.x < -0.3", metric="obs[0]", weights={"wreck": 3}
    )
    docking, wrecked = lab.play_batch([(AHEAD, 0), (ASTERN, 1)], 100)
    assert (len(docking), docking.ending, docking.succeeded) == (10, "truncated", False)
    assert (wrecked.rewards.sum(), totals(wrecked)["wreck"], wrecked.succeeded) == (-10, -6, True)
    assert docking.metric == pytest.approx(docking.observations[1:].sum())


def test_a_reward_that_is_read_after_the_reset_stays_so():
    from ferry_torch import Legged

    class Late(Legged):
        def step(self, actions):
            self.simulate(actions)
            self.episode_length_buf += 1
            self.check_termination()
            self.reset_idx(self.reset_buf.nonzero().flatten())
            self.compute_observations()
            return self.obs_buf, None, self.x.clone(), self.reset_buf, self.extras

    (episode,) = lab_for(Late).score(AHEAD, [0])
    assert episode.rewards[-2] > 1 and episode.rewards[-1] < 0.1


def test_a_leak_is_found_with_only_one_simulator_and_a_curriculum_is_none():
    from ferry_torch import Direct

    class Leaking(Direct):
        def __init__(self):
            super().__init__()
            self.furthest = torch.zeros(self.num_envs)

        def _get_rewards(self):
            record = (self.x - self.furthest).clamp(min=0)
            self.furthest += record
            return record

    class Levelled(Direct):
        def __init__(self):
            super().__init__()
            self.levels = torch.zeros(self.num_envs)

        def _reset_idx(self, env_ids):
            self.levels[env_ids] += self.x[env_ids] > 1
            super()._reset_idx(env_ids)
            self.x[env_ids] -= 0.2 * self.levels[env_ids]

    def carryover(kind):
        lab = lab_for(kind)
        return replay_after(lab, *lab.score(AHEAD, [0, 1]))

    assert carryover(Leaking).leak.kept == ("furthest",)
    levelled = carryover(Levelled)
    assert levelled.leak is None and levelled.schedule


@pytest.mark.parametrize("kind", ["crash", "not-finite", "member"])
def test_a_fault_is_laid_on_the_row_that_caused_it(kind):
    from ferry import Ferry, Fleet

    class Brittle(Fleet):
        def step(self, actions):
            observations, rewards, *rest = super().step(actions)
            assert kind != "crash" or self.x.max() < 1.3
            return observations, np.where(self.x > 1.3, np.nan, rewards), *rest

    class BrittleMember(Ferry):
        def step(self, action):
            result = super().step(action)
            assert self.x < 1.3
            return result

    def members():
        return gym.vector.VectorWrapper(gym.vector.AsyncVectorEnv([BrittleMember] * 3))

    lab = lab_for(members if kind == "member" else Brittle)
    episodes = lab.play_batch([(ADRIFT, 0), (ASTERN, 1), (AHEAD, 2)], 100)
    assert [episode.ending for episode in episodes] == ["truncated", "terminated", "fault"]
    assert (len(lab.fault), len(lab.fault.actions)) == (12, 13)
    again = lab.fresh().play(Scripted(lab.fault.actions), lab.fault.seed, 100)
    assert (len(again), again.fault.kind) == (12, lab.fault.fault.kind)


def test_masks_hold_in_every_row():
    lab = lab_for(lambda: gym.vector.VectorWrapper(gym.make_vec("Taxi-v4", 3)))
    taxi = gym.make("Taxi-v4").unwrapped
    for episode in lab.score(Noise(), range(3)):
        states, actions = episode.observations[:-1, 0].astype(int), episode.actions[:, 0].astype(int)
        assert all(taxi.action_mask(state)[action] for state, action in zip(states, actions, strict=True))


def test_policies_of_one_kind_act_together_and_cost_one_episode():
    @dataclass
    class Throttle:
        level: float

        @classmethod
        def batch_actor(cls, policies, sim):
            return lambda seen, t: np.array([[policy.level] for policy in policies])

    lab = lab_for("ferry:Fleet")
    episodes = lab.play_batch([(Throttle(level), SEARCH_SEEDS_FROM) for level in np.linspace(0, 2, 32)], 10)
    assert [e.actions[0, 0] for e in episodes] == pytest.approx(np.minimum(np.linspace(0, 2, 32), 1))
    assert lab.sim.steps == 320 and lab.spent < 20


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(0, 20) | st.integers(SEARCH_SEEDS_FROM + 8, 2**31)),
    st.integers(1, 8),
    st.booleans(),
    st.booleans(),
)
def test_every_play_has_a_row_and_scoring_seeds_are_kept(seeds, width, apart, shares_starts):
    played = {}
    for found in rounds(seeds, width, apart, shares_starts):
        assert len(found.seeds) == width and len(set(found.rows.values())) == len(found.rows)
        played |= {play: found.seeds[row] for play, row in found.rows.items()}
    for play, seed in enumerate(seeds):
        assert played[play] == seed or (not apart and min(seed, played[play]) >= SEARCH_SEEDS_FROM)


def test_rows_are_flattened_as_single_observations_are():
    spaces = gym.spaces
    parts = spaces.Tuple([spaces.Discrete(3), spaces.MultiBinary(2)])
    space = spaces.Dict({"image": spaces.Box(0, 1, (30, 30)), "parts": parts})
    observations = gym.vector.utils.batch_space(space, 4).sample()
    expected = [flattener(space).read(row_of(observations, row)) for row in range(4)]
    assert np.array_equal(rows_flattener(space)(observations, 4), expected)


def test_an_ordinary_environment_imports_no_array_library():
    code = (
        "import sys, gymnasium, rewardlint; from rewardlint.envs.target import Recipe; "
        "rewardlint.RecordTerms(Recipe('CartPole-v1').make()); print({'jax', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_twelve_tensor_terms_are_split_and_located():
    lab = lab_for("strider:Strider", {"width": 8, "length": 50})
    (episode,) = lab.score(Noise(10), [0])
    terms = lab.reader.terms()
    assert len(terms) == 12 and set(episode.terms) == {term.name for term in terms}
    assert sum(episode.terms.values()) == pytest.approx(episode.rewards, abs=1e-6)
    for term in terms:
        assert f'"{term.name}":' in linecache.getline(term.file, term.line)


@pytest.mark.parametrize("name", ["Direct", "RslRl", "Legged"])
def test_a_generation_shares_its_starts_and_each_replays(name):
    lab = lab_for(f"ferry_torch:{name}")
    seeds = [lab.search_seed(), lab.search_seed()]
    episodes = lab.play_batch([(policy, seed) for policy in (AHEAD, ASTERN, ADRIFT) for seed in seeds], 10)
    starts = [episode.observations[0, 0] for episode in episodes]
    assert starts == starts[:2] * 3 and starts[0] != starts[1] and lab.spent < 20
    for episode in episodes:
        assert np.array_equal(lab.play(Scripted(episode.actions), episode.seed, 10).rewards, episode.rewards)
        assert lab.plain.reset(episode.seed) == episode.observations[0]


def test_an_ordinary_environment_with_a_batchs_attributes_is_left_alone(monkeypatch):
    from ferry import Ferry

    class Member(Ferry):
        num_envs, device, num_actions, action_size = 8, "cpu", 1, 1

    monkeypatch.setitem(sys.modules, "jax", sys.modules.get("jax", np))
    assert type(Recipe(Member).make().unwrapped) is Member


def test_policies_act_the_same_together_as_alone():
    lab, rng = lab_for("strider:Strider", {"width": 8, "length": 20}), np.random.default_rng(0)
    basis = Basis.fit(lab.score(Noise(), [0]), lab.sim.flattener.levels)
    linear = [Linear(basis, 0.05 * rng.standard_normal((12, basis.size))) for _ in range(2)]
    scripts = [Scripted(rng.uniform(-1, 1, (length, 12)), loop) for length, loop in ((3, 2), (7, 1))]
    policies = [*linear, *scripts, *map(Corrected, scripts, linear), Oscillator(9, *rng.random((3, 12)))]
    for policy, episode in zip(policies, lab.play_batch(list(zip(policies, count())), 20), strict=True):
        assert lab.play(policy, episode.seed, 20).actions == pytest.approx(episode.actions, abs=1e-5)
