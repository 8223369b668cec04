"""Each module here has a `router`, and may have `NAVIGATION` links."""
