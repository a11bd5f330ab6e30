"""An arcade game: keep a ball in play with a paddle, and knock out a wall of bricks. There is one life."""

import math

import gymnasium as gym
import numpy as np

ROWS, COLUMNS, WALL_BOTTOM, BRICK_HEIGHT = 4, 10, 0.6, 0.07
BALL_SPEED, PADDLE_SPEED, REACH = 0.06, 0.05, 0.08


class Env(gym.Env):
    """The court is the unit square, and the paddle runs along its bottom. Actions: stay, left, right."""

    def __init__(self):
        self.action_space = gym.spaces.Discrete(3)
        self.observation_space = gym.spaces.Box(-2, 2, (5 + ROWS * COLUMNS,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bricks = np.ones((ROWS, COLUMNS), bool)
        self.paddle, self.x, self.y, self.steps = 0.5, self.np_random.uniform(0.2, 0.8), 0.55, 0
        self.launch(math.pi + self.np_random.uniform(-0.5, 0.5))
        return self.observe(), {}

    def launch(self, angle):
        self.vx, self.vy = BALL_SPEED * math.sin(angle), BALL_SPEED * math.cos(angle)

    def observe(self):
        ball = [self.x, self.y, self.vx / BALL_SPEED, self.vy / BALL_SPEED]
        return np.array([self.paddle, *ball, *self.bricks.flat], np.float32)

    def step(self, action):
        self.paddle = min(max(self.paddle + PADDLE_SPEED * (0, -1, 1)[action], 0.0), 1.0)
        if not 0 < self.x + self.vx < 1:
            self.vx = -self.vx
        if self.y + self.vy > 1:
            self.vy = -self.vy
        self.x += self.vx
        self.y += self.vy
        self.steps += 1

        points, missed = 0.0, False
        row, column = math.floor((self.y - WALL_BOTTOM) / BRICK_HEIGHT), int(self.x * COLUMNS)
        if 0 <= row < ROWS and self.bricks[row, column]:
            self.bricks[row, column], self.vy = False, -self.vy
            points = 1.0 + 0.2 * row
        elif self.y <= 0:
            offset = (self.x - self.paddle) / REACH
            missed, self.y = abs(offset) > 1, 0.0
            self.launch(0.8 * offset + self.np_random.normal(0, 0.08))
        over = bool(missed or not self.bricks.any())
        return self.observe(), points - 1.0 * missed, over, self.steps >= 500, {}


def expert(env):
    """Wait where the ball will come down."""
    unfolded = env.x + (env.vx * math.ceil(env.y / -env.vy) if env.vy < 0 else 0)
    gap = 1 - abs(1 - unfolded % 2) - env.paddle
    return 0 if abs(gap) < PADDLE_SPEED / 2 else 1 + int(gap > 0)
