"""The little that is taken from Neo's logs: when a service booted, and which tool was called last."""
