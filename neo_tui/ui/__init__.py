"""The Textual app. It draws what a `Feed` gives it, and knows no source, rule or file."""
