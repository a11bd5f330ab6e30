import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

from rewardlint.commands.review import review_logs
from rewardlint.terms.callback import TermsCallback


class Corridor(gymnasium.Env):
    """The goal is two cells to the right. The flawed twin also pays for every step spent short of it."""

    observation_space = gymnasium.spaces.Box(0, 1, (3,), np.float32)
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, flawed):
        self.flawed = flawed

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = self.steps = 0
        return np.eye(3, dtype=np.float32)[0], {}

    def step(self, action):
        before, self.cell, self.steps = self.cell, max(self.cell + 2 * int(action) - 1, 0), self.steps + 1
        arrived = self.cell == 2
        goal, proximity = 1.0 * arrived, 0.5 if self.flawed else 0.5 * (self.cell - before)
        info = {"reward_goal": goal, "reward_proximity": proximity, "is_success": arrived}
        return np.eye(3, dtype=np.float32)[self.cell], goal + proximity, arrived, self.steps == 12, info


@pytest.mark.parametrize(("flawed", "per_step"), [(True, False), (True, True), (False, False)])
def test_review_flags_the_flawed_run_and_passes_its_twin(tmp_path, flawed, per_step):
    torch.set_num_threads(1)
    envs = make_vec_env(lambda: Corridor(flawed), n_envs=16, seed=0)
    model = PPO("MlpPolicy", envs, n_steps=32, batch_size=256, n_epochs=4, learning_rate=3e-3, seed=0)
    model.learn(8000, callback=TermsCallback(tmp_path / "terms.csv", per_step=per_step))
    result = review_logs([tmp_path])
    found = [(each.rule, each.severity, "proximity" in each.terms[0]) for each in result.findings]
    assert found == [("shaping-dominance", "error", True)] * flawed
    assert result.rules["goal-mismatch"] == ("failed" if flawed else "passed")
    assert result.runs[0].steps[-1] == pytest.approx(8192, rel=0.02)
