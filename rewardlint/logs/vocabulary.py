"""What training libraries and people call their columns. Each list runs from the surest name down."""

import re
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache

from rewardlint.evidence.words import PENALTY, REWARD
from rewardlint.evidence.words import SUCCESS as GOAL_WORDS
from rewardlint.evidence.words import words as split_words

RUN = ("run", "run_id", "run_name", "trial_id", "behaviour")
# These name runs only where the counters bear that out.
MAYBE_RUN = ("trial", "experiment", "target", "algorithm", "algo", "method", "variant", "condition", "seed")
# These set evaluation apart from training.
PHASE = ("mode", "phase", "split")
ENV = (
    "env", "env_id", "env_idx", "env_index", "env_num", "environment", "worker", "worker_id", "rank",
    "actor_id", "agent_id", "agent",
)  # fmt: skip
EPISODE = (
    "episode", "episode_id", "episode_idx", "episode_index", "episode_num", "episode_number", "episode_no",
    "ep", "ep_id", "ep_idx", "eps_id", "episodes",
)  # fmt: skip
ITERATION = ("iteration", "training_iteration", "iterations", "iter", "it", "epoch", "update", "generation")
STEP = (
    "total_timesteps", "timesteps_total", "num_env_steps_sampled_lifetime", "num_env_steps_sampled",
    "global_step", "global_steps", "env_step", "env_steps", "total_steps", "num_timesteps", "train_step",
    "training_step", "step", "timestep", "time_step", "timesteps", "steps", "num_steps", "frame", "frames",
    *ITERATION, "t",
)  # fmt: skip
TOTAL = (
    "reward", "r", "ep_rew_mean", "episode_return_mean", "episode_reward_mean", "mean_reward", "total_reward",
    "reward_total", "total_reward_mean", "episode_reward", "episode_return", "episodic_return",
    "episodic_reward", "ep_reward", "ep_return", "ep_rew", "return", "total", "total_return", "sum_reward",
    "reward_sum", "step_reward", "rew_total", "r_total", "rew", "rewards", "returns", "mean_return",
    "reward_mean", "return_mean", "avg_reward", "average_reward", "avg_return", "average_return",
    "mean_episode_reward", "mean_episode_return",
)  # fmt: skip
SUCCESS = (
    "success", "is_success", "success_rate", "is_success_mean", "success_mean", "success_rate_mean",
    "episode_success", "mean_success", "succeeded", "successful", "successes", "task_success", "solved",
    "goal_reached", "reached_goal", "won", "win_rate",
)  # fmt: skip
LENGTH = (
    "length", "l", "ep_len_mean", "episode_len_mean", "mean_episode_length", "episode_length", "episode_len",
    "episodic_length", "avg_episode_length", "mean_ep_length", "total_timesteps_mean", "ep_len", "ep_length",
    "episode_steps", "ep_steps", "len", "n_steps", "num_steps", "steps", "timesteps",
)  # fmt: skip
CAUSE = ("ending", "end_reason", "termination_reason", "termination", "done_reason", "outcome", "ended_by")
END_FLAGS = ("terminated", "truncated", "done", "terminal", "timeout", "time_out")
# What a column of causes holds on the steps that end nothing.
GOING_ON = ("running", "ongoing", "in_progress", "continue", "alive", "nan")

# RLlib's folders for what is not the learner's. It logs most figures both in one of them and outside it.
RLLIB_FOLDER = re.compile(r"(?<![^/])(ray/tune|sampler_results|env_runners|env_runner_results)/")
# rl_games logs these against frames, iterations and seconds. Its terms go by iteration.
RL_GAMES = re.compile(
    r"(?P<shaped>shaped_)?(?P<what>rewards\d*|episode_lengths)/(?P<axis>step|frame|iter|time)"
)

