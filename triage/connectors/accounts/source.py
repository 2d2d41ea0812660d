"""What `accounts` asks of each kind of source."""

from collections.abc import Sequence
from typing import Literal, Protocol

SERVICE = "Account source"
MOST_ROWS = 1000  # for one customer; a source need read only one more

Lookup = Literal["orders", "customer"]


class RowSource(Protocol):
    def rows(self, lookup: Lookup, email: str) -> Sequence[object]:
        """Unchecked rows, within the timeout. Raises only ServiceError."""

    def selects_by_address(self, lookup: Lookup) -> bool:
        """Whether it can be trusted to return the asked address's rows only."""

    def close(self) -> None: ...
