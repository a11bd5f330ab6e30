"""One module a rule: a pure function from evidence to an outcome."""
