"""What the methods for `Good` and `Above` share: a growing pool of candidates, guesses about it, and a step-up rule."""
