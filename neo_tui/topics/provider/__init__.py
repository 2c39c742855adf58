"""Neo's calls to its model servers. Only the current generation records them, and nothing in them is sensitive."""
