"""A message given as plain text, as on the command line."""

from typing import BinaryIO

from triage.connectors.demo import CUSTOMER
from triage.domain.addresses import bare_address
from triage.errors import BadInput
from triage.intake import limits
from triage.intake.quotes import own_words
from triage.models import Incoming
from triage.store.store import Store
from triage.text import decode, storable


def incoming_from(
    store: Store, given: str | BinaryIO, ticket_id: str | None, sender: str | None
) -> Incoming:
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
    words = own_words(storable(decode(data)).replace("\r\n", "\n"), "")
    address = bare_address(sender) if sender is not None else CUSTOMER if store.demo else None
    return Incoming(
        words.text,
        address,
        ticket_id,
        holds=words.holds,
        untrimmed=words.untrimmed,
        quoted=words.quoted,
    )
