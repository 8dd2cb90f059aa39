"""Evidence about means, as the wealth of a gambler who bets against a claim being false."""
