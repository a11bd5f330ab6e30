"""The rules as a training log can support them: one module a rule, beside what they share."""
