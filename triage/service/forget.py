"""Erases a customer from the home, and keeps the ledger's amounts."""

import quopri

from triage.app import App
from triage.domain import transitions
from triage.errors import Refused
from triage.graph.checkpoints import Checkpoints
from triage.service.delivery import FOLDER, UNFINISHED
from triage.store import search
from triage.store.erasing import Eraser


def forget(app: App, address: str, by: str) -> tuple[int, bool]:
    """How many tickets were erased, and whether the shop's data had the customer.

    Safe to run again after an interruption.
    """
    store = app.store
    checkpoints = Checkpoints(store.database)
    eraser = Eraser(store.database, address)
    with store.database.claim("files", wait=60), store.write():
        tickets = list(store.tickets.each(eraser.own_tickets()))
        for ticket in tickets:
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
        for held in store.quarantine.all():
            if eraser.is_in(held.record.raw) or eraser.is_in(
                f"{held.record.cause} {held.record.file}"
            ):
                store.quarantine.close(held.id)
        for ticket in store.tickets.each(sorted(eraser.redact_mentions())):
            store.tickets.save(ticket)  # so that work begun before this can't put the address back
            paused = store.paused_turns(ticket)
            for turn in range(1, ticket.turn + 1):
                if turn in paused:
                    checkpoints.copy_latest(ticket.thread(turn), checkpoints, eraser.redacted)
                else:
                    checkpoints.delete_thread(ticket.thread(turn))
        search.reindex(store.database)
        _erase_files(app, eraser)
    store.database.scrub()
    return len(tickets), had_records


def _erase_files(app: App, eraser: Eraser) -> None:
    for path in app.home.glob(UNFINISHED.format("*")):
        path.unlink(missing_ok=True)
    for path in (app.home / FOLDER).glob("*.eml"):
        content = path.read_bytes()
        if eraser.is_in(content) or eraser.is_in(quopri.decodestring(content)):
            path.unlink()
