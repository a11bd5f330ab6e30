"""The options, declared once for all commands. They stay text here; the settings model checks them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    name: str
    # None for a flag, which takes no value.
    metavar: str | None
    help: str
    repeats: bool = False


ENVIRONMENT = (
    Option("kwargs", "JSON", "Arguments for the environment."),
    # Typed as the words after `--`.
    Option("args", "WORD", "", repeats=True),
    Option("gamma", "G", "The discount that training will use.  [default: a script's, or 0.99]"),
    Option("max_steps", "N", "The time limit that training will add, for a bare class."),
    Option("weight", "TERM=FACTOR", "Multiply a term, without touching the code.", repeats=True),
    Option(
        "pin", "NAME=VALUE", "Set a variable before every reset, such as a curriculum's level.", repeats=True
    ),
    Option("seed", "N", "The same seed gives the same verdict.  [default: 0]"),
    Option("timeout", "SECONDS", "A cap on one target's whole run."),
)
JUDGING = (
    Option("role", "TERM=ROLE", "What a term is: goal, task, shaping, cost, safety or alive.", repeats=True),
    Option("threshold", "NAME=VALUE", "Change one of the rules' thresholds.", repeats=True),
)
SEARCH = (
    Option("success", "WHAT", "The goal: an info key, module:function, or a comparison: 'env.laps >= 1'."),
    Option("metric", "KEY", "An info key or env.NAME that should be high: its sum, or last:KEY."),
    Option("policy", "[NAME=]P", "Also probe with an SB3 .zip, or module:function.", repeats=True),
    Option(
        "demos", "PATH", "Also start from these episodes: an .npz file or a Minari data set.", repeats=True
    ),
    Option("vec_normalize", "[NAME=]FILE", "A policy's VecNormalize statistics, or none.", repeats=True),
    Option("prefer", "'A beats B'", "Assert a ranking of two policies.", repeats=True),
    Option("effort", "LEVEL", "quick, default or thorough. quick trains no network."),
    Option("jobs", "N", "Worker processes.  [default: one a core]"),
    Option("cluster", "ADDRESS", "Run the probes on this Dask scheduler's workers."),
    *JUDGING,
)
GATE = (
    Option("select", "RULES", "Apply only these rules.", repeats=True),
    Option("ignore", "RULE[:TERM]", "Leave out a rule, or its findings on one term.", repeats=True),
    Option("fail_on", "LEVEL", "error, warning or inconclusive.  [default: error]"),
    Option("allow_undecided", None, "Exit with 0 in place of 3 where no behaviour did the task."),
    Option("baseline", "REPORT", "Fail only on findings that this report.json does not hold."),
    Option("format", "FORMAT", "Standard output: text, json, sarif, junit or github."),
    Option("out", "DIR", "Where the report's files go.  [default: rewardlint-report]"),
)
COLUMNS = (
    Option("terms", "COLUMNS", "The reward terms: names, or patterns such as 'rew_*'.", repeats=True),
    Option("total", "COLUMN", "The total reward."),
    Option("episode", "COLUMN", "The episode number."),
    Option("step", "COLUMN", "The training step."),
    Option("success", "COLUMN", "Success, or its rate."),
    Option("length", "COLUMN", "The episode's length."),
    Option("encoding", "NAME", "The encoding of text files, such as cp1252 or utf-16.  [default: utf-8]"),
)
SOLVER = (
    Option("method", "METHOD", "value-iteration or policy-iteration."),
    Option("horizon", "N", "Solve for exactly this many steps."),
)
TUNING = (
    Option("limit", "TERM=RATE", "Keep a safety penalty to this part of episodes: 0.01 or 1%.", repeats=True),
    Option("out", "DIR", "Where earlier witnesses are.  [default: rewardlint-report]"),
)
TEXT_OR_JSON = (Option("format", "FORMAT", "Standard output: text or json."),)
PLUGINS = (Option("plugins", "MODULE", "Also apply the rules that this module registers.", repeats=True),)
CONFIG = (Option("config", "FILE", "Read this in place of the nearest pyproject.toml; 'none' for no file."),)
