"""Worlds to run a study in without a real evaluator: made from means, or replayed from rows."""
