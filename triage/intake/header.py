"""Finds the column names in a grid of cells, and names the cells of each row by them."""

import re
from collections.abc import Mapping, Sequence

from triage.intake import columns
from triage.intake.columns import Schema
from triage.intake.source import InputFile
from triage.text import one_line

Cells = Sequence[object]

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe:?|gesamt:?", re.IGNORECASE)
_FIGURE = re.compile(r"[-+\d\s.,'$€£]*")


def is_blank(cells: Cells) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def names_of(cells: Cells) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def find_header(
    rows: Sequence[Cells], schema: Schema, mapping: Mapping[str, str]
) -> tuple[int, int]:
    """How many fields the likeliest header among the rows names, and its index."""
    best, widest = (0, 0), 0
    for index, cells in enumerate(rows):
        names = names_of(cells)
        width = sum(map(bool, names))
        score = len(columns.match(schema, names, mapping))
        # One known word, under rows as wide as its own, is a value and not a column name.
        if score > best[0] and (score > 1 or width > widest or (width == widest == 1)):
            best = (score, index)
        widest = max(widest, width)
    return best


def require_fields(source: InputFile, schema: Schema, names: Sequence[str]) -> None:
    found = columns.match(schema, names, source.options.mapping)
    if not (missing := schema.missing(found)):
        return
    if missing[0] == "text" and "subject" in found:
        raise source.error(
            "it has subjects but no message text, as Zendesk's CSV export does (use its JSON)."
            f"\nName the text column with --map text=COLUMN. {_listed(names)}"
        )
    raise source.error(
        f"it has no {missing[0]} column. Name it with --map {missing[0]}=COLUMN.\n{_listed(names)}"
    )


def _listed(names: Sequence[str]) -> str:
    return f"Its columns: {one_line(', '.join(filter(None, names)), 200) or 'none'}."


class Header:
    def __init__(self, source: InputFile, schema: Schema, cells: Cells) -> None:
        self._written = names = names_of(cells)
        self.width = max((at + 1 for at, name in enumerate(names) if name), default=0)
        self._unique: dict[str, None] = {}
        for number, name in enumerate(names, 1):
            self._unique[name if name and name not in self._unique else f"column {number}"] = None
        mapping = source.options.mapping
        found = columns.match(schema, self._unique, mapping)
        chosen = columns.mapped(schema, mapping)
        for name in chosen.keys() - found.keys():
            raise source.error(f"it has no column {chosen[name]!r} for --map. {_listed(names)}")
        require_fields(source, schema, list(self._unique) if chosen else names)
        for name, column in found.items():
            alike = columns.rivals(names, column)
            if len(alike) > 1 and name not in chosen and not name.startswith("_"):
                raise source.error(
                    f"the columns {' and '.join(map(repr, alike))} could each be {name}."
                    f" Rename one, or choose with --map {name}=COLUMN."
                )
        self._text_column = found.get("text")

    def __len__(self) -> int:
        return len(self._written)

    def record(self, cells: Cells) -> dict[str, object] | None:
        """The cells by column name. None for an empty row, a totals row or the header again."""
        if is_blank(cells):
            return None
        first = str(cells[0]).strip()
        if first == self._written[0] and self.width > 1 and names_of(cells) == self._written:
            return None
        record: dict[str, object] = dict.fromkeys(self._unique, "")
        record.update(zip(self._unique, cells, strict=False))
        if (not first or first == "None" or _TOTAL.fullmatch(first)) and self._is_total(record):
            return None
        return record

    def _is_total(self, record: Mapping[str, object]) -> bool:
        if self._text_column and not is_blank([record[self._text_column]]):
            return False
        first, *others = filter(None, [*names_of(list(record.values())), "0"])
        return bool(_TOTAL.fullmatch(first)) and all(map(_FIGURE.fullmatch, others))
