"""Workers, budgets and the cluster."""
