"""Read-only access to a deployment: one file per source, and where to find each."""
