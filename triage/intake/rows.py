"""One record of a table, with its cells found by field."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from triage.domain.addresses import bare_address
from triage.errors import BadInput
from triage.intake import columns, limits
from triage.intake.columns import Schema
from triage.models import Unreadable
from triage.text import storable

_NO_VALUE = {"", "-", "--", "–", "—", "n/a", "null", "none", "nan", "\\n"}
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]{2}")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,30}m")


def tidy(text: str) -> str:
    """The same text, however the program that saved it wrote line ends, spaces and accents."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip("\x00")
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\ufeff", "")
    return storable(text).strip()


@dataclass(slots=True)
class Row:
    file: str
    line: int | None
    cells: dict[str, object]  # by column name; what is nested also as "requester.email"
    columns: Mapping[str, str]  # field → column

    @classmethod
    def of(
        cls,
        record: Mapping[str, object],
        schema: Schema,
        mapping: Mapping[str, str],
        file: str = "",
        line: int | None = None,
    ) -> "Row":
        cells = _flatten(record)
        return cls(file, line, cells, columns.match(schema, cells, mapping))

    def get(self, field: str) -> object:
        """The cell as it is, or None if it is absent, empty or a placeholder such as n/a."""
        value = self.cells.get(self.columns.get(field, ""))
        if isinstance(value, str):
            return None if value.strip(" \t\n\r\xa0\x00").lower() in _NO_VALUE else value
        is_nan = isinstance(value, float) and math.isnan(value)  # how pandas writes an empty cell
        return None if is_nan or value in ([], ()) else value

    def words(self, field: str) -> str:
        """Free text, in which even "none" means something."""
        value = self.cells.get(self.columns.get(field, ""))
        if isinstance(value, str):
            return tidy(value)
        if self.get(field) is None:
            return ""
        if isinstance(value, list):
            raise self.error(field, "it holds a list, not text.")
        whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
        return tidy(str(value).removesuffix(".0") if whole else str(value))

    def text(self, field: str) -> str | None:
        return None if self.get(field) is None else self.words(field) or None

    def keyword(self, field: str) -> str | None:
        """A word such as a status, however it was typed."""
        text = self.text(field)
        return text and (unicodedata.normalize("NFKC", text).lower().rstrip(".") or None)

    def identifier(self, field: str) -> str | None:
        """An id as it is written, leading zeros and all."""
        text = self.text(field)
        if text is None:
            return None
        if text.startswith('="') and text.endswith('"'):  # how exports keep zeros from Excel
            text = text[2:-1]
        text = text.removeprefix("'")
        if text.endswith(".0") and len(text) > 5 and text[:-2].isdigit():  # taken for a number
            text = text[:-2]
        if _ROUNDED.fullmatch(text):
            raise self.error(field, f"a spreadsheet rounded it to {text}. Save the column as text.")
        if len(text) > limits.ID_CHARS:
            raise self.error(field, f"it is over {limits.ID_CHARS} characters long.")
        return text or None

    def address(self, field: str) -> str | None:
        """From the field's column, else from one such as "Customer", which may hold a name."""
        text = self.text(field)
        if text is None:
            field, text = "_contact", self.text("_contact")
            if text is None or "@" not in text:
                return None
        try:
            return bare_address(unicodedata.normalize("NFKC", text).rstrip(".;,"))
        except BadInput as error:
            raise self.error(field, str(error)) from None

    def error(self, field: str, cause: str) -> BadInput:
        return BadInput(f"Column {self.columns.get(field, field)!r}: {cause}")

    def unreadable(self, cause: str) -> Unreadable:
        raw = json.dumps(self.cells, default=str).encode()
        return Unreadable(self.file, self.line, storable(cause), raw, "row")


def _flatten(record: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    cells: dict[str, object] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            cells.update(_flatten(value, f"{prefix}{name}."))
        elif key := f"{prefix}{name}":
            cells[key] = value
    return cells
