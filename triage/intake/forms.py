"""The mail that a contact form sends: labelled fields, one of which is the customer's message."""

import re
from dataclasses import dataclass

from triage.intake import cues
from triage.intake.quote_marks import ADDRESS

_FIELD = re.compile(r"\*{0,2}([^\W\d_][^:：*\n]{0,40}?)\*{0,2} ?[:：]\*{0,2}(?!//)\s*(.*)")
_LABELS = {
    "message": r"""message(\ (body|details))?|body|comments?|question|[ei]nquiry|details
        |description|text|how\ can\ we\ help.*|nachricht|kommentar|commentaire|corps|mensaje
        |cuerpo|comentario|messaggio|testo|mensagem|bericht|opmerking""",
    "email": r"""e-?mail(\W?(add?resse?|adres))?|adresse\ e-?mail|courriel|correo(\ electrónico)?
        |_?reply\W?to|from""",
    "other": r"""((first|last|full)\ )?name|vorname|nachname|nom|prénom|nombre|nome|naam|company
        |(tele)?phone(\ number)?|tel|telefon\w*|téléphone|teléfono|telefoon\w*|country(\ code)?
        |ländercode|land|code\ (du\ )?pays|código\ de\ país|landcode|ip(\ address)?|user\ agent
        |page(\ url)?|url|date|time|submitted(\ (at|on))?|form(\ name)?|site|id|locale""",
}
_KINDS = {
    kind: re.compile(rf"((your|ihre?|votre|tu|su|uw)\ )?({labels})", re.IGNORECASE | re.VERBOSE)
    for kind, labels in _LABELS.items()
}
_STAMP = re.compile(r"^Submitted (at |on )?\d[\w :,./-]{5,40}$", re.MULTILINE)
_MOST_LINES = 2000


@dataclass(frozen=True)
class Form:
    text: str  # the message, and fields such as an order number
    email: str | None


def read_form(body: str) -> Form | None:
    """None if the body is not made of a form's fields."""
    lines = body.split("\n", _MOST_LINES)
    fields = [_field(line) for line in lines]
    kinds = {kind for kind, _ in fields if kind}
    if len(kinds) < 2:
        return None
    kept: list[str] = []
    email, in_message, awaited = None, False, None
    first = next(at for at, line in enumerate(lines) if fields[at][0] or _is_label(line))
    # The platform's own opening goes only if the message is sure to be elsewhere.
    if "message" not in kinds or cues.needs_person("\n".join(lines[:first])):
        kept += lines[:first]
    keeps_details = bool(cues.ADDRESS.search(re.sub(r"(?i)(mail|ip)\W?add?res", "", body)))
    for line, (kind, value) in zip(lines[first:], fields[first:], strict=True):
        if awaited and not kind:  # the value is on the line under its label
            if not line.strip():
                continue
            kind, value = (None, "") if _is_label(line) else (awaited, line)
        awaited = kind if kind in ("email", "other") and not value else None
        if kind == "message":
            in_message = True
            kept.append(value)
        elif kind == "email" and not email and (found := ADDRESS.search(value)):
            email = found[0].lower()
        elif not kind or (in_message and keeps_details) or cues.TROUBLE.search(value):
            kept.append(line)
    return Form(_STAMP.sub("", "\n".join(kept)).strip(), email)


def _field(line: str) -> tuple[str | None, str]:
    labelled = _FIELD.fullmatch(line.strip())
    label, value = (labelled[1].strip(), labelled[2]) if labelled else (line.strip(" *"), "")
    return next((kind for kind, known in _KINDS.items() if known.fullmatch(label)), None), value


def _is_label(line: str) -> bool:
    labelled = _FIELD.fullmatch(line.strip())
    return labelled is not None and len(labelled[1].split()) < 4
