"""Load a target and drive it: actions, observations, snapshots."""
