"""Read training logs into evidence."""
