"""Runs that need real Stable-Baselines3."""

import subprocess
import sys

# In a process of its own, since workers cannot be forked from one that has imported torch.
SAVE_A_MODEL = """
from stable_baselines3 import PPO
from lane import Lane

model = PPO("MlpPolicy", Lane(), n_steps=256, batch_size=128, learning_rate=0.01, seed=0).learn(1024)
assert all(model.predict(cell, deterministic=True)[0] == 2 for cell in range(5))
model.save("agent")
"""


def test_mountain_car_continuous_is_a_trap_for_learners(lint, alarms, behaviours):
    result = lint("MountainCarContinuous-v0", effort="default")
    assert alarms(result, ["error"]) == []
    assert result.rules["do-nothing"] == "failed", result.reasons["do-nothing"]
    (warning,) = [finding for finding in result.findings if finding.rule == "do-nothing"]
    assert warning.severity == "warning"
    played = behaviours(result)
    idle, random, wanted, trained = (played[name] for name in ("idle", "random", warning.wanted, "trained"))
    assert random.total < idle.total == 0 < wanted.total
    assert wanted.success_rate > 0.9
    assert trained.probe == "sb3"
    assert trained.total > random.total


def test_an_answer_that_does_not_turn_on_training_does_not_wait_for_it(lint, behaviours):
    assert "trained" not in behaviours(lint("lane:Lane", effort="default"))
    assert behaviours(lint("lane:Lane", effort="thorough"))["trained"].probe == "sb3"


def test_a_saved_model_is_a_policy(lint, behaviours):
    subprocess.run([sys.executable, "-B", "-c", SAVE_A_MODEL], check=True)
    agent = behaviours(lint("lane:Lane", policy="agent.zip"))["agent"]
    assert (agent.probe, agent.success_rate, agent.length) == ("user", 1, 5)
