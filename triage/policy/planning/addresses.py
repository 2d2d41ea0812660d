"""Reads a new delivery address: the reader's tags, checked and completed by its postcode."""

import re
from collections.abc import Sequence
from functools import cache

from triage.domain.orders import OrderFacts
from triage.languages import supported
from triage.languages.plan_words import fold, plan_words
from triage.languages.sentences import Span
from triage.policy.planning.mail import WORD, Mail, inside, span_of
from triage.text import one_line

_GAP, _LONGEST = 45, 130  # characters
_TOWN = re.compile(r"(?:[ -][A-ZÀ-Ý][^\W\d]+){1,3}")
_OPENING = re.compile(
    r"(?:(?<=[\n:])|(?<=[a-z:] ))(?:(?:[A-ZÀ-Ý][\w'-]+|\d{1,5}[a-zA-Z]?,?) ){1,3}$"
)
_STREET = re.compile(r"(?:[A-ZÀ-Ý][\w.'-]* ){0,3}(?<![\w#-])\d{1,5}[a-zA-Z]?\b(?!-)")


@cache
def _postcode() -> re.Pattern[str]:
    from i18naddress import load_validation_data

    countries = {country for code in supported() for country in plan_words(code).countries}
    patterns = {load_validation_data(country)[country]["zip"] for country in countries}
    # The longest spelling first, so that "1012 AB" is not cut to "1012".
    choices = "|".join(f"(?:{one})" for one in sorted(patterns, key=lambda p: (-len(p), p)))
    return re.compile(rf"(?<![\w#$€£-])(?:{choices})(?![\w-])")


def _postcodes(mail: Mail, span: Span) -> list[Span]:
    upper = "".join(letter.upper()[0] for letter in mail.folded[span[0] : span[1]])
    found = [(span[0] + m.start(), span[0] + m.end()) for m in _postcode().finditer(upper)]
    return [one for one in found if not inside(one[0], *(s for s, _ in mail.order_names))]


def new_address(mail: Mail, near: Span, order: OrderFacts) -> tuple[str | None, list[str]]:
    """The address, and doubts about it."""
    tagged = [_completed(mail, span) for span in _joined(mail)]
    spans = tagged or _untagged(mail, near)
    old = _key(order.get("address") or "")
    spans = [span for span in spans if not set(_key(_written(mail, span))) <= set(old)]
    whole = [span for span in spans if _postcodes(mail, span)] or spans
    meant = [span for span in whole if inside(span[0], near)] or whole
    choices = list(dict.fromkeys(_written(mail, span) for span in meant))
    if not any(letter.isdigit() for choice in choices for letter in choice):
        return _of_another_order(mail, near, order)
    doubts = []
    if len(choices) > 1:
        doubts.append(f"They give several addresses: {'; '.join(choices[:3])}.")
    if not _postcodes(mail, meant[-1]):
        doubts.append("The new address has no postcode.")
    elif len(_key(choices[-1])) < 4:
        doubts.append("The new address may be incomplete.")
    elif not tagged and not inside(meant[-1][0], near):
        doubts.append("Check that this is the new address, and all of it.")
    return choices[-1], doubts


def _key(address: str) -> list[str]:
    return WORD.findall(fold(address))


def _written(mail: Mail, span: Span) -> str:
    lines = mail.text[span[0] : span[1]].splitlines()
    return one_line(", ".join(filter(None, (line.strip(" ,.") for line in lines))), 200)


def _joined(mail: Mail) -> list[Span]:
    """The tagger may drop a word or two from the middle of an address."""
    spans: list[Span] = []
    for start, end in map(span_of, mail.tagged("address")[:20]):
        gap = mail.text[spans[-1][1] : start] if spans else ""
        if spans and len(gap) < _GAP // 2 and not mail.has("into", (spans[-1][1], start)):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _completed(mail: Mail, span: Span) -> Span:
    start, end = span
    # The tag may take in a "to" before the address, or leave out its first words.
    if lead := re.match(r"(?:[a-zà-ÿ]{1,4} )+", mail.text[start:end]):
        start += 0 if lead[0].startswith(("rue ", "via ", "rua ", "flat", "apt")) else lead.end()
    before = mail.text[max(start - _GAP, 0) : start]
    if missed := _OPENING.search(before):
        start -= len(missed[0])
    for first, last in _postcodes(mail, (start, min(end + _GAP, len(mail.text)))):
        if last > end and not re.search(r"\n\s*\n|[.!?]\s", mail.text[end:first]):
            town = _TOWN.match(mail.text, last)
            return start, town.end() if town else last
    return start, end


def _untagged(mail: Mail, near: Span) -> list[Span]:
    """From a house number to a postcode, in or just after the request."""
    spans: list[Span] = []
    for first, last in _postcodes(mail, (near[0], min(near[1] + _LONGEST * 2, len(mail.text)))):
        start = max(first - _LONGEST, near[0], spans[-1][1] if spans else 0)
        leads = [cue.end() for cue in mail.cues("into", (start, first))]
        leads += [s[1] for s, _ in mail.order_names if inside(s[0], (start, first))]
        start = max([start, mail.text.rfind(":", start, first) + 1, *leads])
        if street := _STREET.search(mail.text, start, first):
            town = _TOWN.match(mail.text, last)
            spans.append((street.start(), town.end() if town else last))
    return spans


def _of_another_order(mail: Mail, near: Span, order: OrderFacts) -> tuple[str | None, list[str]]:
    """For "the address on my other order"."""
    others: Sequence[OrderFacts] = [
        one for one in mail.orders if one.get("address") not in (None, order.get("address"))
    ]
    own = set(_key(order.get("address") or ""))
    said = set(_key(" ".join(re.findall(r"\b[A-ZÀ-Ý]\w{2,}", mail.text[near[0] : near[1]])))) - own
    telling = [one for one in others if one in mail.orders_named(near)]
    telling = telling or [one for one in others if said & set(_key(one.get("address") or ""))]
    choices = {one.get("address"): one["id"] for one in telling or others}
    if len(choices) != 1:
        return None, [f"No new address for {order['id']} was found in the message."]
    address, source = choices.popitem()
    doubt = f"They don't spell out the address: this is the one on {source}."
    return address, [] if telling else [doubt]
