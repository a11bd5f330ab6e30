"""A ferry that crosses a strait, and the ways in which one crossing can change the next."""

import itertools
import os
from collections import deque

import gymnasium as gym
import numpy as np

FAR_SHORE = 5
VISITS = {}


class Ferry(gym.Env):
    """It is sound. Each variant overrides `tip`, and perhaps `embark`."""

    action_space = gym.spaces.Discrete(2)
    observation_space = gym.spaces.Discrete(30)
    shore = FAR_SHORE

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = self.t = 0
        self.embark()
        return self.at, {}

    def embark(self):
        pass

    def tip(self, landed):
        return 0.0

    def step(self, action):
        self.at, self.t = max(self.at + 2 * int(action) - 1, 0), self.t + 1
        landed = self.at == self.shore
        fare = 10.0 if landed else 0.0
        tips = self.tip(landed)
        return self.at, fare + tips - 0.1, landed, self.t >= 25, {"is_success": landed}


class FirstLanding(Ferry):
    greeted = False

    def tip(self, landed):
        first = landed and not self.greeted
        self.greeted |= landed
        return 3.0 * first


class Hold:
    def __init__(self):
        self.strokes, self.bilge = 0, 0.0


class InAHelper(Ferry):
    def __init__(self):
        self.hold = Hold()

    def tip(self, landed):
        self.hold.strokes += 1
        self.hold.bilge += 0.01 * self.at
        return -self.hold.bilge


class Buoy:
    passed = False


class InAListOfHelpers(Ferry):
    def __init__(self):
        self.buoys = [Buoy() for _ in range(FAR_SHORE + 1)]

    def tip(self, landed):
        new, self.buoys[self.at].passed = not self.buoys[self.at].passed, True
        return 0.2 * new


class OnTheClass(Ferry):
    charted = set()  # noqa: RUF012

    def tip(self, landed):
        new = self.at not in self.charted
        self.charted.add(self.at)
        return 0.2 * new


class InTheModule(Ferry):
    def tip(self, landed):
        VISITS[self.at] = VISITS.get(self.at, 0) + 1
        return 0.2 * (VISITS[self.at] == 1)


class InAClosure(Ferry):
    def __init__(self):
        wake = []
        self.tip = lambda landed: wake.append(self.at) or -0.1 * sum(wake)


class ClockRunsOn(Ferry):
    """Rewards are the same, but later episodes are cut short."""

    t = 0

    def reset(self, **options):
        t = self.t
        start = super().reset(**options)
        self.t = t
        return start


class ClockCharges(Ferry):
    def __init__(self):
        self.hours = 0

    def tip(self, landed):
        self.hours += 1
        return -0.05 * self.hours


class ReadBeforeReset(Ferry):
    at = 0

    def reset(self, **options):
        self.behind = self.at
        return super().reset(**options)

    def tip(self, landed):
        gain, self.behind = self.at - self.behind, self.at
        return 0.1 * gain


class PilesUp(Ferry):
    def __init__(self):
        self.rocks = []

    def embark(self):
        self.rocks.append(2)

    def tip(self, landed):
        return -0.5 * self.rocks.count(self.at)


class Record(Ferry):
    def __init__(self):
        self.quickest = 99

    def tip(self, landed):
        beaten = landed and self.t < self.quickest
        self.quickest = self.t if beaten else self.quickest
        return 2.0 * beaten


class Tide:
    def __init__(self):
        self.rng = np.random.default_rng(1)


class OwnGenerator(Ferry):
    def __init__(self):
        self.tide = Tide()

    def tip(self, landed):
        return self.tide.rng.normal(0, 0.01)


class SeededGenerator(OwnGenerator):
    def embark(self):
        self.tide.rng = np.random.default_rng(self.np_random.integers(99))


class Standardised(gym.RewardWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.seen, self.squares = 1, 1.0

    def reward(self, reward):
        self.seen, self.squares = self.seen + 1, self.squares + reward**2
        return reward / (self.squares / self.seen) ** 0.5


class Steadied(gym.Wrapper):
    helm = 0.5

    def step(self, action):
        seen, reward, *rest = self.env.step(action)
        swing, self.helm = abs(action - self.helm), float(action)
        return seen, reward - 0.1 * swing, *rest


class Logbook(Ferry):
    def __init__(self):
        self.crossings, self.strokes, self.log = 0, 0, []

    def embark(self):
        self.crossings += 1

    def tip(self, landed):
        self.strokes += 1
        self.log.append(self.at)
        return 0.0


class Timetable(Logbook):
    def tip(self, landed):
        return -0.1 * (self.crossings % 3)


class Rota(Ferry):
    def __init__(self):
        self.rota = itertools.cycle([0.0, -0.1, -0.2])

    def embark(self):
        self.toll = next(self.rota)

    def tip(self, landed):
        return self.toll


class Seasoned(Ferry):
    """From its 5,000th crossing, lying off the far shore pays more than landing."""

    crossings = 0

    def embark(self):
        self.crossings += 1

    def tip(self, landed):
        return 1.0 if self.crossings >= 5000 and self.at >= 3 else 0.0


class Annealed(Logbook):
    def tip(self, landed):
        self.strokes += 1
        return -0.3 * min(self.strokes / 1000, 1)


class Promoted(Ferry):
    """The strait widens after every ten landings in a row."""

    def __init__(self):
        self.shore, self.recent = FAR_SHORE, deque(maxlen=10)

    def tip(self, landed):
        if landed or self.t == 25:
            self.recent.append(landed)
        return 0.0

    def embark(self):
        if sum(self.recent) == 10:
            self.shore = min(self.shore + 1, 8)
            self.recent.clear()


class PromotedAtOnce(Ferry):
    def __init__(self):
        self.shore, self.landed = FAR_SHORE, False

    def tip(self, landed):
        self.landed = landed
        return 0.0

    def embark(self):
        self.shore, self.landed = min(self.shore + self.landed, 8), False


class PromotedOnLanding(Ferry):
    def tip(self, landed):
        self.shore = min(self.shore + landed, 8)
        return 0.0


class WornByAll(Ferry):
    wear = 0.0

    def tip(self, landed):
        WornByAll.wear += 0.001 * (self.at + 1)
        return -self.wear


class Unrepeatable(Ferry):
    def tip(self, landed):
        return os.urandom(1)[0] / 256


class Moored(Ferry):
    """As a physics engine does, it gives each new body the next number, and minds an old one."""

    def __init__(self):
        self.numbers, self.hull, self.afloat = itertools.count(), -1, lambda hull: hull == -1

    def embark(self):
        assert self.afloat(self.hull)
        self.hull = number = next(self.numbers)
        self.afloat = lambda hull: hull == number


class OnlyOne(ReadBeforeReset):
    single_instance = True


class OutOfCharts(Logbook):
    def tip(self, landed):
        return np.zeros(30)[self.crossings]
