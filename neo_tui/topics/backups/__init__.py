"""Backup bundles, and whether the newest one could really be restored."""
