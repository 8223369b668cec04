"""The media monitor."""
