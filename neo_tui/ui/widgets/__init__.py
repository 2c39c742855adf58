"""Widgets on the Line API, which repaint only the cells that changed."""
