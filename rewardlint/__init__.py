"""Audit the reward design of a Gymnasium environment.

report = rewardlint.lint("my_env:Env", gamma=0.99)
report.assert_ok()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rewardlint.api import Report, lint, replay, review, solve, tune
    from rewardlint.evidence.errors import RewardlintError
    from rewardlint.terms.callback import TermsCallback
    from rewardlint.terms.recording import RecordTerms

__version__ = "0.2.0"
__all__ = [
    "RecordTerms",
    "Report",
    "RewardlintError",
    "TermsCallback",
    "lint",
    "replay",
    "review",
    "solve",
    "tune",
]

# Each name is imported on first use: TermsCallback alone would cost everyone the import of torch.
_HOMES = dict.fromkeys(__all__, "rewardlint.api") | {
    "RecordTerms": "rewardlint.terms.recording",
    "RewardlintError": "rewardlint.evidence.errors",
    "TermsCallback": "rewardlint.terms.callback",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rewardlint' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
