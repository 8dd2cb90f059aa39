"""Evaluations that already exist. `records` reads them, `analysis` tests them, and `replaying` replays them."""
