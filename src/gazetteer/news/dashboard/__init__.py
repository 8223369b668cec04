"""Answers about coverage: when, by whom and in which words."""
