"""Measures the product against its targets, with its peers in the same run. Run it with `make bench`."""
