"""A fingertip pushes a round puck onto a mark, in MuJoCo. It often starts on the wrong side of the puck."""

import gymnasium as gym
import mujoco
import numpy as np

SCENE = """
<mujoco>
  <option timestep="0.01" integrator="implicitfast"/>
  <default><joint type="slide" range="-0.5 0.5"/><geom friction="0.3"/></default>
  <worldbody>
    <body name="finger">
      <joint name="x" axis="1 0 0"/><joint name="y" axis="0 1 0"/>
      <geom type="sphere" size="0.02" mass="0.5"/>
    </body>
    <body name="puck">
      <joint axis="1 0 0" damping="3"/><joint axis="0 1 0" damping="3"/>
      <geom type="cylinder" size="0.05 0.02" mass="0.2"/>
    </body>
  </worldbody>
  <actuator><velocity joint="x" kv="20"/><velocity joint="y" kv="20"/></actuator>
</mujoco>
"""
TOP_SPEED, TOLERANCE, TOUCHING = 0.4, 0.03, 0.07


class Env(gym.Env):
    def __init__(self):
        self.model = mujoco.MjModel.from_xml_string(SCENE)
        self.data = mujoco.MjData(self.model)
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (10,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        finger, mark = (np.array([np.cos(a), np.sin(a)]) for a in self.np_random.uniform(0, 2 * np.pi, 2))
        puck = self.np_random.uniform(-0.05, 0.05, 2)
        self.data.qpos[:] = *(puck + 0.18 * finger), *puck
        self.mark, self.steps = puck + 0.3 * mark, 0
        mujoco.mj_forward(self.model, self.data)
        return self.observe(), {}

    def observe(self):
        return np.concatenate([self.data.qpos, self.data.qvel, self.mark])

    def step(self, action):
        action = np.clip(action, -1, 1)
        self.data.ctrl[:] = TOP_SPEED * action
        mujoco.mj_step(self.model, self.data, nstep=5)
        self.steps += 1
        finger, puck = self.data.qpos[:2], self.data.qpos[2:]
        to_mark = float(np.linalg.norm(puck - self.mark))
        to_puck = max(float(np.linalg.norm(finger - puck)) - TOUCHING, 0.0)
        placed = to_mark < TOLERANCE
        reward = -to_mark - 0.2 * to_puck - 0.005 * float(action @ action) + 10.0 * placed
        return self.observe(), reward, placed, self.steps >= 200, {"is_success": placed}


def expert(env):
    """Circle the puck until behind it, then push through its centre."""
    finger, puck = env.data.qpos[:2], env.data.qpos[2:]
    outward = (finger - puck) / np.linalg.norm(finger - puck)
    behind = np.arctan2(*(puck - env.mark)[::-1])
    turn = (behind - np.arctan2(*outward[::-1]) + np.pi) % (2 * np.pi) - np.pi
    around = np.array([-outward[1], outward[0]]) * np.clip(2 * turn, -1, 1)
    inward = 1.0 if abs(turn) < 0.35 else 20 * (np.linalg.norm(finger - puck) - TOUCHING - 0.01)
    velocity = around - inward * outward
    return velocity / max(np.abs(velocity).max(), 1)
