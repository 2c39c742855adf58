"""The vector store: Chroma's collections, the vectors that they have lost, and those that Neo has fenced off."""
