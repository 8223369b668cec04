"""The embedded index for matching and counting: memory-mapped columns and sparse matrices."""
