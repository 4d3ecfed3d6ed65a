"""Writes an OpenDocument spreadsheet (ODF 1.2, part 1, section 19.385, and part 3).

The libraries for it build a tree of objects, which takes minutes for a large table.
"""

import datetime
import re
import zipfile
from typing import Any, BinaryIO
from xml.sax.saxutils import escape, quoteattr

from dragpush.runtime.errors import DragpushError

_KIND = "application/vnd.oasis.opendocument.spreadsheet"
_ODF = "urn:oasis:names:tc:opendocument:xmlns"
_MANIFEST = f"""<?xml version="1.0" encoding="UTF-8"?>
<manifest:manifest xmlns:manifest="{_ODF}:manifest:1.0" manifest:version="1.2">
<manifest:file-entry manifest:full-path="/" manifest:media-type="{_KIND}"/>
<manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/>
</manifest:manifest>"""
_START = f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document-content xmlns:office="{_ODF}:office:1.0" xmlns:table="{_ODF}:table:1.0"
xmlns:text="{_ODF}:text:1.0" office:version="1.2"><office:body><office:spreadsheet>\
<table:table table:name="Sheet1"><table:table-column table:number-columns-repeated="{{}}"/>"""
_END = "</table:table></office:spreadsheet></office:body></office:document-content>"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_ods(grid: list[list[Any]], stream: BinaryIO) -> None:
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as package:
        package.writestr("mimetype", _KIND, zipfile.ZIP_STORED)
        package.writestr("META-INF/manifest.xml", _MANIFEST)
        rows = (f"<table:table-row>{''.join(map(_cell, row))}</table:table-row>" for row in grid)
        package.writestr("content.xml", "".join([_START.format(len(grid[0])), *rows, _END]))


def _cell(cell: Any) -> str:
    if cell is None:
        return "<table:table-cell/>"
    kind, attribute, value = _typed(cell)
    shown = escape(str(cell)).replace("\n", "</text:p><text:p>")
    return (
        f'<table:table-cell office:value-type="{kind}" office:{attribute}={quoteattr(value)}>'
        f"<text:p>{shown}</text:p></table:table-cell>"
    )


def _typed(cell: Any) -> tuple[str, str, str]:
    """The cell's type, the attribute for a value of that type, and the exact value."""
    match cell:
        case str() if _NOT_IN_XML.search(cell):
            raise DragpushError(
                "A cell holds a control character, which an .ods file cannot. Write .xlsx or .csv."
            )
        case str():
            return "string", "string-value", cell
        case bool():
            return "boolean", "boolean-value", str(cell).lower()
        case datetime.date():
            return "date", "date-value", cell.isoformat()
        case datetime.time():
            start = datetime.datetime.min
            return _typed(datetime.datetime.combine(start, cell) - start)
        case datetime.timedelta():
            minutes, seconds = divmod(abs(cell).total_seconds(), 60)
            duration = f"PT{minutes // 60:02.0f}H{minutes % 60:02.0f}M{seconds:09.6f}S"
            return "time", "time-value", "-" * (cell.days < 0) + duration
    return "float", "value", str(cell)
