"""Scripts that measure how often an answer is right. Each is run on its own."""
