"""Window-cleaning cradle on a 3x4 facade. Wipe the three dirty panes."""

import gymnasium as gym
import numpy as np

ROWS, COLS = 3, 4
DIRTY = [(0, 3), (2, 1), (2, 3)]
MOVES = {1: (-1, 0), 2: (1, 0), 3: (0, -1), 4: (0, 1)}
WAIT, WIPE = 0, 5


class FacadeBase(gym.Env):
    winch_cost = None
    water_cost = 0.05
    pane_pay = 1.0
    job_pay = 2.0

    def __init__(self):
        self.action_space = gym.spaces.Discrete(6)
        self.observation_space = gym.spaces.MultiDiscrete([ROWS, COLS, 2, 2, 2])

    def action_masks(self):
        mask = np.ones(6, dtype=bool)
        for a, (dr, dc) in MOVES.items():
            mask[a] = 0 <= self.r + dr < ROWS and 0 <= self.c + dc < COLS
        return mask

    def _state(self):
        return np.array([self.r, self.c, *self.dirty])

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.r = self.c = self.n = 0
        self.dirty = [1, 1, 1]
        return self._state(), {}

    def step(self, a):
        a = int(a)
        self.n += 1
        rew = 0.0
        if a in MOVES and self.action_masks()[a]:
            self.r += MOVES[a][0]
            self.c += MOVES[a][1]
            rew -= self.winch_cost
        elif a == WIPE:
            rew -= self.water_cost
            for i, pane in enumerate(DIRTY):
                if pane == (self.r, self.c) and self.dirty[i]:
                    self.dirty[i] = 0
                    rew += self.pane_pay
        done = not any(self.dirty)
        if done:
            rew += self.job_pay
        return self._state(), rew, done, self.n >= 120, {"is_success": done}


class FacadeA(FacadeBase):
    winch_cost = 0.9


class FacadeB(FacadeBase):
    winch_cost = 0.02
