"""The customers' messages in a file of any kind."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from triage.errors import BadInput
from triage.intake import limits, table
from triage.intake.columns import TICKETS, match
from triage.intake.csv_records import find_layout
from triage.intake.dates import parse_date
from triage.intake.files import STDIN, in_maildir
from triage.intake.json_records import looks_like_json
from triage.intake.mbox import is_mbox, split_mbox
from triage.intake.options import ReadOptions
from triage.intake.rows import Row
from triage.intake.source import InputFile, open_source
from triage.intake.table import Conventions
from triage.intake.ticket_rows import messages_in
from triage.models import Incoming, Unreadable

_TEXT_ENDINGS = ("", ".txt", ".text", ".md")
_HEADER_LINE = re.compile(r"([A-Za-z][\w -]{0,40}):[ \t]*(.*)")
_ONLY_IN_MAIL = re.compile(
    r"^(message-id|mime-version|received|return-path|content-type|auto-submitted|in-reply-to):",
    re.IGNORECASE | re.MULTILINE,
)
_UNSUPPORTED = "This kind of file can't be read. Save it as .eml, mbox, CSV, xlsx, JSON or .txt."


@dataclass(frozen=True)
class Located:
    message: Incoming
    file: str
    line: int | None = None
    row: Row | None = None

    def unreadable(self, cause: str) -> Unreadable:
        """The record as quarantine keeps it, for when the desk refuses it."""
        if self.row is not None:
            # The row alone may not show whether its date has the day first.
            column = self.row.columns.get("created_at")
            settled = self.message.sent_at and not parse_date(self.row.get("created_at"))
            cells = {column: self.message.sent_at} if column and settled else {}
            return replace(self.row, cells=self.row.cells | cells).unreadable(cause)
        return Unreadable(self.file, self.line, cause, self.message.raw or b"", "mail")


def read_tickets(path: Path, options: ReadOptions) -> Iterator[Located | Unreadable]:
    """Raises BadInput, at any point, for what is wrong with the file as a whole."""
    maildir = in_maildir(path)
    if maildir and not path.exists():  # a mail program moved it; the next run finds it there
        options.deferred.add(str(path))
        return
    with open_source(path, options) as source:
        if maildir:  # a mail gets there only once it is whole
            source = replace(source, writing=False, fresh=False)
        ending = path.suffix.lower()
        if source.size == len(source.head) and not source.head_text.strip():
            return
        if ending in table.ENDINGS and not maildir:
            yield from table.read_table(source, TICKETS, _located)
        elif is_mbox(source.head) and not maildir and ending != ".eml":
            for line, raw, is_last in split_mbox(source.open()):
                yield from _mail_in(source, line, raw, is_last)
        elif maildir or ending in (".eml", ".mbox") or _looks_like_mail(source):
            raw = source.open().read(min(source.size, limits.MAIL_BYTES + 1))
            yield from _mail_in(source, None, raw, is_last=True)
        elif ending not in _TEXT_ENDINGS:
            yield Unreadable(source.name, None, _UNSUPPORTED)
        elif _looks_like_table(source):
            yield from table.read_table(source, TICKETS, _located)
        elif table.is_binary(source):
            yield Unreadable(source.name, None, _UNSUPPORTED)
        elif source.writing:
            source.defer()
        else:
            yield from _from_row(_text_file(source), options)


def reread(record: Unreadable, options: ReadOptions) -> Iterator[Located | Unreadable]:
    """Tries a quarantined mail or row again. For the form "file", read the file again."""
    if record.form == "mail":
        yield _mail(record.file, record.line, record.raw, options)[0]
    elif record.form == "row":
        cells = json.loads(record.raw)
        yield from _from_row(
            Row.of(cells, TICKETS, options.mapping, record.file, record.line), options
        )
    else:
        yield record


def _located(row: Row, conventions: Conventions) -> list[Located]:
    return [Located(it, row.file, row.line, row) for it in messages_in(row, conventions)]


def _from_row(row: Row, options: ReadOptions) -> Iterator[Located | Unreadable]:
    try:
        yield from _located(row, Conventions(options))
    except BadInput as error:
        yield row.unreadable(str(error))


def _mail_in(
    source: InputFile, line: int | None, raw: bytes, is_last: bool
) -> Iterator[Located | Unreadable]:
    record, cut_off = _mail(source.name, line, raw, source.options)
    if is_last and (source.writing or (source.fresh and cut_off)):
        source.defer()
    else:
        yield record


def _mail(
    file: str, line: int | None, raw: bytes, options: ReadOptions
) -> tuple[Located | Unreadable, bool]:
    """The mail, and whether it seems to stop short."""
    from triage.intake import mime
    from triage.intake.mail import read_parsed

    if len(raw) > limits.MAIL_BYTES:  # its start is enough to know it again by
        return Unreadable(file, line, mime.TOO_LARGE, raw[:2000]), False
    try:
        mail = mime.parse(raw)
        message = read_parsed(mail, raw, options)
    except BadInput as error:
        return Unreadable(
            file, line, str(error), raw, "mail"
        ), line is not None and b"\n" not in raw
    in_headers = not re.search(rb"\n\r?\n|\r\r|\x00", raw)
    return Located(message, file, line), in_headers or mime.is_cut_off(mail)


def _looks_like_mail(source: InputFile) -> bool:
    headers = source.head_text.lstrip().partition("\n\n")[0]
    return bool(
        _HEADER_LINE.match(headers)
        and _ONLY_IN_MAIL.search(headers)
        and re.search(r"(?im)^from:", headers)
    )


def _looks_like_table(source: InputFile) -> bool:
    if looks_like_json(source.head_text):
        return True
    if source.head.startswith(b"PK\x03\x04"):
        return source.path == STDIN
    if table.is_binary(source):
        return False
    known, _, line, names = find_layout(source, TICKETS)
    found = match(TICKETS, [name.strip() for name in names], source.options.mapping)
    # "Subject:" and "Message:" in a letter are not column names.
    plain = not any(":" in name or len(name) > 60 for name in names)
    if known > 1:
        return plain and (line == 1 or "text" in found)
    return line == 1 and "text" in found and ("text" in names or "text" in source.options.mapping)


def _text_file(source: InputFile) -> Row:
    """A text file as one row. Lines such as "From: …" at its top are the other columns."""
    if source.size > limits.RECORD_CHARS:
        raise source.error(
            f"it is over {limits.RECORD_CHARS // limits.MB} MB, too long for a message."
        )
    lines = "".join(source.lines(limits.RECORD_CHARS)).strip().split("\n")
    cells: dict[str, object] = {}
    used = 0
    for line in lines[:10]:
        header = _HEADER_LINE.fullmatch(line)
        name = header[1] if header else ""
        fields = match(TICKETS, [name], {}).keys() & {"id", "from", "subject", "created_at"}
        if not header or name in cells or not (fields or name.lower() in ("to", "cc")):
            break
        if "from" in fields and "@" not in header[2]:  # a name is no address, and no error
            name = "name"
        cells[name] = header[2]
        used += 1
    cells["text"] = "\n".join(lines[used:])
    return Row.of(cells, TICKETS, {}, source.name)
