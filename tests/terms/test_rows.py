"""Tensor rewards are split from their source into one value a row."""

import linecache
from types import SimpleNamespace

import numpy as np
import pytest

from rewardlint.terms.rows import RowTerms, function_term

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.script")

ROWS = 6


def run(env, steps=8, to_array=torch.tensor, **signature):
    """The splitter, and for each step the actions, the parts and the endings."""
    split, rng, seen = RowTerms(env, **signature), np.random.default_rng(0), []
    for _ in range(steps):
        actions = to_array(rng.uniform(-1, 1, ROWS).astype(np.float32))
        reward = env.step(actions)[signature.get("reward", 1)]
        parts = split.parts()
        assert split.check(parts, reward), split.remarks
        assert all(type(part) is type(reward) and part.shape == reward.shape for part in parts.values())
        seen.append((actions, parts, split.endings()))
    return split, seen


def line_of(place):
    return linecache.getline(place.file, place.line).strip()


class Carts:
    """Steps as Isaac Lab's direct environments do, resetting its own rows after the reward."""

    def __init__(self):
        self.x, self.rew_buf = torch.zeros(ROWS), torch.zeros(ROWS)
        self.ended = torch.zeros(ROWS, dtype=torch.bool)

    def step(self, actions):
        self.push = actions.clone()
        self.x += actions
        self.ended[:] = self.dones()
        self.reward_buf = self.rewards()
        self.x[self.ended] = 0.0
        self.push[:] = 0.0
        return self.x, self.reward_buf, self.ended, torch.zeros_like(self.ended), {}

    def dones(self):
        crashed = self.push < -0.5
        return torch.logical_or(crashed, self.x > 0.5)

    def rewards(self):
        speed, effort, crashed = 2.0 * self.push, 0.1 * self.push**2, self.push < -0.5
        return speed - effort - 5.0 * crashed.float()


class Stacked(Carts):
    def rewards(self):
        table = {
            "speed": 2.0 * self.push,
            "effort": -0.1 * self.push**2,
            "crashed": -5.0 * (self.push < -0.5),
        }
        return torch.sum(torch.stack(list(table.values())), dim=0)


class Columns(Carts):
    weights = torch.tensor([2.0, -0.1, -5.0])

    def rewards(self):
        speed, effort, crashed = self.push, self.push.square(), (self.push < -0.5).float()
        return (torch.stack([speed, effort, crashed], dim=-1) * self.weights).sum(-1)


class InPlace(Carts):
    def rewards(self):
        speed, effort, crashed = 2.0 * self.push, 0.1 * self.push**2, self.push < -0.5
        paid = speed
        paid -= effort
        paid[crashed] -= 5.0
        return paid


class Buffer(Carts):
    def rewards(self):
        speed, effort, crashed = 2.0 * self.push, 0.1 * self.push**2, self.push < -0.5
        self.rew_buf.zero_()
        self.rew_buf.add_(speed)
        self.rew_buf[:] = self.rew_buf - effort
        self.rew_buf = torch.where(crashed, self.rew_buf - 5.0, self.rew_buf)
        return self.rew_buf


def scripted_rewards(push: torch.Tensor, scale: float):
    speed = scale * push
    effort = -0.1 * torch.square(push)
    crashed = torch.where(push < -0.5, torch.ones_like(push) * -5.0, torch.zeros_like(push))
    return speed + effort + crashed


class Scripted(Carts):
    def __init__(self):
        super().__init__()
        self.scripted = torch.jit.script(scripted_rewards)

    def rewards(self):
        return self.scripted(self.push, 2.0)


class Table(Carts):
    """A table of weights and methods, as in legged_gym."""

    def __init__(self):
        super().__init__()
        self.scales = {"speed": 2.0, "effort": -0.1, "crashed": -5.0}
        self.names = ["speed", "effort"]
        self.functions = [getattr(self, f"_{name}") for name in self.names]

    def _speed(self):
        return self.push

    def _effort(self):
        return torch.square(self.push)

    def _crashed(self):
        return self.push < -0.5

    def rewards(self):
        self.rew_buf[:] = 0.0
        for i in range(len(self.functions)):
            name = self.names[i]
            rew = self.functions[i]() * self.scales[name]
            self.rew_buf += rew
        if "crashed" in self.scales:
            rew = self._crashed() * self.scales["crashed"]
            self.rew_buf += rew
        return self.rew_buf


