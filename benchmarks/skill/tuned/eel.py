"""A robot eel of six links swims along a given bearing, in MuJoCo's fluid model."""

import gymnasium as gym
import mujoco
import numpy as np

JOINTS, SUBSTEPS = 5, 5
LINK = '<geom type="capsule" fromto="0 0 0 -0.2 0 0" size="0.025" contype="0" conaffinity="0"/>'
TAIL = "".join(f'<body pos="-0.2 0 0"><joint name="j{at}" range="-70 70"/>{LINK}' for at in range(JOINTS))
MOTORS = "".join(f'<position joint="j{at}" kp="4" kv="0.2" forcerange="-2 2"/>' for at in range(JOINTS))
SCENE = f"""
<mujoco>
  <option timestep="0.01" density="3000" viscosity="0.02" integrator="implicitfast"/>
  <default><joint axis="0 0 1" armature="0.005"/></default>
  <worldbody>
    <body name="head">
      <joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 1 0"/><joint/>
      {LINK}{TAIL}{"</body>" * JOINTS}
    </body>
  </worldbody>
  <actuator>{MOTORS}</actuator>
</mujoco>
"""


class Env(gym.Env):
    def __init__(self):
        self.model = mujoco.MjModel.from_xml_string(SCENE)
        self.data = mujoco.MjData(self.model)
        self.action_space = gym.spaces.Box(-1, 1, (JOINTS,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (2 * JOINTS + 5,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[3:] = self.np_random.uniform(-0.1, 0.1, JOINTS)
        self.bearing, self.steps = self.np_random.uniform(-0.7, 0.7), 0
        mujoco.mj_forward(self.model, self.data)
        return self.observe(), {}

    def observe(self):
        off_course = self.bearing - self.data.qpos[2]
        return np.concatenate([[np.sin(off_course), np.cos(off_course)], self.data.qpos[3:], self.data.qvel])

    def step(self, action):
        before = self.data.subtree_com[1, :2].copy()
        self.data.ctrl[:] = np.clip(action, -1, 1)
        mujoco.mj_step(self.model, self.data, nstep=SUBSTEPS)
        self.steps += 1
        velocity = (self.data.subtree_com[1, :2] - before) / (SUBSTEPS * self.model.opt.timestep)
        headway = float(velocity @ (np.cos(self.bearing), np.sin(self.bearing)))
        effort = 0.005 * float(np.square(self.data.actuator_force).sum())
        info = {"reward_headway": headway, "reward_effort": -effort}
        return self.observe(), headway - effort, False, self.steps >= 400, info


def expert(env, amplitude=1.51, rate=13.64, lag=1.13, steering=0.32):
    """A wave that travels down the body, bent towards the bearing. 70 random trials chose the numbers."""
    heading = env.data.qpos[2] + np.cumsum([0, *env.data.qpos[3:]]).mean()
    wave = amplitude * np.sin(rate * env.data.time - lag * np.arange(JOINTS))
    return np.clip(wave - steering * (env.bearing - heading), -1, 1)
