"""Sample data, generated from a seed."""