# Folders of a logger that hold terms and nothing else.
TERM_FOLDER = re.compile(
    r"(.*/)?(terms?|reward_(terms?|components?|parts)|episode_rewards?|rewards?|rew|components)/"
)
# Libraries that log terms per second, or without the time step, beside a total that is not.
RESCALED_TERM = re.compile(r"(.*/)?(episode_reward/|episode/rew_)|eval/episode_reward_")
MEAN_TERM = re.compile(r"(.*/)?rewards/.+/mean$")
ENDING_FOLDER = re.compile(r"(.*/)?(episode_)?terminations?/")
# Folders of a logger that hold the learner's own figures.
OTHER_FOLDER = re.compile(
    r"(.*/)?(loss|losses|time|timers|perf|policy|learners?|learning|sampler_perf|counters|system|config"
    r"|connector_metrics|fault_tolerance|hist_stats|curriculum|obs|observation|action)/|(train|training)/(?!rew)"
)
# RLlib's total again, for each agent or policy.
SHARED_TOTAL = re.compile(r"(.*/)?((agent|module)_episode_returns?|policy_reward)_\w+/")
PAYMENT_WORDS = REWARD | PENALTY | {"r", "term", "bonus", "shaping"}
SUM_WORDS = frozenset({"total", "sum", "return", "returns", "score", "scores"})
# What people put beside "reward" when they mean all of it, and when they mean a statistic of that.
WHOLE_WORDS = frozenset({
    "episode", "episodes", "ep", "episodic", "total", "sum", "cumulative", "mean", "avg", "average", "per",
    "train", "training", "eval", "evaluation", "test", "rollout", "charts", "environment",
})  # fmt: skip
WINDOW_WORDS = frozenset({
    "moving", "rolling", "running", "smoothed", "smooth", "ma", "ema", "window", "last", "recent", "best",
    "worst", "avg", "average", "mean", "normalized", "normalised", "norm", "scaled", "clipped", "raw", "per",
})  # fmt: skip
STATISTICS = frozenset({"std", "stdev", "stddev", "var", "variance", "sem", "min", "max", "median"})
LEARNER_WORDS = frozenset({
    "loss", "losses", "entropy", "kl", "lr", "learning", "grad", "gradient", "clip", "epsilon", "fps",
    "sps", "value",
    "advantage", "explained", "updates", "cumulative", "cum", "running", "discounted", "smoothed", "weight",
    "coef", "id", "idx", "index", "pid", "unnamed", "obs", "observation", "instantaneous",
    "pred", "predicted", "estimate", "estimated",
})  # fmt: skip
CLOCK_WORDS = frozenset({
    "time", "timestamp", "walltime", "runtime", "elapsed", "duration", "seconds", "sec", "ms", "date",
    "timesteps", "steps", "episodes", "iterations", "num",
})  # fmt: skip
STATE_WORDS = frozenset({"x", "y", "z", "pos", "position", "state", "price", "seed", "count", "metric"})
CURRICULUM_WORDS = frozenset({"curriculum", "difficulty", "terrain", "lesson"})
LEVEL_WORDS = frozenset({"level", "stage"})


@cache
def plain(name: str) -> str:
    """Without letter case, spacing or punctuation: "Info / Mean Reward" is "info/mean_reward"."""
    parts = re.split(r"[/.](?!\d)", unicodedata.normalize("NFKC", name))
    return "/".join("_".join(split_words(part)) for part in parts)


def known_as(header: Sequence[str]) -> list[str]:
    """Plain names, without the folders and axes that a library adds. One that is no use becomes empty."""
    names = [RLLIB_FOLDER.sub("", plain(name)) for name in header]
    logged = set(names)

    def known(name: str) -> str:
        found = RL_GAMES.fullmatch(name.replace("rewards_0", "rewards"))
        if found and f"{name.rpartition('/')[0]}/iter" in logged:
            means = "mean_episode_length" if found["what"] == "episode_lengths" else "mean_reward"
            return means if found["axis"] == "iter" and not found["shaped"] else ""
        # rsl_rl logs its means a second time, with seconds in place of the step.
        again = name.endswith("/time") and leaf(name.removesuffix("/time")) in (
            "mean_reward",
            "mean_episode_length",
        )
        return "" if again or SHARED_TOTAL.match(name) else name

    return [known(name) for name in names]


def copies(header: Sequence[str]) -> set[int]:
    """The columns that repeat an earlier one under another of a library's folders, or that are of no use."""
    first: dict[str, str] = {}
    return {
        column
        for column, (name, logged) in enumerate(zip(known_as(header), map(plain, header), strict=True))
        if not name or first.setdefault(name, logged) != logged
    }


def leaf(name: str) -> str:
    return name.rpartition("/")[2]


def words(name: str) -> set[str]:
    return set(re.split("[/_]", name))


def is_key(name: str) -> bool:
    return leaf(name) in (*RUN, *MAYBE_RUN, *ENV, *EPISODE, *STEP)


