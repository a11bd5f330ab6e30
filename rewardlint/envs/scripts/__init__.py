"""Take the environment from a training script, and stop the script before it trains."""
