"""What the user can say about the files to be read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from triage.errors import BadInput
from triage.intake.columns import FIELDS
from triage.settings import Mail, Shop

DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal["point", "comma"]


def _say_nothing(notice: str) -> None:
    pass


@dataclass(frozen=True)
class ReadOptions:
    mapping: Mapping[str, str] = field(default_factory=dict)  # field → column
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    sheet: str | None = None
    currency: str = "USD"  # of rows that name none
    shop_address: str = Shop.address
    mail: Mail = field(default_factory=Mail)
    notify: Callable[[str], None] = _say_nothing
    # The readers add the path of each file of which they left a part for the next run.
    deferred: set[str] = field(default_factory=set)


def parse_mapping(pairs: Sequence[str]) -> dict[str, str]:
    """The values of `--map FIELD=COLUMN`."""
    mapping: dict[str, str] = {}
    for pair in pairs:
        name, _, column = pair.partition("=")
        name, column = name.strip().lower(), column.strip()
        if not name or not column:
            raise BadInput(f"--map takes FIELD=COLUMN, such as text=Body, not {pair!r}.")
        if name not in FIELDS:
            raise BadInput(f"--map knows no field {name!r}. The fields: {', '.join(FIELDS)}.")
        if mapping.setdefault(name, column) != column:
            raise BadInput(f"--map names two columns for {name}. Give one.")
    return mapping
