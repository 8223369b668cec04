"""Where datasets live: local folders, object stores and databases. Nothing here writes to one."""
