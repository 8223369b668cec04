"""Tells apart the formats that have no signature: text, JSON, XML and protobuf."""

import re
from contextlib import suppress

from pydantic_core import from_json

from gazetteer.core.errors import InputError
from gazetteer.core.text.encodings import decode, encoding_of
from gazetteer.data.formats.built_in.excel_format import is_office_file
from gazetteer.data.formats.byte_source import ByteSource
from gazetteer.data.formats.file_name_rules import provisional_format
from gazetteer.data.formats.format_declaration import is_text_format
from gazetteer.data.formats.format_errors import ContainerError, NotDataError
from gazetteer.data.formats.opened_table import OpenedTable
from gazetteer.data.formats.parsers.csv_files import open_csv
from gazetteer.data.formats.parsers.fixed_width_files import open_fixed_width, open_if_fixed_width
from gazetteer.data.formats.parsers.geojson_files import is_geojson, open_geojson
from gazetteer.data.formats.parsers.json_cursor import FILLER
from gazetteer.data.formats.parsers.json_documents import open_json
from gazetteer.data.formats.parsers.json_lines import open_json_lines
from gazetteer.data.formats.parsers.metadata_files import first_object, why_no_table
from gazetteer.data.formats.protobuf.protobuf_reader import open_protobuf

_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r\x1b"))
_JSON_START = re.compile(rf"""{FILLER}(?=\{{\s*["'}}/]|\[\s*(?:[\[\]{{"\d/-]|true|false|null))""")
_MARKUP = re.compile(r"\s*<(?:[?!]|(?:html|head|body|table|div|meta)\b)", re.IGNORECASE)
_EXCEL_XML = re.compile(r"\s*<\?xml.{0,300}<(?:ss:)?Workbook\b", re.DOTALL)
_FLAT_SPREADSHEET = 'mimetype="application/vnd.oasis.opendocument.spreadsheet"'
_TABLE_MARKUP = re.compile(r"\A\s*<|<table\b", re.IGNORECASE)


def open_unmarked(source: ByteSource) -> OpenedTable:
    """Also says why a file that no format recognises is no table."""
    head, named = source.head, provisional_format(source.name)
    refusal = InputError if named else NotDataError
    if is_office_file(head):
        # Its first bytes need not show that it is a workbook.
        from gazetteer.data.formats.parsers.excel_files import open_workbook

        return open_workbook(source)
    if len(head.translate(None, _CONTROL_BYTES)) < len(head):
        table = open_protobuf(source)
        if table:
            return table
        is_text = encoding_of(head.replace(b"\x01", b",")) is not None
        if not is_text and not (is_text_format(named) and _is_mostly_text(head)):
            unknown = f"Its name says {named}, but its content is in no known format."
            raise refusal(unknown if named else "It is binary.")
    # Only ASCII matters here, so an encoding need be found only where it spells ASCII differently.
    is_wide = b"\0" in head[:64] or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = decode(head) if is_wide else head.decode("utf-8-sig", "replace")
    text = text.lstrip("\ufeff")
    if text.startswith("version https://git-lfs"):
        raise refusal("It is a Git LFS pointer, and not the data. Run `git lfs pull`.")
    is_markup = text.lstrip().startswith("<") or named == "excel"
    table = _open_markup(source, text, named) if is_markup else None
    if table:
        return table
    if _MARKUP.match(text):
        raise refusal("It holds HTML or XML, as after a failed download or an export for the web.")
    return _open_text(source, text, named)


def _open_markup(source: ByteSource, text: str, named: str | None) -> OpenedTable | None:
    if (named == "excel" and _TABLE_MARKUP.search(text)) or _EXCEL_XML.match(text):
        from gazetteer.data.formats.parsers.markup_tables import open_markup

        table = open_markup(source)
        if table:
            return table
    if _FLAT_SPREADSHEET in text and text.startswith("<?xml"):
        from gazetteer.data.formats.parsers.excel_files import open_workbook

        return open_workbook(source)
    if named == "xml" or text.lstrip().startswith("<?xml"):
        from gazetteer.data.formats.parsers.xml_records import open_xml

        try:
            return open_xml(source)
        except ContainerError:
            raise
        except InputError:
            if named == "xml":
                raise
    return None


def _open_text(source: ByteSource, text: str, named: str | None) -> OpenedTable:
    start = _JSON_START.match(text)
    if start:
        document = text[start.end() :]
        if (
            document.startswith("{")
            and '"Feature' in document
            and is_geojson(first_object(document))
        ):
            return open_geojson(source)
        first, _, rest = document.partition("\n" if "\n" in text else "\r")
        is_named_lines = named == "jsonl" and first.startswith("{")
        is_lines = _is_json(first) and (is_named_lines or _JSON_START.match(rest) is not None)
        why = why_no_table(first if is_lines else document, is_one_document=not is_lines)
        if why:
            raise NotDataError(why)
        if is_lines:
            return open_json_lines(source)
    if named == "jsonl" and re.search(r'(?m)^\{".*\}\s*$', text):
        return open_json_lines(source)
    if start:
        try:
            return open_json(source)
        except (NotDataError, ContainerError):
            raise
        except InputError:
            # A cell or a line of a log may begin with a bracket too.
            if named in ("json", "jsonl", "geojson") or source.target.part is not None:
                raise
    if named == "json" and _is_json(text):
        raise NotDataError("It is a JSON document without a list of records.")
    if named == "fixed_width":
        return open_fixed_width(source)
    return open_if_fixed_width(source, text) or open_csv(source)


def _is_json(text: str) -> bool:
    with suppress(ValueError):
        from_json(text)
        return True
    return False


def _is_mostly_text(head: bytes) -> bool:
    """Fixed-width exports fill their cells with NUL bytes, and a few other control bytes stray into
    cells.
    """
    bare = head.replace(b"\0", b"")
    return b"\n" in bare and len(bare.translate(None, _CONTROL_BYTES)) > 0.95 * len(bare)
