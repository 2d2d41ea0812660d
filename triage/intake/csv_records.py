"""Records from CSV and TSV, whatever the separator."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from triage.intake import limits
from triage.intake.columns import Schema
from triage.intake.header import Header, find_header, is_blank
from triage.intake.source import HEAD_BYTES, Broken, InputFile

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_SPARE_CELLS = 10
_NOT_DATA = re.compile(r"```\w*\s*|\x1a\s*|sep=.\s*")  # a code fence, DOS's end mark, Excel's hint
_SPLIT_NUMBER = re.compile(r"(?:^|,)\d+,\d{2,3}(?:\.\d+)?,")


def csv_records(
    source: InputFile, schema: Schema
) -> Iterator[tuple[int, dict[str, object]] | Broken]:
    _, separator, skipped, names = find_layout(source, schema)
    if not names:
        return
    if source.writing and "\n" not in source.head_text:
        source.defer()
        return
    header = Header(source, schema, names)

    def is_too_wide(taken: Sequence[str]) -> bool:
        return len(next(_reader(iter(taken), separator))) > 2 * len(header) + _SPARE_CELLS

    lines = _Lines(source, is_too_wide)
    for _ in range(skipped):
        lines.begin_record()
        next(lines, None)
    reader = _reader(lines, separator)
    while True:
        start = lines.begin_record()
        cells = next(reader, None)
        if cells is None and not lines.taken:
            return
        if broken := _fault(lines, start, cells or [], separator, header, source):
            yield broken
        elif cells and not _NOT_DATA.fullmatch(lines.taken[0]):
            if len(header) == 1 and len(cells) > 1:  # with one column, nothing separates
                cells = ["".join(lines.taken)]
            if record := header.record(cells):
                yield start, record


def find_layout(source: InputFile, schema: Schema) -> tuple[int, str, int, list[str]]:
    """How many fields the header names, the separator, the header's last line, and its names."""
    head, size = [], 0
    for line in source.lines(HEAD_BYTES):
        head.append("\n" if _NOT_DATA.fullmatch(line) else line)
        size += len(line.strip())
        if size > HEAD_BYTES or len(head) > 1000:
            break
    layouts = []
    for separator in _SEPARATORS:
        reader = _reader(iter(head), separator)
        filled = ((reader.line_num, cells) for cells in reader if not is_blank(cells))
        if rows := list(islice(filled, limits.HEADER_ROWS)):
            score, index = find_header([cells for _, cells in rows], schema, source.options.mapping)
            layouts.append((score, separator, *rows[index]))
        elif any(separator in line for line in head):  # nothing but separators
            return 0, separator, 0, []
    # Names are matched without their punctuation, so "ticket,id" also passes as one column.
    return max(layouts, key=lambda it: (it[0], len(it[3])), default=(0, ",", 0, []))


class _Lines:
    """Feeds the CSV parser, keeps the lines of the record at hand, and can take some back."""

    def __init__(self, source: InputFile, is_too_wide: Callable[[Sequence[str]], bool]) -> None:
        self._is_too_wide = is_too_wide
        self._lines = source.lines(limits.RECORD_CHARS + 1)
        self._returned: deque[str] = deque()
        self._number = self._size = 0
        self.taken: list[str] = []
        self.ran_out = self.too_wide = False

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if self.too_long:
            raise StopIteration
        # Stray quotes can chain rows to the file's end, and each row would be read that far.
        count = len(self.taken)
        if count >= 8 and count.bit_count() == 1 and self._is_too_wide(self.taken):
            self.too_wide = True
            raise StopIteration
        line = self._returned.popleft() if self._returned else next(self._lines, "")
        if not line:
            self.ran_out = True
            raise StopIteration
        self._number += 1
        self._size += len(line)
        self.taken.append(line)
        while len(line) > limits.RECORD_CHARS and not line.endswith("\n"):
            line = next(self._lines, "")  # the rest of an overlong line
        return '"' if self.too_long else line

    @property
    def too_long(self) -> bool:
        return self._size > limits.RECORD_CHARS

    def begin_record(self) -> int:
        self.taken, self._size, self.ran_out, self.too_wide = [], 0, False, False
        return self._number + 1

    def keep_only_first(self) -> None:
        self._returned.extendleft(reversed(self.taken[1:]))
        self._number -= len(self.taken) - 1


def _reader(lines: Iterator[str], separator: str, *, strict: bool = False) -> "Reader":
    if csv.field_size_limit() <= limits.RECORD_CHARS:
        csv.field_size_limit(2 * limits.RECORD_CHARS)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _fault(
    lines: _Lines, start: int, cells: list[str], separator: str, header: Header, source: InputFile
) -> Broken | None:
    taken = lines.taken
    ended = taken[-1].endswith("\n")
    one_whole_line = len(taken) == 1 and ended and not (lines.ran_out or lines.too_long)
    if one_whole_line and len(cells) <= len(header):
        return None
    text = "".join(taken)
    unclosed = "A quote mark opens a cell and never closes it. Close it, or remove it."
    if source.writing and (lines.ran_out or not ended) and not lines.too_long:
        return Broken(start, "The row is still being written. Try again later.", text, cut=True)
    if lines.too_wide or (len(taken) > 1 and _swallowed_rows(taken, separator, header)):
        lines.keep_only_first()
        return Broken(start, unclosed, taken[0])
    if lines.too_long:
        return Broken(start, f"The row is over {limits.RECORD_CHARS:,} characters.", text[:2000])
    if lines.ran_out:
        return Broken(start, unclosed, text, cut=True)
    if source.fresh and not ended and len(cells) < header.width and not is_blank(cells):
        return Broken(start, "The last row has too few cells.", text, cut=True)
    if len(cells) > len(header) > 1 and (
        not is_blank(cells[header.width :]) or (separator == "," and _SPLIT_NUMBER.search(text))
    ):
        cause = (
            f"The row has {len(cells)} cells and the header has {len(header)}."
            f" Put quote marks around a cell that holds {separator!r}."
        )
        return Broken(start, cause, text)
    return None


def _swallowed_rows(taken: Sequence[str], separator: str, header: Header) -> bool:
    """Whether a record of several lines is a stray quote mark with other rows after it."""
    if _strict_width(taken, separator):
        return False
    return any(_strict_width([line], separator) == len(header) for line in taken[1:20])


def _strict_width(lines: Sequence[str], separator: str) -> int:
    """The number of cells, or 0 if the quoting is not right."""
    try:
        trimmed = iter([*lines[:-1], lines[-1].rstrip(" \n")])
        return len(next(_reader(trimmed, separator, strict=True), []))
    except csv.Error:
        return 0
