"""From evidence to a verdict: contests, proofs and the gate."""
