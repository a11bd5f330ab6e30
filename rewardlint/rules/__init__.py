"""One module a rule. Its docstring is its page, and it registers itself."""
