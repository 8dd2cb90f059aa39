"""What the user asks: validated once, then immutable."""
