"""What fills the disk, pruning it, and the archives from which what was pruned comes back."""
