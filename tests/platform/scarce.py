"""Simulators of which there cannot be many."""

import fcntl
import os
import socket
import time
from pathlib import Path

import numpy as np
from corridor import Flawed

WORLDS = []


class OnePort(Flawed):
    def __init__(self, port):
        super().__init__()
        self.server = socket.create_server(("127.0.0.1", port))


class OneServerAProcess(Flawed):
    def __init__(self, port):
        super().__init__()
        WORLDS[:] = WORLDS or [socket.create_server(("127.0.0.1", port))]


class LockFile(Flawed):
    """The lock outlives a process that is killed."""

    def __init__(self, path):
        super().__init__()
        self.lock = Path(path)
        self.lock.touch(exist_ok=False)

    def close(self):
        self.lock.unlink()


class Queued(Flawed):
    def __init__(self, path):
        super().__init__()
        self.licence = os.open(path, os.O_CREAT)
        fcntl.flock(self.licence, fcntl.LOCK_EX)


class Aborting(Flawed):
    def __init__(self):
        super().__init__()
        WORLDS.append(self)
        if len(WORLDS) > 1:
            os._exit(9)


class DefaultClient(Flawed):
    """As with PyBullet where a call lacks the client id: only the first world of a process ever moves."""

    def __init__(self):
        super().__init__()
        self.client = len(WORLDS)
        WORLDS.append(0)

    def reset(self, **options):
        WORLDS[self.client] = 0
        return super().reset(**options)

    def step(self, action):
        WORLDS[0] = max(WORLDS[0] + (0, 1, -1)[action], 0)
        return super().step({0: 0, 1: 1, -1: 2}[np.sign(WORLDS[self.client] - self.position)])


class Logged(Flawed):
    """Notes each instance that is made."""

    def __init__(self, path, seconds=0):
        super().__init__()
        time.sleep(seconds)
        with Path(path).open("a") as log:
            print(os.getpid(), file=log)


class StartsAtReset(Logged):
    seconds = 1.1

    def reset(self, **options):
        time.sleep(self.seconds)
        self.seconds = 0
        return super().reset(**options)


class Single(Logged):
    single_instance = True


class GlobalNoise(Flawed):
    def observe(self):
        return super().observe() + np.random.random()


class Ageing(Flawed):
    episodes = 0

    def reset(self, **options):
        self.episodes += 1
        return super().reset(**options)

    def step(self, action):
        seen, reward, *rest = super().step(action)
        return seen, reward + (self.episodes > 8), *rest


class PaidOnce(Flawed):
    """Only a walk that the survey never takes leaves a mark."""

    def __init__(self):
        super().__init__()
        self.run, self.paid = 0, False

    def reset(self, **options):
        self.run = 0
        return super().reset(**options)

    def step(self, action):
        seen, _, *rest = super().step(0)
        self.run = self.run + 1 if action == 2 - self.steps % 2 else 0
        prize = self.run == 30 and not self.paid
        self.paid |= prize
        return seen, float(prize), *rest
