"""`replay` and `plan`: the real engine in the world of a table, to learn an answer's cost before paying it."""
