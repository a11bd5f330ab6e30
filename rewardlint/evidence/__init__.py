"""Plain immutable data that every other layer shares."""
