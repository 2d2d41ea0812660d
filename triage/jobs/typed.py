"""A message given on the command line."""

from dataclasses import replace
from typing import BinaryIO

from triage.addresses import bare_address
from triage.app import App
from triage.demo.shop import CUSTOMER
from triage.desk.submit import Submitted, submit
from triage.errors import BadInput
from triage.intake import charsets, limits
from triage.intake.quotes import own_words
from triage.models import Incoming
from triage.text import storable


def submit_typed(
    app: App, given: str | BinaryIO, ticket_id: str | None, sender: str | None
) -> Submitted:
    # An argument in another encoding than the locale's arrives with its bytes escaped.
    data = (
        given.encode(errors="surrogateescape")
        if isinstance(given, str)
        else given.read(limits.RECORD_CHARS + 1)
    )
    if len(data) > limits.RECORD_CHARS:
        raise BadInput(
            f"The message is over {limits.RECORD_CHARS // limits.MB} MB. For files, use `triage "
            "batch`."
        )
    words = own_words(storable(charsets.decode(data)).replace("\r\n", "\n"), "")
    demo = app.demo
    address = bare_address(sender) if sender is not None else CUSTOMER if demo else None
    incoming = Incoming(words.text, address, ticket_id, holds=words.holds)
    with app.store.write():
        # Numbered first, so that the same words typed twice are two tickets.
        if ticket_id is None:
            incoming = replace(incoming, ticket_id=app.store.new_ticket_id())
        return submit(app.store, incoming, demo=demo)
