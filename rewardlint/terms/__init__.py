"""Split a reward into terms, and record them during training."""
