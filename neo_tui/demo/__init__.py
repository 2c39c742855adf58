"""A simulated deployment, written through the same recorders that a Python producer would use."""

from neo_tui.demo.simulation import Demo

__all__ = ["Demo"]
