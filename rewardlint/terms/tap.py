"""Meter an environment that a vector holds, perhaps in another process, and send its rows out in `info`."""

from typing import Any

from rewardlint.terms.logfile import Row
from rewardlint.terms.meter import Meter
from rewardlint.terms.patch import patch

INFO_KEY = "_rewardlint_rows"


def in_vector_steps(rows: list[Row], now: int, width: int) -> list[Row]:
    """One environment's rows, with steps counted over all of a vector's environments."""
    return [row._replace(step=now - (rows[-1].step - row.step) * width) for row in rows]


def tap(env: Any, per_step: bool) -> bool:
    """Start metering, unless it has started. Says whether it had."""
    if meter := getattr(type(env), "_rewardlint_meter", None):
        meter.per_step = per_step
        return True
    meter = Meter(env, per_step=per_step)
    cut_short: list[Row] = []

    def step(_: Any, action: Any) -> Any:
        result = observation, reward, terminated, truncated, info = beneath().step(action)
        if not (rows := meter.add(reward, terminated, truncated, info)):
            return result
        rows = [*cut_short, *rows]
        cut_short.clear()
        return observation, reward, terminated, truncated, {**info, INFO_KEY: (rows, meter.names)}

    def reset(_: Any, *args: Any, **named: Any) -> Any:
        cut_short.extend(meter.finish())
        return beneath().reset(*args, **named)

    beneath = patch(env, outermost=True, step=step, reset=reset, _rewardlint_meter=meter)
    return False
