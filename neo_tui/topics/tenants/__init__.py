"""The repositories that the Knowledge Base syncs for its tenants."""
