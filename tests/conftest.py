"""What all the tests share."""

import os

from hypothesis import HealthCheck, settings

from rewardlint.runtime.worker_variables import QUIET, SINGLE_THREADED

os.environ.update(SINGLE_THREADED | QUIET)
# In CI, the tests' own runs are not to write to the job's summary.
os.environ.pop("GITHUB_STEP_SUMMARY", None)

# The same examples on every run, however busy the machine is.
settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")
