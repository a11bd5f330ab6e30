"""Run jobs in supervised processes, on this machine or on a Dask cluster."""

from contextlib import AbstractContextManager, closing

from rewardlint.runtime.executors.base import Executor, JobLost
from rewardlint.runtime.executors.local import LocalExecutor, usable_cores

__all__ = ["Executor", "JobLost", "open_executor"]


def open_executor(jobs: int | None = None, cluster: str | None = None) -> AbstractContextManager[Executor]:
    """Workers for one target. They keep their state between jobs, and are killed when the block ends."""
    if cluster is None:
        return closing(LocalExecutor(jobs or usable_cores()))
    from rewardlint.runtime.executors.cluster import ClusterExecutor

    return closing(ClusterExecutor(cluster))
