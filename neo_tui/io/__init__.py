"""Files, SQLite, HTTP and the clock: all that touches the world outside, with nothing particular to one topic."""
