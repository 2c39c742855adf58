"""Links each symptom to the finding that caused it."""
