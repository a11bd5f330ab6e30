"""What the rest of rewardlint knows about an executor."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Protocol, TypeVar

from rewardlint.evidence.errors import RewardlintError

T = TypeVar("T")


class JobLost(RewardlintError):
    """A job hung, crashed or exited its process, or ran out of memory. Other jobs go on."""


class Executor(Protocol):
    workers: int

    def submit(self, job: Callable[[], T], timeout: float) -> Future[T]:
        """Queue a job, first in, first out. `timeout` is in seconds from the moment it starts.

        The future raises `JobLost`, or whatever the job raised. It can be cancelled until it starts.
        """
        ...

    def restart(self) -> None:
        """Give the jobs to come new processes. Call it when none is running."""

    def keep_one(self) -> None:
        """Wait for the jobs so far, and go on with one process a machine."""
