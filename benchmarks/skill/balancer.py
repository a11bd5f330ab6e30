"""A robot balances on two wheels and follows orders for speed and turn while it is jostled, in MuJoCo."""

import gymnasium as gym
import mujoco
import numpy as np

WHEEL = """<body pos="0 {1} 0"><joint name="{0}" axis="0 1 0" damping="0.002" armature="0.002"/>
  <geom type="ellipsoid" size="0.08 0.03 0.08" mass="0.3"/></body>"""
SCENE = f"""
<mujoco>
  <option timestep="0.005" integrator="implicitfast"/>
  <worldbody>
    <geom type="plane" size="0 0 0.1"/>
    <body name="chassis" pos="0 0 0.08">
      <freejoint/><geom type="box" pos="0 0 0.22" size="0.04 0.1 0.18" mass="3"/>
      {WHEEL.format("left", 0.15)}{WHEEL.format("right", -0.15)}
    </body>
  </worldbody>
  <actuator><motor joint="left" gear="1.2"/><motor joint="right" gear="1.2"/></actuator>
</mujoco>
"""
TOP_SPEED, TOP_TURN, TIPPED, SHOVE, SENSOR_NOISE = 1.2, 1.5, 0.7, 2.0, 0.01
ALIVE, FALL = 0.1, 5.0


class Env(gym.Env):
    def __init__(self):
        self.model = mujoco.MjModel.from_xml_string(SCENE)
        self.data = mujoco.MjData(self.model)
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (6,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        lean, self.steps = self.np_random.uniform(-0.1, 0.1), 0
        self.data.qpos[3:7] = np.cos(lean / 2), 0, np.sin(lean / 2), 0
        mujoco.mj_forward(self.model, self.data)
        return self.sense(), {}

    def motion(self):
        """Pitch, its rate, speed over the ground and rate of turn."""
        axes = self.data.body("chassis").xmat.reshape(3, 3)
        speed = self.data.qvel[0] * axes[1, 1] - self.data.qvel[1] * axes[0, 1]
        return np.array([-np.arcsin(axes[2, 0]), self.data.qvel[4], speed, axes[2] @ self.data.qvel[3:6]])

    def sense(self):
        if self.steps % 100 == 0:
            self.order = self.np_random.uniform(-1, 1, 2) * (TOP_SPEED, TOP_TURN)
        self.reading = self.motion() + self.np_random.normal(0, SENSOR_NOISE, 4)
        return np.concatenate([self.reading, self.order])

    def step(self, action):
        self.data.ctrl[:] = action = np.clip(action, -1, 1)
        self.data.body("chassis").xfrc_applied[:2] = self.np_random.normal(0, SHOVE, 2)
        mujoco.mj_step(self.model, self.data, nstep=6)
        self.steps += 1
        speed_error, turn_error = self.motion()[2:] - self.order
        fallen = bool(self.data.body("chassis").xmat[8] < np.cos(TIPPED))
        tracking = np.exp(-((speed_error / 0.4) ** 2)) + 0.5 * np.exp(-((turn_error / 0.5) ** 2))
        effort = 0.02 * action @ action
        reward = -FALL if fallen else float(ALIVE + tracking - effort)
        return self.sense(), reward, fallen, self.steps >= 300, {}


def expert(env):
    """Lean towards the speed that is ordered, drive the wheels under that lean, and steer by their gap."""
    pitch, pitch_rate, speed, turn = env.reading
    lean = np.clip(0.3 * (env.order[0] - speed), -0.3, 0.3)
    drive, steer = 3.0 * (pitch - lean) + 0.45 * pitch_rate, 0.25 * (env.order[1] - turn)
    return np.clip([drive - steer, drive + steer], -1, 1)
