"""Words the parts of a reply with Jinja templates, the home's own before the built-in ones."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from triage.catalog.actions import ACTIONS, action_named
from triage.domain.tickets import Ticket
from triage.errors import BadInput
from triage.languages import ENGLISH, reply_language, supported
from triage.languages.locales import translate
from triage.policy.case import Part
from triage.replies.own import own_replies, tells_outcome
from triage.replies.values import Values
from triage.settings import Settings
from triage.text import one_line

BUILT_IN = Path(__file__).with_name("templates")
SHIPPED_DIGESTS = Path(__file__).with_name("shipped_templates.txt")
FOLDER = "templates"
_EVERYWHERE = {"shop", "name", "ticket", "language", "_"}
_OF_A_STEP = {"action", "order_id", "amount", "confirmed", "items", "args", "ends_on"}
_OF_ACTIONS = (action.template for action in ACTIONS.values())
_STEPS = (*_OF_ACTIONS, "refund_lines", "subscription_ending", "not_done")
_NAMES: dict[str, set[str]] = {
    "reply": {"body", "automatic"},
    "order_status": {"order", "expected", "is_missing"},
    "refund_status": {"order"},
    "balance": {"balance"},
    "articles": {"sources", "titles", "links", "worded"},
    "which_order": {"not_found", "candidates"},
    "charge": {"order"},
    **{name: set() for name in ("thanks", "delay", "once_done", "harm", "break_in", "looking")},
    **{
        name: {"order_id"}
        for name in ("declined", "damaged", "not_received", "no_refund", "too_late")
    },
    **dict.fromkeys(_STEPS, _OF_A_STEP),
}
_JINJA = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


@cache
def _built_in(kind: str) -> Template:
    return _JINJA.from_string((BUILT_IN / f"{kind}.txt").read_text(encoding="utf-8"))


def template_digest(source: str) -> str:
    return hashlib.sha256(" ".join(source.split()).encode()).hexdigest()[:16]


class Replies:
    def __init__(self, home: Path, settings: Settings, notify: Callable[[str], None]) -> None:
        """Raises BadInput if one of the home's templates is faulty."""
        self._shop, self._delivery = settings.shop, settings.delivery
        self._notify = notify
        self._own: dict[tuple[str, str], Template] = {}
        self._procedures = settings.procedures
        self._from_settings = own_replies(settings, _JINJA, _EVERYWHERE)
        folder = home / FOLDER
        for path in [*sorted(folder.glob("[!.]*.txt")), *sorted(folder.glob("??/[!.]*.txt"))]:
            language = ENGLISH if path.parent == folder else path.parent.name.lower()
            if language not in supported():
                raise BadInput(f"{path.parent} is no language. Use: {', '.join(supported())}.")
            if template := self._read(path):
                self._own[language, path.stem] = template

    @cached_property
    def _shipped(self) -> list[str]:
        return SHIPPED_DIGESTS.read_text(encoding="utf-8").splitlines()

    def _read(self, path: Path) -> Template | None:
        """None for an unedited copy, which would hide the wording of later releases."""
        if path.stem not in _NAMES:
            raise BadInput(f"{path} is no reply template. Name it one of: {', '.join(_NAMES)}.")
        try:
            source = path.read_text(encoding="utf-8-sig")
            if f"{template_digest(source)} {path.name}" in self._shipped:
                return None
            used = meta.find_undeclared_variables(_JINJA.parse(source))
            template = _JINJA.from_string(source)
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
        values = Values(self._language(ticket), self._delivery)
        paragraphs = []
        for part in parts:
            if steps := part.get("steps"):
                paragraphs += [self._step(ticket, step, values) for step in steps]
            elif part["kind"] == "lookup":
                fields = {name: one_line(value or "") for name, value in part["fields"].items()}
                customer = {"customer": SimpleNamespace(**fields)}
                paragraphs.append(self._render_own(part["lookup"], ticket, customer))
            else:
                paragraphs.append(self._render(part["kind"], ticket, values.of_part(part)))
        return "\n\n".join(paragraphs)

    def filled(self, ticket: Ticket, source: str, path: Path) -> str:
        """One of the shop's saved answers, with this customer's name and order."""
        values = self._shared(ticket) | {"name": one_line(ticket.name or "", 80)}
        if ticket.order:
            about = Values(self._language(ticket), self._delivery)
            order = about.of_part({"kind": "order_status", "order": ticket.order})["order"]
            values |= {"order": order, "order_id": order.id}
        try:
            return _JINJA.from_string(source).render(values).strip()
        except Exception as error:  # a template can fail in any way that Python can
            hint = "" if ticket.order else " If it needs an order, pick one first."
            raise BadInput(f"{path.name} can't be filled in: {error}.{hint}") from None

    def framed(self, ticket: Ticket, body: str, *, automatic: bool) -> str:
        return self._render("reply", ticket, {"body": body, "automatic": automatic})

    def _language(self, ticket: Ticket) -> str:
        return reply_language(ticket.language, self._shop.language)

    def _step(self, ticket: Ticket, step: Mapping[str, Any], values: Values) -> str:
        name = _template_for(step)
        if name == "other_step" and (text := self._procedure(ticket, values.of_step(step))):
            return text
        own = {kind for code, kind in self._own if code == self._language(ticket)}
        if name == "refund_lines" and name not in own and "approved" in own:
            name = "approved"  # the shop's own wording of refunds
        return self._render(name, ticket, values.of_step(step))

    def _procedure(self, ticket: Ticket, values: dict[str, Any]) -> str | None:
        """The shop's wording, which is made conditional until a provider has confirmed it."""
        name, language = values["action"], self._language(ticket)
        try:
            own = {"args": SimpleNamespace(**values["args"]), "confirmed": values["confirmed"]}
            text = self._render_own(name, ticket, own)
        except Exception as error:  # a template can fail in any way that Python can
            self._notify(f"procedures.{name}.reply failed ({error}); built-in wording was used.")
            return None
        if not text or values["confirmed"] or tells_outcome(self._procedures[name], language):
            return text
        return f"{self._render('once_done', ticket, {})}\n{text}"

    def _render_own(self, name: str, ticket: Ticket, values: dict[str, Any]) -> str:
        templates = self._from_settings
        template = templates.get((name, self._language(ticket))) or templates.get((name, None))
        return template.render(values | self._shared(ticket)).strip() if template else ""

    def _shared(self, ticket: Ticket) -> dict[str, Any]:
        language = self._language(ticket)
        return {
            "shop": self._shop,
            "name": one_line(ticket.name, 80) if ticket.name else None,
            "ticket": ticket.id,
            "language": language,
            "_": partial(translate, language),
        }

    def _render(self, kind: str, ticket: Ticket, values: dict[str, Any]) -> str:
        language = self._language(ticket)
        values |= self._shared(ticket)
        if own := self._own.get((language, kind)):
            try:
                return own.render(values).strip()
            except Exception as error:  # a template can fail in any way that Python can
                folder = FOLDER if language == ENGLISH else f"{FOLDER}/{language}"
                self._notify(
                    f"{folder}/{kind}.txt failed ({error}); the built-in wording was used."
                )
        return _built_in(kind).render(values).strip()


def _template_for(step: Mapping[str, Any]) -> str:
    action = str(step["action"])
    if step["outcome"] not in ("done", "approved"):
        return "not_done"
    if action == "refund" and step.get("lines"):
        return "refund_lines"
    if action == "cancel_subscription" and (step.get("args") or {}).get("when") == "period_end":
        return "subscription_ending"
    return action_named(action).template
