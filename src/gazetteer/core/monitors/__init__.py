"""One engine of checks and alerts for both halves."""
