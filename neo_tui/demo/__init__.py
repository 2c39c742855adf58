"""A simulated deployment, in which things go wrong and recover while the viewer watches."""

from neo_tui.demo.simulation import Demo

__all__ = ["Demo"]
