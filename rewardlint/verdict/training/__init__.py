"""What the checks of a training log share."""
