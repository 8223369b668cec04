"""Bytes to text, in whichever encoding they were saved."""

import codecs
import io
import re
from itertools import filterfalse, islice
from typing import Protocol

_EVIDENCE_BYTES = 1 << 15
_PHRASES = 100
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SEPARATOR = re.compile(rb"[,;\t\n]")
_TELLING = re.compile(rb"[\x80-\xff][^,;\t\n]*")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def encoding_of(data: bytes) -> str | None:
    """The name of a Python codec, or None if the bytes are not text."""
    from chardet import EncodingEra, detect

    found = detect(_evidence(data), encoding_era=EncodingEra.MODERN_WEB, prefer_superset=True, compat_names=False)
    return codecs.lookup(found["encoding"]).name if found["encoding"] else None


def decode(data: bytes) -> str:
    """Text without a byte-order mark. A byte that does not fit the encoding becomes U+FFFD."""
    encoding = None if _is_plain(data) else encoding_of(data)
    return data.decode(encoding or "utf-8", "replace").removeprefix("\ufeff")


class Utf8Reader:
    """Reads a file of any encoding as UTF-8. The encoding stays open for as long as the bytes are ASCII."""

    def __init__(self, file: Readable, encoding: str | None = None) -> None:
        self.encoding = encoding
        #: Whether characters were lost, now or before the file was saved.
        self._damaged = False
        self.bytes_read = 0
        self.at_end = False
        self._file = file
        self._decoder: codecs.IncrementalDecoder | None = None

    @property
    def problems(self) -> list[str]:
        return [f"Some characters are not valid {self.encoding}, and read as \ufffd."] if self._damaged else []

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        self.bytes_read += len(data)
        self.at_end = len(data) < size
        if self._decoder is None:
            if _is_plain(data):
                return data
            self.encoding = self.encoding or encoding_of(data) or "utf-8"
            self._decoder = codecs.getincrementaldecoder(self.encoding)("replace")
        unfinished = self._decoder.getstate()[0]
        text = self._decoder.decode(data, self.at_end)
        if "\ufffd" in text:
            self._damaged = True
        elif self.encoding in ("utf-8", "utf-8-sig"):
            # Encoding it again would give the same bytes, and take a tenth of the time to analyse a large file.
            data = unfinished + data
            return data[: len(data) - len(self._decoder.getstate()[0])].removeprefix(codecs.BOM_UTF8)
        return text.removeprefix("\ufeff").encode()


def _is_plain(data: bytes) -> bool:
    # UTF-16 and UTF-32 spell ASCII with NULs.
    return data.isascii() and b"\0" not in data[:64]


def _evidence(data: bytes) -> bytes:
    """ASCII is alike in most encodings, so only the phrases or cells with other bytes tell them apart."""
    if data.startswith(_MARKS) or b"\0" in data[:_EVIDENCE_BYTES]:
        return data[:_EVIDENCE_BYTES]
    phrases = (
        _SEPARATOR.split(line[max(0, match.start() - 30) : match.start()])[-1] + match[0]
        for line in filterfalse(bytes.isascii, io.BytesIO(data))
        for match in _TELLING.finditer(line)
    )
    return (b" ".join(islice(phrases, _PHRASES)) or data)[:_EVIDENCE_BYTES]