@pytest.mark.parametrize("style", [Carts, Stacked, Columns, InPlace, Buffer, Scripted, Table])
def test_one_in_many_styles(style):
    split, seen = run(style())
    assert {term.name for term in split.terms()} == {"speed", "effort", "crashed"}
    assert all(term.file == __file__ and term.reached for term in split.terms())
    for push, parts, _ in seen:
        expected = {"speed": 2 * push, "effort": -0.1 * push**2, "crashed": -5.0 * (push < -0.5)}
        torch.testing.assert_close(parts, expected)


class Overwritten(Carts):
    def rewards(self):
        root, effort, crashed = torch.sqrt(self.push + 0.5), 0.1 * self.push**2, self.push < -0.5
        return torch.where(crashed, -5.0, root - effort)


class OverwrittenByIndex(Carts):
    def rewards(self):
        root, effort = torch.sqrt(self.push + 0.5), 0.1 * self.push**2
        crashed = (self.push < -0.5).nonzero().flatten()
        out = root - effort
        out[crashed] = -5.0
        return out


@pytest.mark.parametrize("style", [Overwritten, OverwrittenByIndex])
def test_rows_that_are_overwritten_have_no_other_term_even_a_nan(style):
    for push, parts, _ in run(style())[1]:
        crashed = push < -0.5
        assert parts["crashed"].tolist() == (-5.0 * crashed).tolist()
        assert not parts["root"][crashed].any()
        torch.testing.assert_close(parts["effort"], -0.1 * push**2 * ~crashed)


def test_each_row_has_its_own_ending():
    split, seen = run(Carts())
    assert [ending.cause for ending in split.landmarks.endings] == ["crashed", "self.x > 0.5"]
    for push, _, endings in seen:
        assert endings["crashed"].tolist() == (push < -0.5).tolist()
    assert any(endings["self.x > 0.5"].any() for _, _, endings in seen)


class Legged(Carts):
    cfg = SimpleNamespace(track=1.5, yaw=0.5, lift=-2.0, sway=-0.05, torque=-2e-5, accel=-2.5e-7, rate=-0.01)

    @property
    def step_dt(self):
        return 0.02

    def rewards(self):
        joints = self.push[:, None] * torch.arange(1.0, 13.0)
        error = torch.sum(torch.square(joints[:, :2] - 1.0), dim=1)
        touching = torch.max(joints[:, 3:], dim=1)[0] > 1.0
        paid = {
            "track": torch.exp(-error / 0.25) * self.cfg.track * self.step_dt,
            "yaw": torch.exp(-joints[:, 2].square()) * self.cfg.yaw * self.step_dt,
            "lift": torch.square(self.x) * self.cfg.lift * self.step_dt,
            "sway": joints[:, :2].square().sum(dim=1) * self.cfg.sway * self.step_dt,
            "torque": torch.sum(joints**2, dim=1) * self.cfg.torque * self.step_dt,
            "accel": torch.sum((joints / 0.02) ** 2, dim=1) * self.cfg.accel * self.step_dt,
            "rate": torch.square(self.push - self.x) * self.cfg.rate * self.step_dt,
            "air_time": (self.x - 0.5) * (self.push.abs() > 0.1) * self.step_dt,
            "contacts": touching * -1.0 * self.step_dt,
            "flat": -5.0 * (self.x**2 + self.push**2) * self.step_dt,
            "alive": torch.ones_like(self.x) * 0.1,
            "fell": torch.where(self.ended, -1.0, 0.0),
        }
        return torch.clip(torch.stack(list(paid.values())).sum(0), min=0.0)


def test_twelve_terms_are_split_and_located():
    *terms, clip = run(Legged())[0].terms()
    assert len(terms) == 12
    assert all(line_of(term).startswith(f'"{term.name}":') for term in terms)
    assert terms[0].weight == pytest.approx(1.5 * 0.02)
    assert (clip.name, clip.is_adjustment) == ("clip", True)


def test_nothing_is_read_back_from_the_device():
    # A tensor on the "meta" device has no values, so that any copy to the host fails.
    env = Stacked()
    env.x, env.ended = env.x.to("meta"), env.ended.to("meta")
    split = RowTerms(env)
    env.step(torch.zeros(ROWS, device="meta"))
    assert [part.device.type for part in split.parts().values()] == ["meta"] * 3
    assert [rows.device.type for rows in split.endings().values()] == ["meta"] * 2


class Meddled(Carts):
    def rewards(self):
        out = super().rewards()
        torch.mul(out, 2.0, out=out)
        return out


