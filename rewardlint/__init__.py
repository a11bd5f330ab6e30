"""Audit the reward design of a Gymnasium environment."""
