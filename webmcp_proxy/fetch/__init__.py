"""Every request that we originate, and reading what comes back."""
