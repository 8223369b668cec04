"""The catalog of datasets."""
