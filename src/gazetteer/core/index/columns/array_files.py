"""Named arrays in one file, which is written once and read through a memory map.

A file is the length of a JSON header, the header, and the arrays at multiples of 8 bytes.
"""

import json
import mmap
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gazetteer.core.index.columns.integer_arrays import Array

_WORD = 8


def write_arrays(
    folder: Path, ending: str, arrays: Mapping[str, Array], facts: Mapping[str, Any]
) -> Path:
    """Under a new name. An array that was broadcast from one value takes the room of one."""
    places, stored, end = {}, [], 0
    for name, array in arrays.items():
        kept = np.ascontiguousarray(array[:1] if array.strides == (0,) else array)
        places[name] = (kept.dtype.str, end, len(kept), len(array))
        stored.append(kept)
        end += _padded(kept.nbytes)
    header = json.dumps({"arrays": places, "bytes": end, "facts": facts}).encode()
    header = header.ljust(_padded(len(header)))
    path = folder / f"{secrets.token_hex(8)}.{ending}"
    with path.open("wb") as file:
        file.write(len(header).to_bytes(_WORD, "little") + header)
        for kept in stored:
            file.write(kept.data)
            file.write(bytes(_padded(kept.nbytes) - kept.nbytes))
    return path


class ArrayFile:
    """Raises `ValueError` if it is cut short."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        with path.open("rb") as file:
            self.memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._start = _WORD + int.from_bytes(self.memory[:_WORD], "little")
        header = json.loads(self.memory[_WORD : self._start])
        if len(self.memory) != self._start + header["bytes"]:
            raise ValueError(f"{path.name} is cut short")
        self.facts: dict[str, Any] = header["facts"]
        self._places = header["arrays"]

    def __getitem__(self, name: str) -> Array:
        kind, _, stored, length = self._places[name]
        array = np.frombuffer(self.memory, kind, stored, self.start_of(name))
        return array if stored == length else np.broadcast_to(array, length)

    def start_of(self, name: str) -> int:
        """In `memory`."""
        return self._start + int(self._places[name][1])


def _padded(size: int) -> int:
    return -(-size // _WORD) * _WORD
