"""From a table and a question to the numbers that the question is about."""
