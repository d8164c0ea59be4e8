"""To the origin and back."""
