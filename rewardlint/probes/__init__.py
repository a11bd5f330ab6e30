"""Probes produce behaviours and measurements; they never judge."""
