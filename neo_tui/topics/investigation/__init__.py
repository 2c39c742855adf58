"""From a symptom to its cause: the call browser, a tool over time, what changed, and incidents."""
