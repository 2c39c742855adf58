"""What takes up disk, and pruning it."""
