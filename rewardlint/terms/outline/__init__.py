"""Decide where in the graph of a reward the terms are, and describe each."""
