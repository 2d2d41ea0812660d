"""Words the parts of a reply with Jinja templates, the home's own before the built-in ones."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from triage.domain.money import Money
from triage.domain.orders import OrderFacts
from triage.domain.plans import money_of
from triage.domain.tickets import Ticket
from triage.errors import BadInput
from triage.policy.case import Part
from triage.policy.mentions import DELIVERED, SHIPPED
from triage.settings import Shop
from triage.text import one_line

BUILT_IN = Path(__file__).with_name("templates")
FOLDER = "templates"
_EVERYWHERE = {"shop", "name", "ticket"}
_NAMES = {
    "reply": {"body", "automatic"},
    "order_status": {"order"},
    "refund_status": {"order"},
    "balance": {"balance"},
    "articles": {"sources", "titles", "worded"},
    "which_order": {"not_found", "candidates"},
    "thanks": set(),
    "approved": {"action", "order_id", "amount", "confirmed"},
    "declined": {"order_id"},
}


class Replies:
    def __init__(self, home: Path, shop: Shop, notify: Callable[[str], None]) -> None:
        """Raises BadInput if one of the home's templates is faulty."""
        self._shop = shop
        self._notify = notify
        self._built_in: dict[str, Template] = {}
        self._own = {
            path.stem: self._read(path) for path in sorted((home / FOLDER).glob("[!.]*.txt"))
        }

    @cached_property
    def _jinja(self) -> ImmutableSandboxedEnvironment:
        return ImmutableSandboxedEnvironment(
            undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )

    def _read(self, path: Path) -> Template:
        if path.stem not in _NAMES:
            raise BadInput(f"{path} is no reply template. Name it one of: {', '.join(_NAMES)}.")
        try:
            source = path.read_text(encoding="utf-8-sig")
            used = meta.find_undeclared_variables(self._jinja.parse(source))
            template = self._jinja.from_string(source)
        except TemplateSyntaxError as error:
            raise BadInput(f"{path}, line {error.lineno}: {error.message}") from None
        except UnicodeError:
            raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        known = _NAMES[path.stem] | _EVERYWHERE
        if used - known:
            raise BadInput(
                f"{path} uses {min(used - known)}, and has only: {', '.join(sorted(known))}."
            )
        return template

    def reply(self, ticket: Ticket, parts: Sequence[Part], *, automatic: bool) -> str:
        return self.framed(ticket, self.body(ticket, parts), automatic=automatic)

    def body(self, ticket: Ticket, parts: Sequence[Part]) -> str:
        return "\n\n".join(self._render(part["kind"], ticket, _values(part)) for part in parts)

    def framed(self, ticket: Ticket, body: str, *, automatic: bool) -> str:
        return self._render("reply", ticket, {"body": body, "automatic": automatic})

    def _render(self, kind: str, ticket: Ticket, values: dict[str, Any]) -> str:
        name = one_line(ticket.name, 80) if ticket.name else None
        values |= {"shop": self._shop, "name": name, "ticket": ticket.id}
        if kind in self._own:
            try:
                return self._own[kind].render(values).strip()
            except Exception as error:  # a template can fail in any way that Python can
                self._notify(
                    f"{FOLDER}/{kind}.txt failed ({error}); the built-in wording was used."
                )
        if kind not in self._built_in:
            source = (BUILT_IN / f"{kind}.txt").read_text(encoding="utf-8")
            self._built_in[kind] = self._jinja.from_string(source)
        return self._built_in[kind].render(values).strip()


def _values(part: Part) -> dict[str, Any]:
    values: dict[str, Any] = dict(part)
    if "order" in part:
        values["order"] = _order(part["order"])
    if "candidates" in part:
        values["candidates"] = [_order(order) for order in part["candidates"]]
    if "balance" in part:
        values["balance"] = Money(part["balance"], part["currency"])
    if "sources" in part:
        values["titles"] = list(dict.fromkeys(source["title"] for source in part["sources"]))
    if "action" in part:
        action = part["action"]
        values |= {
            "action": action["action"],
            "order_id": action["order"],
            "amount": money_of(action),
        }
    return values


def _order(order: OrderFacts) -> SimpleNamespace:
    def money(minor: int) -> Money | None:
        return Money(minor, order["currency"]) if minor else None

    status = order["status"]
    # What the shop's figure already shows is not told a second time.
    approved = min(order["approved_here"], order["unshown"])
    return SimpleNamespace(
        id=order["id"],
        status=status,
        stage="delivered" if status in DELIVERED else "shipped" if status in SHIPPED else None,
        tracking=order["tracking"],
        items=order["items"],
        placed_on=order["placed_at"] and order["placed_at"][:10],
        total=Money(order["total"], order["currency"]),
        cancellation=order["cancelled_here"],
        refunded=money(order["shop_refunded"]),
        sent=money(order["unshown"] - approved),
        approved=money(approved),
    )
