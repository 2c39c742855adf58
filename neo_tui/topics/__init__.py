"""One file or folder for each thing that is watched. `neo_tui.catalogue` collects what they declare."""
