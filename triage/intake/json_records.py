"""Records from JSON Lines, JSON arrays, and objects that hold an array of records."""

import json
import re
from collections.abc import Iterator
from typing import Any

from triage.intake import columns, limits
from triage.intake.columns import Schema
from triage.intake.source import HEAD_BYTES, Broken, InputFile

_LISTS = ("data", "results", "records", "rows", "value")
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+'
_TOKEN = re.compile(_STRING + r'(?:"|\\?\Z)|[\[\]{}]', re.DOTALL)
_SCALAR = re.compile(_STRING + r'(?:"|\\?\Z)|.[^\s,:\[\]{}"]*', re.DOTALL)
# A code fence is filler only up to its language: a record may follow on the same line.
_FILLER = re.compile(r"(?:[\s,:]++|`++\w{0,9}+|(?://|#)[^\n]*+)*+")
_FENCE = re.compile(r"\A`+\w*|(?<!`)`++\Z")
_TRAILING_COMMA = re.compile(f'({_STRING}"?)|,(?=\\s*[\\]}}])', re.DOTALL)
_TOO_LONG = f"The record is over {limits.RECORD_CHARS:,} characters."

Record = tuple[int, dict[str, object]]


def json_records(source: InputFile, schema: Schema) -> Iterator[Record | Broken]:
    pieces = _lines(source) if _is_json_lines(source) else _document(source, schema, schema.noun)
    users: dict[str, Any] | None = None
    for piece in pieces:
        if isinstance(piece, Broken):
            yield piece
            continue
        line, text, cut = piece
        try:
            records = _unwrap(_parse(text), source, schema)
        except ValueError as error:
            yield Broken(line, str(error), text, cut)
            continue
        for record in records:
            if "requester_id" in record and "requester" not in record:
                users = _users(source, schema) if users is None else users
                if user := users.get(str(record["requester_id"])):
                    record["requester"] = user
            yield line, record


def looks_like_json(head: str) -> bool:
    return bool(re.match(r'\s*(```\w*\s*)?(\[\s*)?\{\s*"', head))


def _is_json_lines(source: InputFile) -> bool:
    lines = [line.rstrip() for line in source.head_text.split("\n")]
    lines = [line for line in lines if not _FILLER.fullmatch(line)][:10]
    if not lines or lines[0].endswith(("[", "{")):
        return False
    if source.path.suffix.lower() in (".jsonl", ".ndjson"):
        return not lines[0].startswith("[") or lines[0].endswith("]")
    return not lines[0].endswith(",") and any(line.startswith("{") for line in lines[1:])


def _lines(source: InputFile) -> Iterator[tuple[int, str, bool] | Broken]:
    lines = source.lines(limits.RECORD_CHARS + 1)
    for number, line in enumerate(lines, 1):
        if len(line) > limits.RECORD_CHARS:
            yield Broken(number, _TOO_LONG, line[:2000])
            while line and not line.endswith("\n"):
                line = next(lines, "")
        elif not _FILLER.fullmatch(line):
            text = _FENCE.sub("", line.strip()).strip()
            yield number, text.removesuffix(","), not line.endswith("\n")


def _document(source: InputFile, schema: Schema, noun: str) -> Iterator[tuple[int, str, bool]]:
    """The text of each record. They are parsed one by one, so that a bad one spoils no other."""
    cursor = _Cursor(source)
    lists = (noun, *_LISTS) if noun == schema.noun else (noun,)
    while first := cursor.peek():
        if first == "[":
            yield from cursor.elements()
            continue
        if first != "{":
            line, text, _ = cursor.value()
            raise source.error(f"line {line} is not JSON: {text[:40]!r}. Is it another format?")
        line, members, holds_list = cursor.line, dict[str, str](), False
        cursor.step()
        while cursor.peek() not in ("}", ""):
            key = cursor.value()[1]
            if (
                key.strip('"').lower() in lists
                and cursor.peek() == "["
                and not _is_record([name.strip('"') for name in members], source, schema)
            ):
                holds_list = True
                yield from cursor.elements()
            else:
                members[key] = cursor.value()[1] if cursor.peek() not in ("}", "") else ""
        closed = bool(cursor.peek())
        cursor.step()
        if not holds_list or _is_record([name.strip('"') for name in members], source, schema):
            body = ", ".join(f"{key}: {value}" for key, value in members.items())
            yield line, "{" + body + "}" * closed, not closed


