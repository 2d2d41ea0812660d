"""Short ways to call the readers."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import openpyxl

from triage.intake.mail import read_mail
from triage.intake.options import ReadOptions
from triage.intake.tickets import Located, read_tickets
from triage.models import Incoming, Unreadable
from triage.settings import Mail

Save = Callable[[str, str | bytes], Path]
SHOP = "support@shop.example.com"


def read(path: Path, **options: Any) -> tuple[list[Incoming], list[Unreadable]]:
    records = list(read_tickets(path, ReadOptions(shop_address=SHOP, **options)))
    return (
        [record.message for record in records if isinstance(record, Located)],
        [record for record in records if isinstance(record, Unreadable)],
    )


def messages(path: Path, **options: Any) -> list[Incoming]:
    good, bad = read(path, **options)
    assert bad == []
    return good


def texts(path: Path, **options: Any) -> list[str]:
    return [message.text for message in messages(path, **options)]


def mail(*headers: str, body: str | bytes = "Where is my order?", **settings: Any) -> Incoming:
    """A mail with these headers, from ada@example.com unless they name a sender."""
    if not any(header.startswith("From:") for header in headers):
        headers = ("From: ada@example.com", *headers)
    content = body.encode() if isinstance(body, str) else body
    raw = "\n".join(headers).encode("utf-8", "surrogateescape") + b"\n\n" + content
    return read_mail(raw, ReadOptions(shop_address=SHOP, mail=Mail(**settings)))


def workbook(formats: dict[str, str] | None = None, **sheets: Sequence[Sequence[object]]) -> bytes:
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, shown in (formats or {}).items():
            sheet[cell].number_format = shown
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
