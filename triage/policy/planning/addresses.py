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
_HOUSE = re.compile(r"(?<![\w#$€£/-])\d{1,4}[a-zA-Z]?(?![\w/-]|[.,:]\d)")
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
    if all(len(_key(one)) < 3 for one in choices) and (amended := _new_postcode(mail, order)):
        return amended, []
    if not any(_postcodes(mail, span) for span in meant) and (moved := _amended(mail, order)):
        return moved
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


def _new_postcode(mail: Mail, order: OrderFacts) -> str | None:
    """The order's address, where the mail corrects its postcode and has no other number."""
    old = order.get("address") or ""
    own = _postcode().search(old, old.find(",") + 1)
    spans = _postcodes(mail, mail.whole)
    said = {mail.text[start:end].upper() for start, end in spans} - {own[0] if own else ""}
    known = [*spans, *(span for span, _ in mail.order_names)]
    has_house = any(not inside(one.start(), *known) for one in _HOUSE.finditer(mail.text))
    if not own or len(said) != 1 or has_house or not mail.has("postcode", mail.whole):
        return None
    return old[: own.start()] + said.pop() + old[own.end() :]


def _amended(mail: Mail, order: OrderFacts) -> tuple[str, list[str]] | None:
    """The order's address with another house number, or with a flat's."""
    street, comma, town = (order.get("address") or "").partition(",")
    if len(numbers := _HOUSE.findall(street)) != 1 or _postcodes(mail, mail.whole):
        return None
    said = [
        match
        for match in _HOUSE.finditer(mail.text, mail.body_from)
        if match[0] != numbers[0]
        and not inside(match.start(), *(span for span, _ in mail.order_names))
        and not mail.words["units"].match(mail.folded, match.end() + 1)
    ]
    if len({match[0] for match in said}) != 1:
        return None
    new, clause = said[0], mail.clause_at(said[0].start())
    name = " ".join(_key(street.replace(numbers[0], "")))
    is_same_street = name in " ".join(_key(mail.text[clause[0] : clause[1]]))
    flats = mail.cues("flat", (max(new.start() - 25, clause[0]), new.start()))
    if flats:
        amended = f"{street}, {mail.text[flats[-1].start() : flats[-1].end()].title()} {new[0]}"
    elif is_same_street or mail.has("house", mail.whole):
        amended = _HOUSE.sub(new[0], street)
    else:
        return None
    # Any other name beside the number may be a new street or town.
    around = mail.text[new.start() : mail.sentence_at(new.start())[1]]
    names = set(_key(" ".join(re.findall(r"[A-ZÀ-Ý][^\W\d]{2,}", around)))) - set(
        _key(street + town)
    )
    is_sure = not names and mail.has("flat", mail.whole) == bool(flats)
    is_sure &= not mail.words["flat"].search(fold(street + town))
    doubt = "They give only a part of the address: the rest is the order's."
    return amended + comma + town, [] if is_sure else [doubt]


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
