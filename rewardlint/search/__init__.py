"""One module an optimiser."""
