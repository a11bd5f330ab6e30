"""A saved model acts here as it does through the wrappers that it was trained under."""

import gymnasium as gym
import numpy as np
import pytest

from rewardlint.envs.simulator import Simulator
from rewardlint.envs.target import Recipe
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.user import UserPolicy

STEPS = 12
ON = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "seed": 0}
OFF = {"buffer_size": 200, "learning_starts": 1000, "seed": 0}


class Tank(gym.Env):
    """Its readings are far from zero, so that raw and normalised ones lead to different actions."""

    observation_space = gym.spaces.Box(-np.inf, np.inf, (2,), np.float32)
    action_space = gym.spaces.Box(-1, 1, (1,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.level, self.t = 50 + self.np_random.normal(), 0
        return self.seen(), {}

    def seen(self):
        return np.array([self.level, 20 * np.sin(self.t)], np.float32)

    def step(self, action):
        self.level, self.t = self.level + float(np.sum(action)), self.t + 1
        return self.seen(), 0.0, False, self.t == 20, {}


class Valves(Tank):
    action_space = gym.spaces.Discrete(5)


class Masked(Valves):
    def action_masks(self):
        return np.arange(5) % 2 == self.t % 2


class Goals(Tank):
    observation_space = gym.spaces.Dict(
        dict.fromkeys(("observation", "achieved_goal", "desired_goal"), Tank.observation_space)
    )

    def seen(self):
        return dict.fromkeys(self.observation_space, super().seen())

    def compute_reward(self, achieved, desired, info):
        return np.zeros(len(achieved))


class Camera(Valves):
    observation_space = gym.spaces.Box(0, 255, (36, 36, 1), np.uint8)

    def seen(self):
        return self.np_random.integers(256, size=(36, 36, 1), dtype=np.uint8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    monkeypatch.chdir(tmp_path / "models")


def trained(algorithm, kind, wrappers="", policy="MlpPolicy", **options):
    """Saves it, and returns the actions that it takes through its own vector environment."""
    import sb3_contrib
    import stable_baselines3 as sb3
    from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

    env = DummyVecEnv([kind])
    for name in wrappers.split():
        env = VecNormalize(env) if name == "normalise" else VecFrameStack(env, 3)
    options["policy_kwargs"] = {"net_arch": [8]}
    if options.pop("her", False):
        options["replay_buffer_class"] = sb3.HerReplayBuffer
    model = (getattr(sb3, algorithm, None) or getattr(sb3_contrib, algorithm))(policy, env, **options).learn(
        16
    )
    model.save("agent")
    if statistics := model.get_vec_normalize_env():
        statistics.save("stats.pkl")
        statistics.training = False
    env = model.get_env()
    env.seed(5)
    seen, state, actions = env.reset(), None, []
    for _ in range(STEPS):
        masks = {"action_masks": env.env_method("action_masks")} if algorithm == "MaskablePPO" else {}
        action, state = model.predict(seen, state, deterministic=True, **masks)
        actions.append(np.ravel(action))
        seen = env.step(action)[0]
    return np.array(actions)


def played(kind, statistics=None):
    sim = Simulator(Recipe(kind), kind())
    return sim.play(UserPolicy("agent", "agent.zip", statistics), 5, STEPS).actions


@pytest.mark.parametrize(
    ("algorithm", "kind", "wrappers", "options"),
    [
        ("PPO", Tank, "", ON | {"use_sde": True}),
        ("PPO", Tank, "normalise", ON),
        ("PPO", Tank, "normalise stack", ON),
        ("PPO", Tank, "stack normalise", ON),
        ("SAC", Tank, "", OFF),
        ("SAC", Tank, "normalise", OFF),
        ("TD3", Tank, "stack", OFF),
        ("DQN", Valves, "normalise", OFF),
        ("DQN", Camera, "stack", OFF | {"policy": "CnnPolicy"}),
        ("SAC", Goals, "normalise", OFF | {"policy": "MultiInputPolicy", "her": True}),
        ("TQC", Tank, "", OFF),
        ("MaskablePPO", Masked, "", ON),
        ("RecurrentPPO", Tank, "normalise", ON | {"policy": "MlpLstmPolicy"}),
    ],
)
def test_it_acts_as_in_training(algorithm, kind, wrappers, options):
    expected = trained(algorithm, kind, wrappers, **options)
    assert played(kind) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("algorithm", "options"), [("PPO", ON), ("SAC", OFF)])
def test_missing_statistics_are_asked_for(tmp_path, algorithm, options):
    expected = trained(algorithm, Tank, "normalise", **options)
    (tmp_path / "models/stats.pkl").rename(tmp_path / "elsewhere")
    with pytest.raises(RewardlintError, match="--vec-normalize FILE"):
        played(Tank)
    assert played(Tank, "../elsewhere") == pytest.approx(expected, abs=1e-5)
    assert played(Tank, "none") != pytest.approx(expected, abs=1e-5)


def test_the_statistics_of_other_models_are_left_alone(tmp_path):
    trained("PPO", Tank, "normalise", **ON | {"seed": 1})
    (tmp_path / "models/stats.pkl").rename("agent_other.pkl")
    for algorithm, wrappers, options in (("PPO", "normalise", ON), ("PPO", "", ON), ("SAC", "", OFF)):
        expected = trained(algorithm, Tank, wrappers, **options)
        assert played(Tank) == pytest.approx(expected, abs=1e-5)


def test_a_model_for_other_observations_gets_a_message():
    trained("PPO", Tank, **ON)
    with pytest.raises(RewardlintError, match="was trained on observations in Box"):
        played(Goals)
