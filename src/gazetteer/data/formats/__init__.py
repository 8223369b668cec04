"""Readers that tell a format by its content, and give its tables as Arrow batches."""
