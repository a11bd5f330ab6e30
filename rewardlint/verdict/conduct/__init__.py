"""Say what behaviours do, in the names that the environment's author chose."""
