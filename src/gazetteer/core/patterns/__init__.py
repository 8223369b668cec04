"""Finds families of paths, such as partitions or monthly sitemaps, from the paths alone."""
