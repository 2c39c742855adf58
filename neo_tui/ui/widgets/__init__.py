"""The monitor's widgets. Those that tick are built on `LineView`, which repaints only the cells that changed."""
