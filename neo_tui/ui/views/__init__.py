"""What can fill the middle of the monitor: a screen's live panes, or a page."""
