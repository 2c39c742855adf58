"""The long-lived processes: their heartbeats, their containers, and their restarts."""
