"""Each rule's check of a training log."""
