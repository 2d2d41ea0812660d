"""Erases a customer from the home, and keeps the ledger's amounts."""

import re
from dataclasses import replace

from triage.app import App
from triage.domain import transitions
from triage.errors import Refused
from triage.graph.checkpoints import Checkpoints
from triage.intake import mime
from triage.models import Unreadable
from triage.service.delivery import FOLDER, UNFINISHED, write_mails
from triage.store import search
from triage.store.erasing import Eraser
from triage.store.store import Store
from triage.text import digest

_SENDER = ("Reply-To", "From")
_ADDRESS = re.compile(r"\w[\w.+'-]{0,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,9}")


def forget(app: App, address: str, by: str) -> tuple[int, bool]:
    """How many tickets were erased, and whether the shop's data had the customer.

    Safe to run again after an interruption.
    """
    store = app.store
    checkpoints = Checkpoints(store.database)
    eraser = Eraser(store.database, address, mime.all_text)
    with store.database.claim("files", wait=60), store.write():
        own = eraser.own_tickets()
        named = eraser.named_tickets(own)
        tickets = list(store.tickets.each(own))
        for ticket in (*tickets, *store.tickets.each(named)):
            if store.ledger.pending_keys(ticket.id):
                raise Refused(
                    f"An action on {ticket.id} is still pending. Let `triage sync` finish it first."
                )
        for ticket in tickets:
            for turn in range(1, ticket.turn + 1):
                checkpoints.delete_thread(ticket.thread(turn))
            transitions.erase(ticket)
            store.tickets.save(ticket)
            eraser.erase_ticket(ticket)
            store.history.add(ticket, "erased", "The customer's words and address were erased.", by)
        had_records = bool(store.shop.orders(address) or store.shop.customer(address))
        eraser.erase_records()
        _erase_quarantined(store, eraser, address)
        for ticket in store.tickets.each(sorted({*eraser.redact_mentions(), *named})):
            threads = {turn: ticket.thread(turn) for turn in range(1, ticket.turn + 1)}
            if ticket.seq in named:
                eraser.rename(ticket, f"erased-{digest(store.home_id, ticket.seq)[:8]}")
            store.tickets.save(ticket)  # so that work begun before this can't put the address back
            paused = store.paused_turns(ticket)
            for turn, thread in threads.items():
                if turn in paused:
                    checkpoints.copy_latest(
                        thread, checkpoints, eraser.redacted, ticket.thread(turn)
                    )
                else:
                    checkpoints.delete_thread(thread)
        search.reindex(store.database)
        _erase_files(app, eraser, address)
    store.database.scrub()
    return len(tickets), had_records


def _erase_quarantined(store: Store, eraser: Eraser, address: str) -> None:
    """Their records go. Someone else's request stays, without the address."""
    for held in store.quarantine.all():
        record = held.record
        if not (eraser.is_in_mail(record.raw) or eraser.is_in(f"{record.cause} {record.file}")):
            continue
        if _writer(record) in (address, None):
            store.quarantine.close(held.id)
            continue
        raw = _redacted(eraser, record.raw)
        cause, file = eraser.redacted([record.cause, record.file])
        raw = b"" if eraser.is_in_mail(raw) else raw  # its file still holds it
        store.quarantine.rewrite(held.id, replace(record, raw=raw, cause=cause, file=file))


def _writer(record: Unreadable) -> str | None:
    """A mail's sender, or else the first address in the record."""
    text = record.raw.replace(b"\0", b"").decode(errors="replace") or record.cause
    if record.form == "mail":
        senders = (re.search(rf"^{name}:.*(\n[ \t].*)*", text, re.I | re.M) for name in _SENDER)
        text = next((header[0] for header in senders if header), "")
    found = _ADDRESS.search(text)
    return found[0].lower() if found else None


def _redacted(eraser: Eraser, data: bytes) -> bytes:
    text: str = eraser.redacted(data.decode(errors="surrogateescape"))
    return text.encode(errors="surrogateescape")


def _erase_files(app: App, eraser: Eraser, address: str) -> None:
    """Replies to them go. Those to others are written again from their redacted rows."""
    for path in app.home.glob(UNFINISHED.format("*")):
        path.unlink(missing_ok=True)
    for path in list((app.home / FOLDER).glob("*.eml")):
        content = path.read_bytes()
        if not eraser.is_in_mail(content):
            continue
        mail = mime.parse(content)
        if address in mime.addresses(mail, "To"):
            path.unlink()
        elif outgoing := app.store.outbox.find(mime.header(mail, "Message-ID")):
            write_mails(path.parent, [outgoing], app.home / UNFINISHED.format(""))
        else:  # newer than the backup that this home was restored from
            path.write_bytes(_redacted(eraser, content))