def _is_record(keys: list[str], source: InputFile, schema: Schema) -> bool:
    found = columns.match(schema, keys, source.options.mapping)
    return not schema.missing(found) or "id" in keys


def _users(source: InputFile, schema: Schema) -> dict[str, Any]:
    """Zendesk's API lists the requesters beside the tickets."""
    users = {}
    if not _is_json_lines(source):
        for _, text, _ in _document(source, schema, "users"):
            try:
                user = _parse(text)
                users[str(user["id"])] = {"id": user["id"], "email": user["email"]}
            except (ValueError, KeyError, TypeError):
                continue
    return users


def _parse(text: str) -> Any:
    if text.count("[") + text.count("{") > limits.JSON_DEPTH:
        depth = 0
        for token in _TOKEN.finditer(text):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth > limits.JSON_DEPTH:
                raise ValueError(f"The record is nested more than {limits.JSON_DEPTH} deep.")
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        try:
            return json.loads(_TRAILING_COMMA.sub(r"\1", text), strict=False)
        except json.JSONDecodeError:
            raise ValueError(f"The record is not valid JSON: {error.msg.lower()}.") from None


def _unwrap(value: Any, source: InputFile, schema: Schema) -> list[dict[str, object]]:
    """Takes off a wrapping such as {"ticket": {…}} or {"inbox": […]}."""
    if not (records := _objects(value)):
        raise ValueError('The record is not a JSON object such as {"text": "…"}.')
    if isinstance(value, list):
        return records
    mapping = source.options.mapping
    own = [key for key, member in value.items() if not _objects(member)]
    if "id" in own or columns.match(schema, own, mapping).keys() - {"status"}:
        return records
    inner = [
        members
        for key, member in value.items()
        if (members := _objects(member))
        and key != "comments"
        and not schema.missing(columns.match(schema, members[0], mapping))
    ]
    return inner[0] if len(inner) == 1 else records


def _objects(value: Any) -> list[dict[str, object]]:
    values = value if isinstance(value, list) else [value]
    return values if all(isinstance(each, dict) for each in values) else []


class _Cursor:
    """Walks JSON text without parsing it, holding little more than one value."""

    def __init__(self, source: InputFile) -> None:
        self._source = source
        self._pieces = source.lines(HEAD_BYTES)
        self._text, self._at = "", 0
        self.line = 1

    def peek(self) -> str:
        """The next character that matters, or "" at the end."""
        while True:
            filler = _FILLER.match(self._text, self._at)
            self._move(filler.end() if filler else self._at)
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def step(self) -> None:
        self._at += 1

    def elements(self) -> Iterator[tuple[int, str, bool]]:
        self.step()
        cut = False
        while self.peek() not in ("]", ""):
            line, text, cut = self.value()
            yield line, text, cut
        if not self.peek() and not cut:
            yield self.line, "[", True  # more records may have been meant to follow
        self.step()

    def value(self) -> tuple[int, str, bool]:
        """The next value's line and text, and whether the file ends inside it."""
        end = self._end()
        while end is None and len(self._text) - self._at <= limits.RECORD_CHARS and self._fill():
            end = self._end()
        stop = len(self._text) if end is None else end
        if stop - self._at > limits.RECORD_CHARS:
            raise self._source.error(f"line {self.line}: {_TOO_LONG} Split it or remove it.")
        line, text = self.line, self._text[self._at : stop]
        self._move(stop)
        return line, text, end is None

    def _end(self) -> int | None:
        if self._text[self._at] not in "[{":
            scalar = _SCALAR.match(self._text, self._at)
            return scalar.end() if scalar and scalar.end() < len(self._text) else None
        depth = 0
        for token in _TOKEN.finditer(self._text, self._at):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if not depth:
                return token.end()
        return None

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _fill(self) -> bool:
        """Doubles what is held, so that a long value is scanned only a few times."""
        parts = [self._text[self._at :]]
        wanted = max(HEAD_BYTES, len(parts[0]))
        while wanted > 0 and (piece := next(self._pieces, "")):
            parts.append(piece)
            wanted -= len(piece)
        self._text, self._at = "".join(parts), 0
        return len(parts) > 1
