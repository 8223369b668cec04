"""Paths as the database holds them: valid text, whatever bytes the name has."""

import os
import re

_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


def storable(path: str) -> str:
    r"""Bytes that are not UTF-8 become `\xe9` and the like."""
    try:
        raw = path.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raw = path.encode(errors="replace")
    return raw.decode(errors="backslashreplace").replace("\0", "\\x00")


def on_disk(path: str) -> str:
    """Undoes `storable`, unless a file really is named with such an escape."""
    if "\\x" not in path or os.path.lexists(path):
        return path
    return _ESCAPED_BYTE.sub(lambda escape: chr(0xDC00 + int(escape[1], 16)), path)


def name_on_disk(path: str) -> str:
    return os.path.basename(on_disk(path))


def last_part(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2] or path
