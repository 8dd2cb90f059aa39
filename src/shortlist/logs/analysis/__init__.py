"""What a log proves as it stands: one test, on its totals. See docs/proofs/analyze.md."""
