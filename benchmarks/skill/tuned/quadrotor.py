"""A quadrotor flies to a point and hovers there in gusts, in MuJoCo. The actions are its rotors' thrusts."""

import gymnasium as gym
import mujoco
import numpy as np

MASS, ARM, DRAG_TORQUE, GRAVITY = 1.0, 0.12, 0.02, 9.81
HOVER = MASS * GRAVITY / 4
# What a newton at each rotor gives: lift, then the torques of roll, pitch and yaw.
MIXER = np.array([[1, ARM * y, -ARM * x, DRAG_TORQUE * x * y] for x in (1, -1) for y in (1, -1)])
UNMIXER = np.linalg.inv(MIXER.T)
ROTORS = "".join(f'<motor site="hub" gear="0 0 1 {roll} {pitch} {yaw}"/>' for _, roll, pitch, yaw in MIXER)
SCENE = f"""
<mujoco>
  <option timestep="0.01"/>
  <worldbody>
    <body name="frame">
      <freejoint/><site name="hub"/>
      <inertial pos="0 0 0" mass="{MASS}" diaginertia="0.015 0.015 0.025"/>
    </body>
  </worldbody>
  <actuator>{ROTORS}</actuator>
</mujoco>
"""
TARGET = np.array([0.0, 0.0, 2.0])


class Env(gym.Env):
    def __init__(self):
        self.model = mujoco.MjModel.from_xml_string(SCENE)
        self.data = mujoco.MjData(self.model)
        self.action_space = gym.spaces.Box(-1, 1, (4,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (18,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[:3] = TARGET + self.np_random.uniform(-1, 1, 3) * (1.5, 1.5, 1)
        self.data.qvel[:] = self.np_random.uniform(-0.3, 0.3, 6)
        self.steps = 0
        mujoco.mj_forward(self.model, self.data)
        return self.observe(), {}

    def attitude(self):
        matrix = np.empty(9)
        mujoco.mju_quat2Mat(matrix, self.data.qpos[3:])
        return matrix.reshape(3, 3)

    def observe(self):
        return np.concatenate([TARGET - self.data.qpos[:3], self.attitude().ravel(), self.data.qvel])

    def step(self, action):
        action = np.clip(action, -1, 1)
        self.data.ctrl[:] = HOVER * (1 + 0.6 * action)
        self.data.xfrc_applied[1, :3] = self.np_random.normal(0, 0.5, 3) - 0.1 * self.data.qvel[:3]
        mujoco.mj_step(self.model, self.data, nstep=3)
        self.steps += 1
        distance = float(np.linalg.norm(TARGET - self.data.qpos[:3]))
        crashed = bool(self.data.qpos[2] < 0.1 or distance > 4 or self.attitude()[2, 2] < 0)
        spin = 0.02 * float(np.linalg.norm(self.data.qvel[3:]))
        effort = 0.01 * float(action @ action)
        reward = 1 / (1 + distance**2) - spin - effort - 5.0 * crashed
        return self.observe(), reward, crashed, self.steps >= 300, {}


def expert(env):
    """Cascaded control: the position error sets a force, and the frame is turned to point along it."""
    attitude, velocity, rates = env.attitude(), env.data.qvel[:3], env.data.qvel[3:]
    wanted = np.clip(7 * (TARGET - env.data.qpos[:3]) - 4.2 * velocity, -6, 6)
    force = MASS * np.add(wanted, (0, 0, GRAVITY))
    along = attitude.T @ force
    lean = np.array([-along[1], along[0], 0]) / np.linalg.norm(force)
    torque = 1.8 * lean - (0.27, 0.27, 0.05) * rates
    return np.clip((UNMIXER @ (along[2], *torque) / HOVER - 1) / 0.6, -1, 1)
