import csv
import io
import json
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.unit.intake.reading import Save, mail, read, texts
from triage.errors import BadInput
from triage.intake.labelled import read_examples
from triage.intake.options import ReadOptions
from triage.intake.shop import orders_from, read_customers, read_orders
from triage.text import storable

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)

CASES = Path(__file__).parents[2] / "data" / "mail"
SAMPLES = [(path.suffix, path.read_bytes()) for path in sorted(CASES.glob("[0-9]*"))] + [
    (
        ".csv",
        b'id,email,text,total,date,label\n1,a@b.c,"Hi, you","1,234.50",14/12/2026,x\n2,a@b.c,Yo',
    ),
    (".json", b'{"data": [{"id": 1, "email": "a@b.c", "text": "Hi", "total": 5, "label": "x"}]}'),
    (".jsonl", b'{"id": 1, "requester_id": 2, "comments": [{"author_id": 2, "body": "Hi"}]}\n' * 2),
    (".txt", b"From: a@b.c\nDate: 14 Dec 2026\n\nHi\n"),
]
SPLINTERS = [
    *(bytes([byte]) for byte in b"\"\n\r\x00\xff\xc3,;:{}[]<>()\\=*'"),
    *(b"=?utf-8?b?", b"?=", b"\nFrom ", b"\\ud800", b"null", b"1e999", b"; name*0*=x''%ff"),
]
edits = st.lists(
    st.tuples(st.integers(0, 2000), st.integers(0, 12), st.sampled_from(SPLINTERS) | st.binary()),
    max_size=5,
)
sentences = st.lists(
    st.text(st.sampled_from("abcXYZ019 ,;|\t\"'\\{}[]:éß注😀"), max_size=15).map("w{}w".format),
    min_size=1,
    max_size=3,
)


@settings(seeded, max_examples=250)
@given(st.sampled_from(SAMPLES), edits)
def test_damaged_files_never_crash_a_reader(
    save: Save, sample: tuple[str, bytes], changes: list[tuple[int, int, bytes]]
) -> None:
    ending, data = sample
    for at, dropped, added in changes:
        at %= len(data) + 1
        data = data[:at] + added + data[at + dropped :]
    path = save(f"damaged{ending}", data)
    with suppress(BadInput):
        good, bad = read(path)
        assert (good, bad) == read(path)
        for it in good:
            strings = [it.text, it.subject, it.sender, it.ticket_id, it.message_id, *it.references]
            strings += [*it.attachments, *it.warnings, *it.holds]
            assert it.text and all(text == storable(text) for text in filter(None, strings))
    for reader in (read_orders, read_customers, read_examples):
        with suppress(BadInput):
            list(reader(path, ReadOptions()))


@seeded
@given(
    st.lists(sentences.map("\n".join), max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_no_csv_row_is_lost(
    save: Save, written: list[str], separator: str, codec: str, newline: str
) -> None:
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator=newline)
    writer.writerows([("id", "text"), *enumerate(written)])
    assert texts(save("rows.csv", out.getvalue().encode(codec))) == written


@seeded
@given(st.lists(sentences.map("\n".join), max_size=6), st.sampled_from([None, 0, 2]), st.booleans())
def test_no_json_record_is_lost(
    save: Save, written: list[str], indent: int | None, wrapped: bool
) -> None:
    records = [{"text": text} for text in written]
    whole = json.dumps({"tickets": records} if wrapped else records, indent=indent)
    apart = "\n".join(json.dumps(record, indent=indent) for record in records)
    assert texts(save("whole.json", whole)) == texts(save("apart.json", apart)) == written


@seeded
@given(st.lists(sentences.map("\n\nFrom ".join), max_size=4))
def test_no_mail_in_an_mbox_is_lost(save: Save, written: list[str]) -> None:
    start = "From a@example.com Mon Dec 14 09:00:00 2026\nFrom: a@example.com\n\n"
    assert texts(save("a.mbox", "".join(f"{start}{text}\n\n" for text in written))) == written


@seeded
@given(
    st.lists(
        sentences.map(" ".join)
        | st.sampled_from(["On reflection, cancel it", "From: me", "Subject: x", "Kind regards"])
        | st.sampled_from(
            [
                *("", "--", "> QUOTED", ">> QUOTED\n>", "Sent from my iPhone"),
                "On Sun, 13 Dec 2026 at 16:10, QUOTED <s@example.com> wrote:\n> QUOTED",
                "On Sun, 13 Dec 2026 at 16:10, QUOTED <\ns@example.com> wrote:\n\n> QUOTED",
            ]
        ),
        max_size=10,
    )
)
def test_no_customer_line_is_dropped_and_no_quote_kept(blocks: list[str]) -> None:
    text = mail("Subject: Re: Lamp", body="\n".join(blocks)).text
    own = [
        it for it in blocks if "QUOTED" not in it and it not in ("", "--", "Sent from my iPhone")
    ]
    assert [line for line in text.split("\n") if line in own] == own
    assert "QUOTED" not in text


@seeded
@given(st.integers(0, 10**11), st.sampled_from([",.", ".,", " ,", "'."]), st.booleans())
def test_an_amount_with_cents_is_read_exactly(minor: int, marks: str, grouped: bool) -> None:
    plain = format(Decimal(minor).scaleb(-2), ",f" if grouped else "f")
    row = {
        "id": "1",
        "email": "a@example.com",
        "total": plain.translate(str.maketrans(",.", marks)),
    }
    assert orders_from([row], "USD")[0].total == minor