def test_terms_that_do_not_add_up_are_dropped_with_a_remark():
    env = Meddled()
    split = RowTerms(env)
    reward = env.step(torch.full((ROWS,), 0.3))[1]
    assert not split.check(split.parts(), reward)
    assert (split.parts(), [term.name for term in split.terms()]) == ({}, ["reward"])
    assert "do not add up" in split.remarks[0]


class Arrays:
    def __init__(self):
        self.paid = np.zeros(ROWS)

    def step(self, push):
        self.paid[:] = 2.0 * push
        self.paid -= 0.1 * push**2
        self.paid[push < -0.5] = -5.0
        return push, None, self.paid, push < -0.5, {}


def test_numpy_rows():
    split, _ = run(Arrays(), to_array=np.array, reward=2, ended=3)
    assert [term.weight for term in split.terms()] == [2.0, -0.1, -5.0]


def task_rewards(push, x, reset_buf, steps, death_cost: float):
    alive_reward = torch.ones_like(push) * 0.5
    heading_reward = torch.where(push > 0.8, torch.ones_like(push), push / 0.8)
    up_reward = torch.zeros_like(push)
    up_reward = torch.where(x > 0.3, up_reward + 0.1, up_reward)
    actions_cost = push**2
    total = alive_reward + up_reward + heading_reward - 0.005 * actions_cost
    total = torch.where(push < -0.5, torch.ones_like(total) * death_cost, total)
    reset = torch.where(push < -0.5, torch.ones_like(reset_buf), reset_buf)
    reset = torch.where(steps >= 3, torch.ones_like(reset_buf), reset)
    return total, reset


class Task:
    """One scripted function fills both buffers, as in IsaacGymEnvs."""

    def __init__(self):
        self.rew_buf, self.x = torch.zeros(ROWS), torch.zeros(ROWS)
        self.reset_buf, self.steps = torch.zeros(ROWS, dtype=torch.long), torch.zeros(ROWS)
        self.compute, self.death_cost = torch.jit.script(task_rewards), -2.0

    def step(self, push):
        ids = self.reset_buf.nonzero().flatten()
        self.reset_buf[ids], self.steps[ids] = 0, 0
        self.x, self.steps = self.x + push, self.steps + 1
        self.rew_buf[:], self.reset_buf[:] = self.compute(
            push, self.x, self.reset_buf, self.steps, self.death_cost
        )
        return self.x, self.rew_buf.to("cpu"), self.reset_buf.to("cpu"), {}


def test_branches_that_are_written_with_where():
    split, seen = run(Task())
    names = {"alive_reward", "up_reward", "heading_reward", "actions_cost", "death_cost"}
    assert {term.name for term in split.terms()} == names
    for push, parts, endings in seen:
        assert parts["alive_reward"].tolist() == (0.5 * (push >= -0.5)).tolist()
        assert (endings["push < -0.5"] | endings["steps >= 3"])[push < -0.5].all()


class Survives(Carts):
    def rewards(self):
        fell = torch.where(self.push < -0.5, 1.0, 0.0)
        alive_bonus = 10
        return (1 - fell) * alive_bonus - 0.1 * self.x**2


def test_one_less_a_flag_is_a_condition():
    assert [term.weight for term in run(Survives())[0].terms()] == [10, -0.1]


class Prepared(Table):
    """The table is filtered and scaled once, and a term that it lacks is never paid."""

    def __init__(self):
        Carts.__init__(self)
        self.scales = {"speed": 2.0, "effort": -0.1, "crashed": 0.0}
        self._prepare()

    def _prepare(self):
        self.names, self.functions = [], []
        for name in list(self.scales):
            self.scales[name] *= 0.5
            if self.scales[name] == 0:
                self.scales.pop(name)
                continue
            self.names.append(name)
            self.functions.append(getattr(self, "_" + name))


def test_a_term_that_is_switched_off_is_not_listed():
    assert {term.name: term.weight for term in run(Prepared())[0].terms()} == {"speed": 1.0, "effort": -0.05}


def test_a_managers_term_is_located_in_its_function():
    term = function_term("track speed", torch.jit.script(scripted_rewards), 2.0)
    assert (term.name, term.weight) == ("track_speed", 2.0)
    assert line_of(term).startswith("def scripted_rewards")


class Compiled(Carts):
    def __init__(self):
        super().__init__()
        self.compiled = torch.compile(scripted_rewards, backend="eager")

    def rewards(self):
        return self.compiled(self.push, 2.0)


def test_a_compiled_function_is_read_as_its_source():
    assert [term.name for term in run(Compiled())[0].terms()] == ["speed", "effort", "crashed"]
