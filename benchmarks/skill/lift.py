"""A gripper on a gantry picks a block off a table and holds it at a point in the air, in MuJoCo."""

import gymnasium as gym
import mujoco
import numpy as np

FINGER = '<body pos="0 {1} 0"><joint name="{0}" axis="0 {2} 0" range="0 0.04"/><geom class="pad"/></body>'
SCENE = f"""
<mujoco>
  <option timestep="0.005" integrator="implicitfast" cone="elliptic" impratio="10"/>
  <default>
    <joint type="slide" armature="0.1"/>
    <default class="pad"><geom type="box" size="0.015 0.005 0.02" mass="0.05" friction="1.5"/></default>
  </default>
  <worldbody>
    <geom type="plane" size="1 1 0.1"/>
    <body name="hand" gravcomp="1">
      <joint name="x" axis="1 0 0" range="-0.2 0.2"/><joint name="y" axis="0 1 0" range="-0.2 0.2"/>
      <joint name="z" axis="0 0 1" range="0.022 0.3"/>
      <geom type="box" pos="0 0 0.04" size="0.02 0.055 0.01" mass="0.5"/>
      {FINGER.format("left", 0.05, -1)}{FINGER.format("right", -0.05, 1)}
    </body>
    <body name="block"><freejoint/><geom type="box" size="0.02 0.02 0.02" mass="0.05"/></body>
  </worldbody>
  <actuator>
    <velocity joint="x" kv="80"/><velocity joint="y" kv="80"/><velocity joint="z" kv="80"/>
    <position joint="left" kp="300" kv="15"/><position joint="right" kp="300" kv="15"/>
  </actuator>
</mujoco>
"""
TOP_SPEED, STROKE, TOLERANCE = 0.3, 0.04, 0.03


class Env(gym.Env):
    def __init__(self):
        self.model = mujoco.MjModel.from_xml_string(SCENE)
        self.data = mujoco.MjData(self.model)
        self.action_space = gym.spaces.Box(-1, 1, (4,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (29,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[2] = 0.15
        self.data.qpos[5:8] = *self.np_random.uniform(-0.1, 0.1, 2), 0.02
        self.target, self.steps = self.np_random.uniform((-0.1, -0.1, 0.15), (0.1, 0.1, 0.25)), 0
        mujoco.mj_forward(self.model, self.data)
        return self.observe(), {}

    def observe(self):
        hand, block = self.data.qpos[:3], self.data.qpos[5:8]
        return np.concatenate([self.data.qpos, self.data.qvel, block - hand, self.target - block])

    def step(self, action):
        action = np.clip(action, -1, 1)
        self.data.ctrl[:3] = TOP_SPEED * action[:3]
        self.data.ctrl[3:] = STROKE * (action[3] + 1) / 2
        mujoco.mj_step(self.model, self.data, nstep=8)
        self.steps += 1
        hand, block = self.data.qpos[:3], self.data.qpos[5:8]
        to_block, to_target = np.linalg.norm(block - hand), np.linalg.norm(self.target - block)
        raised, there = bool(block[2] > 0.04), bool(to_target < TOLERANCE)
        reach = 0.2 * (1 - np.tanh(10 * to_block))
        carry = raised * (0.3 + 0.5 * (1 - np.tanh(5 * to_target)))
        reward = float(reach + carry + 0.5 * there - 0.005 * action[:3] @ action[:3])
        return self.observe(), reward, False, self.steps >= 150, {"is_success": there}


def expert(env):
    """Come down on the block with open fingers, close them, and carry it."""
    hand, block = env.data.qpos[:3], env.data.qpos[5:8]
    offset, closed = block - hand, env.data.qpos[3:5].sum() > 0.045
    around = np.linalg.norm(offset) < (0.025 if closed else 0.012)
    if around and closed:
        offset = env.target - block
    elif np.linalg.norm(offset[:2]) > 0.015:
        offset[2] += 0.05
    return np.append(np.clip(50 * offset, -1, 1), 1.0 if around else -1.0)
