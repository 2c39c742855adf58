"""Finds a deployment, and works out each setting from flags, variables and files."""
