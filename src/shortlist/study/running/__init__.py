"""`Study.run`: the loop that keeps workers busy, with its leases and signals."""
