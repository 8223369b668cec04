"""Backups, snapshots, and moving a record between databases."""
