"""Tabular models, solvers and potential fitting: pure maths."""