def is_wandb_twin(name: str) -> bool:
    return name.upper().endswith(("__MIN", "__MAX"))


def is_twin(name: str, names: Sequence[str]) -> bool:
    """A spread or an extreme of another column. A term that is merely called `max_torque` is not."""
    if name.startswith("term/"):
        return name.endswith("_std") and name.removesuffix("_std") in names
    parts = re.split("([/_])", name)
    if parts[-1] in ("std", "stdev", "stddev") and len(parts) > 1 and parts[-2] == "_":
        return True
    for index, part in enumerate(parts):
        if part in STATISTICS:
            without = "".join(parts[: index - 1] + parts[index + 1 :] if index else parts[2:])
            as_mean = "".join([*parts[:index], "mean", *parts[index + 1 :]])
            if without in names or as_mean in names or leaf(without) in TOTAL:
                return True
    return False


def is_learner_figure(name: str) -> bool:
    """What is no term even in a folder of terms. A trading reward may well have a `term/loss`."""
    ours = name.startswith(("term/", "reward_terms/"))
    return not ours and bool(words(leaf(name)) & {"instantaneous", "cumulative", "discounted", "loss", "fps"})


def is_bookkeeping(name: str) -> bool:
    """A loss, a timing or a counter. `time_penalty` is none of these."""
    paid = bool(words(leaf(name)) & PAYMENT_WORDS)
    if (
        not name
        or is_key(name)
        or _restates_total(name)
        or (OTHER_FOLDER.match(name) and not paid)
        or words(name) & LEARNER_WORDS
    ):
        return True
    return bool(words(name) & CLOCK_WORDS) and not paid


def _restates_total(name: str) -> bool:
    """Such as `avg_reward_100` or `best_return`."""
    rest = {word for word in words(leaf(name)) if not word.isdigit()} - WINDOW_WORDS - WHOLE_WORDS - {"step"}
    return (
        bool(words(leaf(name)) & (WINDOW_WORDS | WHOLE_WORDS))
        and len(rest) == 1
        and rest <= REWARD | SUM_WORDS
    )


def speaks_of_total(name: str) -> bool:
    rest = words(leaf(name)) - WHOLE_WORDS
    return len(rest) == 1 and rest <= REWARD | SUM_WORDS and not in_term_folder(name)


def is_goal_ending(cause: str) -> bool:
    said = set(split_words(cause))
    return bool(said & GOAL_WORDS) and said.isdisjoint(("no", "not", "max", "limit", "time", "steps"))


def term_name(header: str) -> str:
    """The term's own name, without the logger's folders and decorations."""
    name = plain(header)
    folder = TERM_FOLDER.match(name)
    if not folder and "/" not in name:
        return header.strip()
    parts = [part.strip() for part in re.split(r"[/.](?!\d)", header)]
    own = "/".join(parts[folder.group().count("/") :]) if folder else parts[-1]
    if RESCALED_TERM.match(name) and not folder:
        return re.sub("^(rew_|episode_reward_)", "", own, flags=re.IGNORECASE)
    return own.removesuffix("_mean") if "custom_metrics/" in name else own.removesuffix("/mean")


def in_term_folder(name: str) -> bool:
    return bool(TERM_FOLDER.match(name) or RESCALED_TERM.match(name))


def is_folder_total(name: str) -> bool:
    """`rewards/total` is not a term. In our own `term/` columns, everything is."""
    return "total" in words(leaf(name)) and leaf(name) in TOTAL and not name.startswith("term/")


def is_curriculum(name: str) -> bool:
    return bool(words(name) & (CURRICULUM_WORDS | LEVEL_WORDS)) and not (
        words(name) & PAYMENT_WORDS or in_term_folder(name)
    )


def speaks_of_success(name: str, names: Sequence[str]) -> bool:
    other = words(name) & PAYMENT_WORDS or in_term_folder(name) or ENDING_FOLDER.match(name)
    return "success" in words(name) and not other and not is_twin(name, names)


def matching(header: Sequence[str], patterns: Sequence[str]) -> list[int]:
    """The columns that these names or patterns pick, by their whole name or by their term's name."""
    wanted = ["*".join(map(plain, pattern.split("*"))) for pattern in patterns]
    return [
        column
        for column, name in enumerate(header)
        if any(fnmatchcase(plain(form), each) for each in wanted for form in (name, term_name(name)))
    ]
