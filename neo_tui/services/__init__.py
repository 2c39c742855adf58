"""What the screen, the commands and the servers share: the monitor, and every action."""
