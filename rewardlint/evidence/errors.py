"""The one exception that users are meant to see."""


class RewardlintError(Exception):
    """The job cannot be done. The message says why and what to do; the exit status is 2."""
