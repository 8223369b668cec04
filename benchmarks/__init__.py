"""Workloads beside their peers. Run them with `make bench`."""
