"""Relaying a request to the origin, and its answer back."""
