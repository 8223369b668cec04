"""Reaches the store that a target lies in."""

from typing import Any

from gazetteer.core.errors import require
from gazetteer.data.formats.target import Target


def is_remote(location: str) -> bool:
    return not location.startswith("/") and "://" in location


def filesystem(target: Target) -> Any:
    """fsspec keeps one for each set of options. Its `open` and `url_to_fs` would take a name for a pattern."""
    import fsspec

    protocol = target.location.partition("://")[0] if is_remote(target.location) else "file"
    if protocol in ("s3", "s3a"):
        require("s3fs", "s3")
    from_url = fsspec.get_filesystem_class(protocol)._get_kwargs_from_urls(target.location.rpartition("/")[0])
    return fsspec.filesystem(protocol, **(from_url | target.storage_options))
