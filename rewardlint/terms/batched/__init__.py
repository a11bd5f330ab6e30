"""Terms of batched simulators, with one value for each instance."""
