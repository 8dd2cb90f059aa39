"""Evaluations that already exist. `records` reads them, and `analysis` tests them."""
