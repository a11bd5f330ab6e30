"""A worker's private, copy-on-write view of the user's files."""
