"""Monitors on datasets, and suggestions for them."""
