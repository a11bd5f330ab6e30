"""The rules for `run`. A module's docstring is its page."""
