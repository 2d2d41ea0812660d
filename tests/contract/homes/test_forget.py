import base64

import pytest

from tests.home import mail
from triage.store import schema

NEIL, BOB = "neil@example.com", "bob@example.com"


@pytest.fixture(autouse=True)
def shop(home):
    senders = (NEIL, f"o'{NEIL}", BOB)
    home.orders(*({"order_id": f"A-100{at}", "email": it} for at, it in enumerate(senders)))


def test_other_peoples_replies_and_unread_records_stay(home, drain):
    subject = f"Für '{NEIL}'"
    asked = [{"from": it, "text": "Has my order shipped yet?"} for it in (NEIL, f"o'{NEIL}", BOB)]
    asked[2]["subject"] = subject
    broken = f'{{"from": "{BOB}", "text": "for {NEIL}\n{{"from": "{NEIL}", "text": "for {BOB}\n'
    home("batch", home.tickets(*asked), home.write("broken.jsonl", broken), code=1)
    drain()
    assert len(home.outbox()) == 3
    home("forget", NEIL, "--yes")
    left = {reply["To"]: reply["Subject"] for reply in home.outbox()}
    assert left.keys() == {f"o'{NEIL}", BOB} and left[BOB] == "Re: Für '[erased]'"
    [held] = home.sql("SELECT raw FROM quarantine WHERE open = 1")
    assert bytes(held["raw"]).startswith(f'{{"from": "{BOB}", "text": "for [erased]'.encode())


def test_the_address_leaves_encoded_mail_and_ticket_ids(home, drain):
    history = "Thanks!\n\nOn 3 May 2026, Neil <{}> wrote:\n> Hello"
    bodies = {
        "base64": base64.b64encode(history.format(NEIL).encode()).decode(),
        "quoted-printable": history.format("ne=\r\nil=40example.com"),
    }
    for encoding, body in bodies.items():
        home.write(f"in/{encoding}.eml", mail(body, BOB, Content_Transfer_Encoding=encoding))
    home("batch", home.folder / "in")
    drain()
    home.ask("refund please", NEIL, f"web-{NEIL}-2")
    home("resume", f"web-{NEIL}-2", "--approve")
    home.ask("refund please", BOB, f"gift for {NEIL}")

    home("forget", NEIL, "--yes")
    assert home.sql("SELECT 1 FROM messages WHERE raw IS NOT NULL") == []
    for table in (*schema.TABLES, "checkpoints"):
        assert NEIL not in str(home.sql(f"SELECT * FROM {table}")).replace(f"o'{NEIL}", "")
    assert home.one("show", home.one("actions")["ticket"])["text"] == "[erased]"
    assert home.one("resume", home.one("pending")["id"], "--approve")["status"] == "resolved"
