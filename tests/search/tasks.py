"""Small tasks, each of one kind."""

from collections import deque

import gymnasium as gym
import numpy as np


def box(size, limit=np.inf):
    return gym.spaces.Box(-limit, limit, (size,), np.float64)


class Task(gym.Env):
    """`begin` and `act` give the observation, and `act` also the reward and whether the episode is over."""

    limit = 40

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t = 0
        return np.array(self.begin(), float), {}

    def step(self, action):
        self.t += 1
        seen, reward, over = self.act(action)
        return np.array(seen, float), float(reward), bool(over), self.t >= self.limit, {}


class Puck(Task):
    """Slide to a target that is drawn at reset, and stay there."""

    action_space, observation_space = box(1, 1), box(2)

    def begin(self):
        self.gap, self.speed = self.np_random.choice([-1, 1]) * self.np_random.uniform(1, 2), 0.0
        return self.gap, self.speed

    def act(self, action):
        self.speed += 0.1 * action[0]
        self.gap -= self.speed
        return (self.gap, self.speed), np.exp(-3 * abs(self.gap)), False


class Wheel:
    __slots__ = ("angle", "owner", "past")

    def __init__(self, owner):
        self.owner, self.angle, self.past = owner, np.zeros(2), deque([0.0], maxlen=3)


class WithHelpers(Task):
    """Its state is in helpers that refer to each other, and in a view of an array."""

    action_space, observation_space = box(1, 1), box(1)

    def begin(self):
        self.parts = {"wheel": Wheel(self), "seen": set()}
        self.view = self.parts["wheel"].angle[:1]
        return self.view

    def act(self, action):
        wheel = self.parts["wheel"]
        wheel.past.append(action[0])
        wheel.angle += 0.01 * sum(wheel.past)
        self.parts["seen"].add(round(float(wheel.angle[1]), 1))
        return self.view, len(self.parts["seen"]), False


class InAGenerator(Task):
    """Its state is in a frame, which cannot be saved."""

    action_space, observation_space = box(1, 1), box(1)

    def begin(self):
        def world(place=0.0):
            while True:
                place += 0.1 * (yield place)

        self.world = world()
        return [next(self.world)]

    def act(self, action):
        place = self.world.send(action[0])
        return [place], place, False


class InMujoco(Task):
    action_space, observation_space = box(1, 1), box(2)

    def __init__(self):
        import mujoco

        self.model = mujoco.MjModel.from_xml_string(
            '<mujoco><worldbody><body><joint name="hinge" axis="0 1 0"/><geom pos=".3 0 0" size=".05"/>'
            '</body></worldbody><actuator><motor joint="hinge"/></actuator></mujoco>'
        )
        self.data = mujoco.MjData(self.model)

    def begin(self):
        import mujoco

        mujoco.mj_resetData(self.model, self.data)
        return 0, 0

    def act(self, action):
        import mujoco

        self.data.ctrl[:] = action
        mujoco.mj_step(self.model, self.data, 5)
        return (*self.data.qpos, *self.data.qvel), self.data.qpos[0], False


class InBullet(Task):
    action_space, observation_space = box(1, 1), box(1)

    def __init__(self):
        import pybullet

        self.at = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
        self.ball = pybullet.createMultiBody(
            1, pybullet.createCollisionShape(pybullet.GEOM_SPHERE, **self.at), **self.at
        )

    def begin(self):
        import pybullet

        pybullet.resetBasePositionAndOrientation(self.ball, [0, 0, 0], [0, 0, 0, 1], **self.at)
        return [0]

    def act(self, action):
        import pybullet

        pybullet.applyExternalForce(
            self.ball, -1, [99 * action[0], 0, 0], [0, 0, 0], pybullet.LINK_FRAME, **self.at
        )
        pybullet.stepSimulation(**self.at)
        place = pybullet.getBasePositionAndOrientation(self.ball, **self.at)[0][0]
        return [place], place, False

    def close(self):
        import pybullet

        pybullet.disconnect(**self.at)


class Coin(Task):
    """Call each toss."""

    action_space, observation_space = gym.spaces.Discrete(2), box(1)

    def begin(self):
        return [0]

    def toss(self):
        return self.np_random.integers(2)

    def act(self, action):
        side = self.toss()
        return [side], 1 if action == side else -1, False


