"""The jobs that need both probes and checks."""
