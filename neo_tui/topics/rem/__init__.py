"""The REM cycle, which digests agents' sessions into the graph."""
