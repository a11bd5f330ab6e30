"""What the adapters of batched simulators share: one call steps many instances, a row each."""
