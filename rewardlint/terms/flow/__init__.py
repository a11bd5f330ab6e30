"""Follow `step` through its source, without running it, to a graph of what its result is made of."""
