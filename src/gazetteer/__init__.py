"""Gazetteer finds and organises what nobody registered."""

__version__ = "0.1.0"
