"""ASGI: forwarding to the origin, and rewriting what comes back."""
