"""Measure the terms while the environment runs."""
