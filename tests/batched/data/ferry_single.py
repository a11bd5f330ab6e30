"""One ferry whose state is a tensor, and policies that are torch modules."""

import gymnasium as gym
import numpy as np
import torch

LIMIT = 40


class Ferry(gym.Env):
    """It hands out NumPy and Python values, as Gymnasium asks."""

    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(-3, 3, (1,))

    def __init__(self, fine=2.0, device="cpu", swell=0.0, own_generator=False):
        self.fine, self.device, self.swell = fine, device, swell
        self.generator = torch.Generator(device) if own_generator else None

    def draw(self):
        return torch.rand(1, device=self.device, generator=self.generator)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.steps = 0.1 * self.draw(), 0
        return self.x.cpu().numpy().copy(), {}

    def sail(self, action):
        self.x += 0.1 * torch.as_tensor(action, device=self.device).clamp(-1, 1)
        if self.swell:
            self.x += self.swell * (self.draw() - 0.5)
        self.steps += 1
        return self.x[0] >= 1.5, self.x[0] <= -0.3

    def step(self, action):
        docked, wrecked = self.sail(action)
        delay = -1.0
        arrival = 3.0 * docked
        wreck = -self.fine * wrecked
        reward = delay + arrival + wreck
        seen, info = self.x.cpu().numpy().copy(), {"is_success": bool(docked)}
        return seen, reward.item(), bool(docked | wrecked), self.steps >= LIMIT, info


class Raw(Ferry):
    """It hands out its tensors, for a learner on the same device.

    They have gradients, so that NumPy refuses them on a CPU as it does on a GPU.
    """

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.x + torch.zeros(1, device=self.device, requires_grad=True)
        return self.x, {}

    def step(self, action):
        docked, wrecked = self.sail(action)
        delay = -1.0
        arrival = 3.0 * docked
        wreck = -self.fine * wrecked
        reward = delay + arrival + wreck
        return self.x, reward, docked | wrecked, self.steps >= LIMIT, {"is_success": docked, "x": self.x}


class Coins(gym.Env):
    """Call each toss. Only a player who has seen the coming draws does better than chance."""

    action_space = gym.spaces.Discrete(2)
    observation_space = gym.spaces.Box(0, 1, (1,))

    def __init__(self, device="cpu", own_generator=False):
        self.device = device
        self.generator = torch.Generator(device) if own_generator else None

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None:
            (self.generator or torch).manual_seed(seed)
        self.steps = 0
        return np.float32([0]), {}

    def step(self, action):
        heads = torch.rand(1, device=self.device, generator=self.generator).item() < 0.5
        self.steps += 1
        return np.float32([self.steps / LIMIT]), float(heads == action), False, self.steps >= LIMIT, {}


def full_ahead(device="cpu"):
    """It is left in training mode, in which it would act at random."""
    layer = torch.nn.Linear(1, 1, device=device)
    torch.nn.init.zeros_(layer.weight)
    torch.nn.init.ones_(layer.bias)
    return torch.nn.Sequential(layer, torch.nn.Dropout(0.5))
