"""Frozen records and pure rules. Nothing here does I/O or reads a clock: `now` is a parameter."""
