"""A study's log of events, in memory or in a store, and the ledger that folds it into the engine."""
