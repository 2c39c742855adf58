"""The orchestrator's tasks, and the lease that lets one heavy task run at a time."""
