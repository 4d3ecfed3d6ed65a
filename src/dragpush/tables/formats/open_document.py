"""Writes an OpenDocument spreadsheet, version 1.2.

The libraries for it build a tree of objects, which takes minutes for a large table.
"""

import datetime
import re
import zipfile
from typing import Any, BinaryIO
from xml.sax.saxutils import escape, quoteattr

from dragpush.errors import DragpushError

_KIND = "application/vnd.oasis.opendocument.spreadsheet"
_ODF = "urn:oasis:names:tc:opendocument:xmlns"
_MANIFEST = f"""<?xml version="1.0" encoding="UTF-8"?>
<manifest:manifest xmlns:manifest="{_ODF}:manifest:1.0" manifest:version="1.2">
<manifest:file-entry manifest:full-path="/" manifest:media-type="{_KIND}"/>
<manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/>
</manifest:manifest>"""
_DAY = """<n:year n:style="long"/><n:text>-</n:text><n:month n:style="long"/><n:text>-</n:text>
<n:day n:style="long"/>"""
_TIME = """<n:hours n:style="long"/><n:text>:</n:text><n:minutes n:style="long"/><n:text>:</n:text>
<n:seconds n:style="long"/>"""
_STYLES = f"""<n:date-style style:name="date">{_DAY}</n:date-style>
<n:date-style style:name="datetime">{_DAY}<n:text> </n:text>{_TIME}</n:date-style>
<n:time-style style:name="time" n:truncate-on-overflow="false">{_TIME}</n:time-style>""" + "".join(
    f'<style:style style:name="{name}" style:family="table-cell" style:data-style-name="{name}"/>'
    for name in ("date", "datetime", "time")
)
_START = f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document-content xmlns:office="{_ODF}:office:1.0" xmlns:table="{_ODF}:table:1.0"
xmlns:text="{_ODF}:text:1.0" xmlns:style="{_ODF}:style:1.0" xmlns:n="{_ODF}:datastyle:1.0"
office:version="1.2"><office:automatic-styles>{_STYLES}</office:automatic-styles>
<office:body><office:spreadsheet><table:table table:name="Sheet1">\
<table:table-column table:number-columns-repeated="{{}}"/>"""
_END = "</table:table></office:spreadsheet></office:body></office:document-content>"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_ods(grid: list[list[Any]], stream: BinaryIO) -> None:
    """Write the rows of cells as an .ods file with one sheet."""
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as package:
        package.writestr("mimetype", _KIND, zipfile.ZIP_STORED)
        package.writestr("META-INF/manifest.xml", _MANIFEST)
        rows = (f"<table:table-row>{''.join(map(_cell, row))}</table:table-row>" for row in grid)
        package.writestr("content.xml", "".join([_START.format(len(grid[0])), *rows, _END]))


def _cell(cell: Any) -> str:
    if cell is None:
        return "<table:table-cell/>"
    shown = escape(str(cell)).replace("\n", "</text:p><text:p>")
    return f"<table:table-cell {_attributes(cell)}><text:p>{shown}</text:p></table:table-cell>"


def _attributes(cell: Any) -> str:
    match cell:
        case str() if _NOT_IN_XML.search(cell):
            raise DragpushError(
                "A cell holds a control character, which an .ods file cannot. Write .xlsx or .csv."
            )
        case str():
            return _value("string", cell)
        case bool():
            return _value("boolean", str(cell).lower())
        case datetime.date():
            return f'{_value("date", cell.isoformat())} table:style-name="{type(cell).__name__}"'
        case datetime.time():
            start = datetime.datetime.min
            return _attributes(datetime.datetime.combine(start, cell) - start)
        case datetime.timedelta():
            minutes, seconds = divmod(abs(cell).total_seconds(), 60)
            duration = f"PT{minutes // 60:02.0f}H{minutes % 60:02.0f}M{seconds:09.6f}S"
            return _value("time", "-" * (cell.days < 0) + duration) + ' table:style-name="time"'
    return f'office:value-type="float" office:value="{cell}"'


def _value(kind: str, text: str) -> str:
    return f'office:value-type="{kind}" office:{kind}-value={quoteattr(text)}'
