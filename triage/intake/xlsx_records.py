"""Records from a sheet of an Excel workbook."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from triage.errors import BadInput
from triage.intake import columns, limits
from triage.intake.amounts import Priced
from triage.intake.columns import Schema
from triage.intake.header import Header, find_header, is_blank, names_of
from triage.intake.source import Broken, InputFile

_CURRENCY_IN_FORMAT = re.compile(r'\[\$([^-\]]+)|"\s?([A-Z]{3})\s?"|((?<!\[)[$€£¥₹₩])')


def xlsx_records(
    source: InputFile, schema: Schema
) -> Iterator[tuple[int, dict[str, object]] | Broken]:
    if source.fresh and source.head.startswith(b"PK") and not zipfile.is_zipfile(source.open()):
        source.defer()  # a zip file's directory is written last
        return
    try:
        _check_size(source)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(
                source.open(), read_only=True, data_only=True, keep_links=False
            )
        with closing(book):
            yield from _records(_choose_sheet(book, source, schema), source, schema)
    except BadInput:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise source.error(
            f"it is not a readable xlsx workbook ({type(error).__name__}). If it is damaged or"
            " has a password, save it again without one, or as CSV."
        ) from None


def _check_size(source: InputFile) -> None:
    with zipfile.ZipFile(source.open()) as archive:
        sizes = {item.filename: item.file_size for item in archive.infolist()}
    strings = sum(size for name, size in sizes.items() if "sharedstrings" in name.lower())
    for size, limit in (
        (sum(sizes.values()), limits.XLSX_UNPACKED_BYTES),
        (strings, limits.XLSX_STRINGS_BYTES),
    ):
        if size > limit:
            raise source.error(f"it unpacks to over {limit // limits.MB} MB. Save it as CSV.")


def _choose_sheet(book: Any, source: InputFile, schema: Schema) -> Any:
    titles = ", ".join(sheet.title for sheet in book.worksheets)
    wanted = source.options.sheet
    for sheet in book.worksheets:
        if wanted is not None and sheet.title.strip().casefold() == wanted.strip().casefold():
            return sheet
    if wanted is not None:
        raise source.error(f"it has no sheet {wanted!r}. Give --sheet one of: {titles}.")
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    found = {
        sheet: columns.match(schema, names_of(header[1]), source.options.mapping)
        for sheet in shown
        if (header := _header(sheet, source, schema))
    }
    fitting = [sheet for sheet in found if not schema.missing(found[sheet])]
    fitting = [sheet for sheet in fitting if sheet.title.casefold() == schema.noun] or fitting
    if len(fitting) > 1:
        titles = ", ".join(sheet.title for sheet in fitting)
        raise source.error(f"several sheets could hold {schema.noun}: {titles}. Use --sheet NAME.")
    return max(fitting or found, key=lambda sheet: len(found[sheet]), default=book.worksheets[0])


def _header(sheet: Any, source: InputFile, schema: Schema) -> tuple[int, list[object]] | None:
    rows = list(islice(_rows(sheet), limits.HEADER_ROWS))
    _, index = find_header([cells for _, cells in rows], schema, source.options.mapping)
    return rows[index] if rows else None


def _records(
    sheet: Any, source: InputFile, schema: Schema
) -> Iterator[tuple[int, dict[str, object]]]:
    if found := _header(sheet, source, schema):
        header = Header(source, schema, found[1])
        for number, cells in _rows(sheet):
            if number > found[0] and (record := header.record(cells)):
                yield number, record


def _rows(sheet: Any) -> Iterator[tuple[int, list[object]]]:
    sheet.reset_dimensions()  # some programs record a wrong size, and rows past it would be lost
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_value(cell) for cell in row]
        if not is_blank(cells):
            yield number, cells


def _value(cell: Any) -> object:
    """The value, with what only its format shows: leading zeros, or a currency."""
    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if type(value) in (int, float):
        shown = cell.number_format or ""
        if len(shown) > 1 and not shown.strip("0") and value == int(value):
            return str(int(value)).zfill(len(shown))
        if sign := _CURRENCY_IN_FORMAT.search(shown):
            return Priced(value, sign[1] or sign[2] or sign[3])
    return "" if value is None else value
