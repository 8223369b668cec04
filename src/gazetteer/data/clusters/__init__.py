"""Groups of files that are one dataset, such as the partitions of a table."""
