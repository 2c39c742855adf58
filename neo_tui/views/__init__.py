"""How a snapshot reads: tables and pages for the screen and the commands, JSON for scripts."""
