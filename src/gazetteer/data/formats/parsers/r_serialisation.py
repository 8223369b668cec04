"""Parses R's serialisation with the package rdata, with a shortcut for columns of text."""

import os
import re
import struct
from functools import lru_cache
from typing import Any

from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, RObjectType, parse_data
from rdata.parser._parser import parse_r_object_info
from rdata.parser._xdr import ParserXDR

#: What R writes unless it is asked for text or the machine's own byte order.
_XDR = re.compile(rb"(RDX[23]\n)?X\n")
_TWO_INTEGERS = struct.Struct(">ii")
#: An item's type, and whether it has attributes or a tag.
_TYPE_AND_EXTRAS = 0x6FF
_TEXT = RObjectType.CHAR.value
_info = lru_cache(parse_r_object_info)


def parse_r(content: bytes) -> RData:
    header = _XDR.match(content)
    if not header:
        return parse_data(content, extension=".rda" if content.startswith(b"RD") else ".rds")
    parser = _Parser(
        memoryview(content)[header.end() :],
        expand_altrep=True,
        altrep_constructor_dict=DEFAULT_ALTREP_MAP,
    )
    parsed = parser.parse_all()
    parser.check_complete()
    return parsed


class _Parser(ParserXDR):
    """The package's own path takes ten times as long for each text."""

    def _parse_vector_value(self, *references: Any, **named: Any) -> list[RObject]:
        read, items = self.file.read, []
        for _ in range(self.parse_int()):
            start = read(_TWO_INTEGERS.size)
            # The last item of a file may be shorter.
            flags, length = _TWO_INTEGERS.unpack(start.ljust(_TWO_INTEGERS.size, b"\xff"))
            if flags & _TYPE_AND_EXTRAS == _TEXT and length >= 0:
                items.append(RObject(_info(flags), read(length), None))
            else:
                self.file.seek(-len(start), os.SEEK_CUR)
                items.append(self.parse_R_object(*references, **named))
        return items
