import io
import json
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import pytest

from tests.unit.intake.reading import Save, messages, read, texts, workbook
from triage.errors import BadInput
from triage.intake import limits
from triage.intake.labelled import Labelled, read_examples
from triage.intake.options import ReadOptions, parse_mapping
from triage.intake.tickets import Located, read_tickets, reread
from triage.models import Incoming, Unreadable

EXPECTED = [
    Incoming("Où est, ma commande ?", "ada@example.com", "007"),
    Incoming("Two\nlines", "bo@example.com", "008"),
]
CSV = 'id,from,text\n007,ada@example.com,"Où est, ma commande ?"\n008,bo@example.com,"Two\nlines"\n'
SEMICOLONS = CSV.replace(",", ";").replace("est;", "est,")
RECORDS = [{"id": it.ticket_id, "from": it.sender, "text": it.text} for it in EXPECTED]
LINES = "\n".join(map(json.dumps, RECORDS))
GRID: list[Sequence[object]] = [list(RECORDS[0]), *([*record.values()] for record in RECORDS)]
SPELLINGS: dict[str, str | bytes] = {
    "windows.CSV": CSV.replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": CSV.replace("\n", "\r").encode("mac-roman").replace(b"\x9d", "ù".encode()),
    "no-final-newline.csv": CSV.rstrip(),
    "hint.csv": "sep=;\n" + SEMICOLONS + ";;\n;;\n",
    "unicode.txt": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "no-bom.tsv": SEMICOLONS.replace(";", "\t").encode("utf-16-le"),
    "titled.csv": "Tickets\nDescription,December\n\n" + CSV + "\nTotal,2,\n",
    "names.csv": CSV.replace("id,from,text", "Ticket #, E-Mail Address , MESSAGE"),
    "joined.csv": CSV.replace("008,", "\ufeffid,from,text\n008,"),
    "excel.csv": CSV.replace("007", '="007"').replace("bo@example.com", "Bo <BO@example.com>"),
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "array.json": json.dumps(RECORDS),
    "array.jsonl": json.dumps(RECORDS, indent=2),
    "typed.json": "// by hand\n" + json.dumps(RECORDS, indent=2).replace("}\n]", ",},\n]"),
    "wrapped.json": json.dumps({"count": 2, "tickets": RECORDS, "next": None}),
    "other-wrapper.json": json.dumps({"inbox": RECORDS}, indent=1),
    "indented.json": "".join(json.dumps({"ticket": it}, indent=1) + "\n" for it in RECORDS),
    "book.xlsx": workbook(Notes=[["Exported today"]], Data=[["Title"], [], *GRID]),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_tickets(save: Save, name: str) -> None:
    assert messages(save(name, SPELLINGS[name])) == EXPECTED


@pytest.mark.parametrize("name", ["windows.CSV", "lines.jsonl", "array.json", "book.xlsx"])
def test_stdin(monkeypatch: pytest.MonkeyPatch, name: str) -> None:
    content = SPELLINGS[name]
    data = content.encode() if isinstance(content, str) else content
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert messages(Path("-")) == EXPECTED


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.xlsx", "a.eml", "a.mbox", "a.txt"])
def test_an_empty_file_yields_nothing(save: Save, name: str) -> None:
    assert messages(save(name, "")) == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('2,b@example.com,"never closed', "quote mark"),
        ("2,b@example.com,Hello, world", "4 cells"),
        ("2,b@example.com,", "empty"),
        ("2,not an address,Hello", "not an e-mail address"),
        ("1.23457E+11,b@example.com,Hello", "rounded"),
        ("2,b@example.com," + "x" * 2000, "over 1,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_spoils_no_other(
    save: Save, monkeypatch: pytest.MonkeyPatch, row: str, cause: str
) -> None:
    monkeypatch.setattr(limits, "RECORD_CHARS", 1000)
    rows = f'id,from,text\n1,,One\n{row}\n3,,Three\n4,,"Four, quoted"\n'
    good, [bad] = read(save("a.csv", rows))
    assert [message.text for message in good] == ["One", "Three", "Four, quoted"]
    assert bad.line == 3 and cause in bad.cause


@pytest.mark.parametrize("record", ['{"text": oops}', "42", '{"text": ["a"]}', "[" * 99 + "]" * 99])
@pytest.mark.parametrize("layout", ["{}\n{}\n{}\n", "[{},\n{},\n{}]"])
def test_a_bad_json_record_spoils_no_other(save: Save, record: str, layout: str) -> None:
    good, [bad] = read(save("a.json", layout.format('{"text": "A"}', record, '{"text": "B"}')))
    assert ([message.text for message in good], bad.line) == (["A", "B"], 2)


def test_a_ticket_with_a_list_inside_is_still_one_ticket(save: Save) -> None:
    record = {"items": [{"description": "Lamp"}], "text": "Refund it"}
    assert texts(save("a.json", json.dumps(record))) == ["Refund it"]


def test_one_column_needs_no_quotes(save: Save) -> None:
    assert texts(save("a.csv", "text\nHello, world\nmessage\nNone\n")) == [
        "Hello, world",
        "message",
        "None",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,Words\n1,Hello\n", "--map text=COLUMN.\nIts columns: id, Words"),
        ("a.csv", "1,Hello,other\n2,Hi,question\n3,Yo,other\n", "no text column"),
        ("a.csv", "text,Text\na,b\n", "could each be text"),
        ("a.jsonl", '{"words": "Hello"}\n', "--map text=COLUMN"),
        ("a.json", "<html>Sign in</html>", "not JSON"),
        ("a.csv", b"%PDF-1.7\n", "not a table"),
        ("a.xlsx", b"not a workbook", "not a readable xlsx"),
        ("a.xlsx", workbook(May=GRID, June=GRID), "May, June. Use --sheet"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_names_itself_and_the_remedy(
    save: Save, name: str, content: str | bytes, cause: str
) -> None:
    with pytest.raises(BadInput, match=f"(?s){name}.*{cause}"):
        read(save(name, content))


def test_options_settle_columns_sheets_and_encodings(save: Save) -> None:
    path = save("a.csv", "Text,Words\nno,Košice\n".encode("cp852"))
    assert texts(path, mapping=parse_mapping(["Text=words"]), encoding="cp852") == ["Košice"]
    with pytest.raises(BadInput, match="no column 'Body'"):
        read(path, mapping={"text": "Body"})
    assert messages(save("a.xlsx", workbook(May=GRID[:2], June=GRID)), sheet="june") == EXPECTED


@pytest.mark.parametrize("pairs", [["text"], ["text="], ["colour=Red"], ["text=A", "text=B"]])
def test_a_bad_map(pairs: list[str]) -> None:
    with pytest.raises(BadInput, match="--map"):
        parse_mapping(pairs)


def test_a_workbook_that_unpacks_too_large(save: Save, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, "XLSX_UNPACKED_BYTES", 1000)
    with pytest.raises(BadInput, match="unpacks to over"):
        read(save("a.xlsx", SPELLINGS["book.xlsx"]))


def test_a_cells_format_keeps_leading_zeros(save: Save) -> None:
    rows: list[list[object]] = [
        ["id", "text", "date"],
        [71, "Hi", datetime.fromisoformat("2026-12-14 09:00")],
    ]
    [message] = messages(save("a.xlsx", workbook({"A2": "0000"}, Data=rows)))
    assert (message.ticket_id, message.sent_at) == ("0071", "2026-12-14T09:00:00Z")


@pytest.mark.parametrize(
    "date",
    [
        *("2026-12-14 10:00:00 +0100", "14/12/2026 09:00", "12/14/26 9:00 AM", "14.12.2026 09:00"),
        *("2026/12/14 09:00", "Dec 14, 2026 4:00 AM EST", "14-Dec-26 09:00", "46370.375"),
        *(
            "1797238800",
            "1797238800000",
            "Mon Dec 14 2026 10:00:00 GMT+0100",
            "2026年12月14日 09:00",
        ),
    ],
)
def test_date_spellings(save: Save, date: str) -> None:
    [message] = messages(save("a.csv", f'text,date\nHi,"{date}"\n'))
    assert message.sent_at == "2026-12-14T09:00:00Z"


def test_a_bad_date_is_a_warning(save: Save) -> None:
    [message] = messages(save("a.csv", "text,date\nHi,March\n"))
    assert message.sent_at is None and "March" in message.warnings[0]


def test_day_and_month_are_settled_by_the_column_or_the_option(save: Save) -> None:
    doubtful = "text,date\nHi,01/02/2026\n"
    with pytest.raises(BadInput, match=r"line 2.*'date'.*--dates"):
        read(save("a.csv", doubtful))
    assert messages(save("a.csv", doubtful), date_order="mdy")[0].sent_at == "2026-01-02T00:00:00Z"
    assert (
        messages(save("a.csv", doubtful + "Yo,25/02/2026\n"))[0].sent_at == "2026-02-01T00:00:00Z"
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,text,date\n1,Hi,01/02/2026\n2,Yo,25/02/2026\n"),
        ("a.json", '{"id": 1, "text": "Hi \\ud800", "requester": {"email": "a@example.com"}}'),
        ("a.txt", "Id: 7\nFrom: a@example.com\n\nHi"),
        ("a.eml", "From: a@example.com\n\nHi"),
    ],
)
def test_a_refused_record_can_be_read_again(save: Save, name: str, content: str) -> None:
    located = next(read_tickets(save(name, content), ReadOptions()))
    assert isinstance(located, Located)
    [again] = reread(located.unreadable("Refused."), ReadOptions())
    assert isinstance(again, Located) and again.message == located.message


def test_a_bad_row_can_be_retried_with_a_map(save: Save) -> None:
    _, [bad] = read(save("a.csv", "text,Notes\n,Refund it\n"))
    assert list(reread(bad, ReadOptions())) == [bad]
    [again] = reread(bad, ReadOptions(mapping={"text": "Notes"}))
    assert isinstance(again, Located) and again.message.text == "Refund it"


def test_a_slip_in_a_label_makes_no_new_label(save: Save) -> None:
    path = save("a.csv", "text,label\na,Refund.\nb,refund\nc,refund\nd,EMI\n")
    notices: list[str] = []
    found = read_examples(path, ReadOptions(notify=notices.append))
    assert [it.label for it in found if isinstance(it, Labelled)] == [*["refund"] * 3, "EMI"]
    assert len(notices) == 1


def test_deeply_indented_json(save: Save) -> None:
    assert messages(save("a.json", json.dumps(RECORDS, indent=60))) == EXPECTED


def test_examples(save: Save) -> None:
    path = save("a.csv", "Text;Expect;Article;From\nHi;thanks;a b;A@example.com\nYo;;;\n")
    assert list(read_examples(path, ReadOptions())) == [
        Labelled("Hi", "thanks", ("a", "b"), "a@example.com"),
        Labelled("Yo"),
    ]
    [bad] = read_examples(save("b.csv", "text,label\nHi,\n"), ReadOptions())
    assert isinstance(bad, Unreadable) and "'label'" in bad.cause
    with pytest.raises(BadInput, match="--map label="):
        list(read_examples(save("c.csv", "text\nHi\n"), ReadOptions()))


def test_stray_quotes_on_many_rows_cost_only_those_rows(save: Save) -> None:
    rows = "".join(f'{at}a",a@b.c,"x\n{at},a@b.c,hello,open\n' for at in range(3000))
    good, bad = read(save("a.csv", f"id,from,text,status\n{rows}"))
    assert (len(good), len(bad)) == (3000, 3000)


def test_a_record_on_the_line_of_a_code_fence_is_read(save: Save) -> None:
    lines = '```json\n{"text": "a"}\n```{"text": "b"}\n```json {"text": "c"}```\n```\n'
    assert texts(save("a.jsonl", lines)) == ["a", "b", "c"]
