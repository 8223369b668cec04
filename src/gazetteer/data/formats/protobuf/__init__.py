"""Finds the message type of opaque records among those that people registered."""
