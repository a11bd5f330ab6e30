"""What the names of quantities hint at. This chooses what a description mentions, and never a verdict."""

from rewardlint.evidence.words import FAILURE, PENALTY, hints, words

AIMS = frozenset(
    {"worth", "wealth", "equity", "portfolio", "profit", "profits", "pnl", "revenue", "earnings", "nav"}
    | {"score", "points", "delivered", "deliveries", "served", "throughput", "arrived", "completed"}
    | {"collected", "harvest", "harvested", "yield", "produced", "sold", "cleared", "cleaned", "solved"}
    | {"rescued", "eaten", "laps", "progress", "coverage", "covered", "comfort", "satisfaction", "accuracy"}
)
# Beside one of those, these make it a setting, a record or the opposite.
NOT_THE_AIM = (
    PENALTY
    | FAILURE
    | {"max", "min", "best", "peak", "high", "initial", "start", "target", "weight", "weights", "id", "index"}
    | {
        "not",
        "un",
        "missed",
        "lost",
        "loss",
        "error",
        "violation",
        "violations",
        "remaining",
        "left",
        "steps",
    }
)
LEFT_OVER = frozenset({"prev", "previous", "last", "old", "before", "earlier"})
# The reward's own workings, and what the actions give already.
BOOKKEEPING = frozenset(
    {"reward", "rewards", "rew", "shaping", "potential", "mask", "seed", "random", "rng", "action", "actions"}
    | {"buf"}  # As in legged_gym's `obs_buf` and `reset_buf`.
)
# A name made of these alone is a flag that the ending gives already. `jobs_done` is not.
ENDING = frozenset({"is", "done", "ended", "terminated", "truncated", "success", "time", "limit"})


def is_bookkeeping(name: str) -> bool:
    # Gymnasium's RecordEpisodeStatistics puts return, length and seconds under `episode`.
    is_statistic = name in ("episode.r", "episode.l", "episode.t")
    return is_statistic or hints(name, BOOKKEEPING) or ENDING.issuperset(words(name.removeprefix("env.")))


def looks_like_the_aim(name: str) -> bool:
    own = name.rpartition(".")[2]
    return hints(own, AIMS) and not hints(own, NOT_THE_AIM | LEFT_OVER) and not name.endswith(("]", ")"))
