"""Ways to show an answer. Each takes the plain data of `Answer.to_dict()`, so they cannot disagree."""
