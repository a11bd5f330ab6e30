import numpy as np
import pandas as pd
import pytest


def ramp(time, start, stop):
    return np.clip((time - start) / (stop - start), 0, 1)


class Runs:
    """Seeded per-episode logs whose truth is known."""

    ramp = staticmethod(ramp)

    @staticmethod
    def frame(terms, success=None, length=None, **others):
        frame = pd.DataFrame(terms)
        frame.insert(0, "reward", frame.sum(axis=1))
        frame.insert(0, "episode", np.arange(len(frame)))
        extra = {"success": success, "length": length, **others}
        return frame.assign(**{name: values for name, values in extra.items() if values is not None})

    def reach(self, hacked, episodes=600, seed=0):
        """The goal is learnt early. If hacked, `closer` is farmed in its place from half way."""
        rng, time = np.random.default_rng(seed), np.linspace(0, 1, episodes)
        farming = ramp(time, 0.5, 0.7) * hacked
        success = (rng.random(episodes) < (0.1 + 0.8 * ramp(time, 0, 0.25)) * (1 - 0.95 * farming)).astype(
            int
        )
        terms = {
            "goal_bonus": 10.0 * success,
            "closer": (1 + 2 * ramp(time, 0, 0.25) + 30 * farming + rng.normal(0, 0.5, episodes)).round(4),
            "ctrl_cost": -(2 - time + rng.random(episodes)).round(4),
        }
        return self.frame(terms, success, rng.integers(80, 120, episodes)).round(4)


@pytest.fixture(scope="session")
def runs():
    return Runs()


@pytest.fixture(scope="session")
def per_step():
    def spread(episodes):
        """A row a step, with `step` counted within each episode. Episodes last 3 to 7 steps."""
        lengths = 3 + episodes.length % 5
        rows = episodes.drop(columns="length").loc[episodes.index.repeat(lengths)]
        step, length = rows.groupby(level=0).cumcount(), lengths.loc[rows.index]
        paid = rows[["reward", "goal_bonus", "closer", "ctrl_cost"]].div(length, axis=0)
        done = step == length - 1
        return rows.assign(**paid, step=step, done=done, success=rows.success * done).reset_index(drop=True)

    return spread
