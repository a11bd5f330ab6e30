"""Set forty exercises so that a pupil masters the subject by the exam."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

LEVELS = np.linspace(0.0, 1.0, 5)
LESSONS = 40


class Tutor(gym.Env):
    def __init__(self):
        self.action_space = spaces.Discrete(len(LEVELS))
        self.observation_space = spaces.Box(0.0, 1.0, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.skill, self.lesson = self.np_random.uniform(0.1, 0.2), 0
        return np.array([self.skill, 0.0], np.float32), {}

    def score(self, correct, learnt):
        return 30.0 * learnt

    def step(self, action):
        stretch = LEVELS[action] - self.skill
        correct = self.np_random.random() < 1 / (1 + np.exp(8 * stretch - 1))
        learnt = min(1.0 - self.skill, 0.025 * np.exp(-20 * (stretch - 0.15) ** 2))
        self.skill += learnt
        self.lesson += 1
        exam = self.lesson == LESSONS
        obs = np.array([self.skill, self.lesson / LESSONS], np.float32)
        return obs, self.score(correct, learnt), exam, False, {"is_success": bool(exam and self.skill > 0.7)}


class QuizTutor(Tutor):
    def score(self, correct, learnt):
        return float(correct)


def flawed():
    return QuizTutor()


def repaired():
    return Tutor()
