"""Results that were assigned elsewhere. docs/proofs/observe.md says when they are evidence."""
