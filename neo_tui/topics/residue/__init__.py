"""The rows that a repair of the vector store could not recover, and accepting their loss."""
