"""Which column is the id or the outcome, and which is no baseline feature."""
