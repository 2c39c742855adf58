"""Small pure rules that say what is wrong. `diagnose` runs them all."""
