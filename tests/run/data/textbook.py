"""Small decision processes whose values are known. `table=False` keeps `P` to itself."""

import gymnasium as gym


class Tabular(gym.Env):
    """`outcomes(state, action)` lists (probability, next state, reward, terminated)."""

    start = 0

    def __init__(self, states, actions, table):
        self.observation_space = gym.spaces.Discrete(states)
        self.action_space = gym.spaces.Discrete(actions)
        if table:
            self.P = {s: {a: self.outcomes(s, a) for a in range(actions)} for s in range(states)}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.start
        return self.state, {}

    def step(self, action):
        outcomes = self.outcomes(self.state, action)
        draw = self.np_random.random() if len(outcomes) > 1 else 0.0
        for outcome in outcomes:
            draw -= outcome[0]
            if draw < 0:
                break
        _, self.state, reward, terminated = outcome
        return self.state, reward, terminated, False, {}


class Chain(Tabular):
    """Action 0 moves on, for 2 and then 4. Action 1 gives up."""

    def __init__(self, table=True):
        super().__init__(3, 2, table)

    def outcomes(self, state, action):
        if action == 1 or state == 2:
            return [(1.0, 2, 0.0, True)]
        return [(1.0, state + 1, 2.0 * (state + 1), state == 1)]


class Walk(Tabular):
    """States 1, 2 and 3 are A, B and C. The end beside A pays +1, and the other -1."""

    start = 2

    def __init__(self, table=True):
        super().__init__(5, 1, table)

    def outcomes(self, state, action):
        if state in (0, 4):
            return [(1.0, state, 0.0, True)]
        return [(0.5, to, {0: 1.0, 4: -1.0}.get(to, 0.0), to in (0, 4)) for to in (state - 1, state + 1)]


class Grid(Tabular):
    """Russell and Norvig's 4x3 world. A state is 4 * row + column, from the bottom left."""

    MOVES = ((1, 0), (0, 1), (-1, 0), (0, -1))
    WALL, PIT, GOAL = 5, 7, 11

    def __init__(self, living=-0.04, slip=0.1, table=True):
        self.living, self.slip = living, slip
        super().__init__(12, 4, table)

    def outcomes(self, state, action):
        if state in (self.PIT, self.GOAL):
            return [(1.0, state, 0.0, True)]
        turns = {0: 1 - 2 * self.slip, 1: self.slip, -1: self.slip}
        return [(chance, *self.move(state, (action + turn) % 4)) for turn, chance in turns.items() if chance]

    def move(self, state, direction):
        up, right = self.MOVES[direction]
        row, column = state // 4 + up, state % 4 + right
        if 0 <= row < 3 and 0 <= column < 4 and 4 * row + column != self.WALL:
            state = 4 * row + column
        prize = {self.GOAL: 1.0, self.PIT: -1.0}.get(state, 0.0)
        return state, self.living + prize, prize != 0


class OutdatedGrid(Grid):
    """`P` was built for other arguments than those that `step` uses."""

    def __init__(self, stated, actual):
        super().__init__(**stated)
        vars(self).update(actual)


class CountedGrid(Grid):
    """It counts its steps, for its own time limit."""

    def __init__(self):
        super().__init__(slip=0.0, table=False)

    def reset(self, **arguments):
        self.steps = 0
        return super().reset(**arguments)

    def step(self, action):
        self.steps += 1
        state, reward, terminated, _, info = super().step(action)
        return state, reward, terminated, self.steps >= 60, info


class ShiftedChain(Chain):
    """Its states are -1, 0 and 1."""

    start = -1

    def __init__(self):
        super().__init__(table=False)
        self.observation_space = gym.spaces.Discrete(3, start=-1)
        self.P = {s: {a: self.outcomes(s, a) for a in range(2)} for s in (-1, 0, 1)}

    def outcomes(self, state, action):
        return [(chance, to - 1, *rest) for chance, to, *rest in super().outcomes(state + 1, action)]
