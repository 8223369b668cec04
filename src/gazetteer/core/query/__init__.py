"""What users type, and the tree that the index engines answer."""
