"""Embedding and clustering. Only commands load this package; the monitor reads what it caches."""
