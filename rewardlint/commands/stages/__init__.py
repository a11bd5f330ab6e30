"""The stages of `run`. Each adds evidence to the audit."""
