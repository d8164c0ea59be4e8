"""From the origin's page to ours: holding, codings, the cache and validators."""