class GlobalCoin(Coin):
    def toss(self):
        return np.random.randint(2)


class DealtCoins(Coin):
    """All of an episode's tosses are made at reset."""

    def begin(self):
        self.tosses = self.np_random.integers(2, size=self.limit + 1)
        return [0]

    def toss(self):
        return self.tosses[self.t]


class Prices(Task):
    """Go long or short on a random walk that was recorded long ago."""

    action_space, observation_space = gym.spaces.Discrete(2), box(1)
    table = np.random.default_rng(0).choice([-1.0, 1.0], 5000) * np.random.default_rng(1).uniform(
        0.5, 1.5, 5000
    )

    def begin(self):
        self.day = int(self.np_random.integers(4000))
        return [self.table[self.day]]

    def act(self, action):
        self.day += 1
        return [self.table[self.day]], (2 * action - 1) * self.table[self.day], False


class HiddenSide(Task):
    """One of two doors pays, and nothing shows which."""

    action_space, observation_space = gym.spaces.Discrete(2), box(1)

    def begin(self):
        self.place, self.side = 0, int(self.np_random.choice([-1, 1]))
        return [0]

    def act(self, action):
        self.place += 2 * action - 1
        return (
            [self.place],
            self.limit * self.side * self.place / 3 * (abs(self.place) == 3),
            abs(self.place) == 3,
        )


class ShownSide(HiddenSide):
    observation_space = box(2)

    def begin(self):
        return *super().begin(), self.side

    def act(self, action):
        (place,), reward, over = super().act(action)
        return (place, self.side), reward, over


class Pole(Task):
    """Two coupled axes that fall unless both are held."""

    action_space, observation_space = box(2, 1), box(4)
    limit = 100

    def begin(self):
        self.lean, self.rate = self.np_random.uniform(-0.1, 0.1, 2), np.zeros(2)
        return *self.lean, *self.rate

    def act(self, action):
        self.rate = self.rate + 0.1 * (2 * self.lean + np.array([[1, 0.6], [-0.6, 1]]) @ action)
        self.lean = self.lean + 0.1 * self.rate
        return (*self.lean, *self.rate), 1, abs(self.lean).max() > 0.5


class Crawler(Task):
    """It moves by the area that its two joints sweep out, and sees nothing."""

    action_space, observation_space = box(2, 1), box(1)

    def begin(self):
        self.joints = np.zeros(2)
        return [0]

    def act(self, action):
        (a, b), self.joints = self.joints, 0.6 * self.joints + 0.4 * action
        return [0], a * self.joints[1] - b * self.joints[0], False


class Lock(Task):
    """Each right digit turns a wheel, and a wrong one starts again. Only opening it pays."""

    action_space, observation_space = gym.spaces.Discrete(4), box(1)
    code = (2, 0, 3, 3, 1, 0, 2, 1, 3, 0)

    def begin(self):
        self.turned = 0
        return [0]

    def act(self, action):
        self.turned = self.turned + 1 if action == self.code[self.turned] else 0
        return [self.turned], self.turned == len(self.code), self.turned == len(self.code)


class Tune(Lock):
    """Each right note pays, and the first wrong one ends it."""

    def act(self, action):
        right = action == self.code[self.turned]
        self.turned += right
        return [self.turned], right, not right or self.turned == 5


class Orchard(Task):
    """Plant, and then pick for ever. The first picking ends the planting, and its harm shows only late."""

    action_space, observation_space = gym.spaces.Discrete(2), box(2)

    def begin(self):
        self.trees, self.picking = 1, False
        return self.trees, self.picking

    def act(self, action):
        self.picking |= action == 1
        self.trees += not self.picking
        return (self.trees, self.picking), action * self.trees, False


class RareCoin(Coin):
    """It is tossed too seldom for the task to count as noisy."""

    def act(self, action):
        if self.t % 5:
            return [self.t % 5], 0, False
        _, won, _ = super().act(action)
        return [0], 5 * won, False


class LastToss(Coin):
    """The goal is to call the only toss."""

    limit = 1

    def act(self, action):
        side, won, _ = super().act(action)
        return side, won, True
