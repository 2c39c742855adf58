"""Memory Core's tool calls as they are now: unfinished, slow and failing ones."""
