"""Makes the steps of a shop's own procedures, with their arguments read from the mail."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from triage.domain.plans import Plan, new_step
from triage.languages.cues import pattern
from triage.languages.plan_words import fold, plan_words
from triage.languages.sentences import Span
from triage.policy.amounts import SUM
from triage.policy.mentions import PHONE, digits_of
from triage.policy.order_clues import date_pattern
from triage.policy.planning.mail import WORD, Mail
from triage.settings.procedures import Argument, Procedure

_SURE = 0.68  # of the likeness to its examples
_DAYS = {"day": 1, "week": 7, "fortnight": 14, "month": 30}
_NUMBER = re.compile(r"(?<![\w#.,/:-])\d{1,9}(?:[.,]\d{1,2})?(?![\w/:]|[.,-]\d)")
_REFERENCE = (
    r"#\s?\d+|\b<order>(?:\W{1,3}<number>){0,3}\W{0,3}[a-z]{0,4}-?\d{3,}"
    r"|\b<other_number>\W{1,3}\d{5,}|\d{7,}"
)
_SHAPES = {
    "email": r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}",
    "date": r"\b\d{4}-\d\d-\d\d\b",
    "string": r'(?<=["“„«])[^"“”«»\n]{1,200}(?=["“”»])',
}


def procedure_steps(mail: Mail, procedures: Mapping[str, Procedure], order: str | None) -> Plan:
    plan: Plan = {"steps": [], "doubts": []}
    for name, procedure in procedures.items():
        asks = [ask for ask in mail.asks if ask["intent"] == name]
        spans = [(ask["start"], ask["end"]) for ask in asks]
        if not asks or max(spans) <= max(mail.withdrawals, default=(-1, -1)):
            continue
        if max(ask["confidence"] for ask in asks) < _SURE or mail.has("unwanted", spans[-1]):
            plan["doubts"].append(f"This may not ask for {name}: {mail.quote(spans[-1])}")
        args: dict[str, Any] = {}
        for key, argument in procedure.args.items():
            said = [order] if argument.type == "order" and order else []
            said = said or _said(mail, spans, key, procedure)
            value, doubts = _settle(key, argument, said)
            args |= {} if value is None else {key: value}
            plan["doubts"] += doubts
        plan["steps"].append(new_step(name, args=args))
    return plan


def _settle(name: str, argument: Argument, said: Sequence[Any]) -> tuple[Any, list[str]]:
    """The value to propose, which is always a valid one, and doubts about it."""
    default = None if argument.default is None else argument.parse(argument.default)
    if not said:
        return default, [f"The message gives no {name}."] if default is None else []
    if said[-1] is None:
        return default, [f"It is not clear what they ask for as {name}."]
    doubts = [f"They give several values for {name}: check it."] if len(set(said)) > 1 else []
    try:
        return argument.parse(said[-1]), doubts
    except ValueError as error:
        doubts.append(f"They ask for {said[-1]}, but {name} {error}.")
    with suppress(ValueError):
        if argument.max is not None and said[-1] > argument.max:
            return argument.parse(f"{argument.max:.15g}"), doubts
    return default, doubts


def _said(mail: Mail, spans: Sequence[Span], name: str, procedure: Procedure) -> list[Any]:
    """The values in a later message, else in the request, else around it. None: unclear."""
    argument = procedure.args[name]
    is_only = sum(one.is_number for one in procedure.args.values()) == 1
    is_passed_over = False
    for places in (*([one] for one in reversed(mail.later)), spans, [mail.whole]):
        text = "\n".join(mail.text[start:end] for start, end in places)
        if argument.is_number:
            text, dates = _without_dates(mail, text)
            text, others = _without_references(mail, text, argument)
            is_request = places is spans or places != [mail.whole]  # and not, say, a signature
            is_passed_over |= bool(dates or (others and is_request))
            found = _numbers(mail, text, name, any_will_do=is_only and places is spans)
            # "We have 3 days left" stands beside many a request that names no number.
            found += [None] if found and places == [mail.whole] != spans else []
        elif argument.choices:
            places_of = {
                match.start(): choice
                for choice in argument.choices
                for match in re.finditer(rf"\b{re.escape(fold(choice))}\b", fold(text))
            }
            found = [places_of[place] for place in sorted(places_of)]
        elif shape := argument.pattern or _SHAPES.get(argument.type):
            found = [match[0] for match in re.finditer(shape, text)]
        else:
            found = []
        if found:
            return found
    is_unclear = is_passed_over or argument.type in ("boolean", "date")
    return [None] if is_unclear and argument.default is not None else []


def _without_dates(mail: Mail, text: str) -> tuple[str, int]:
    """Folded and in digits, and how many were taken out."""
    language = mail.words.language
    return pattern(date_pattern(language), language).subn(";", fold(mail.words.in_digits(text)))


def _without_references(mail: Mail, text: str, argument: Argument) -> tuple[str, int]:
    """Nor order numbers and phone numbers. Only a `number` may be a sum of money."""
    own = [digits for order in mail.orders if len(digits := digits_of(order["id"])) >= 4]
    shapes = [PHONE.pattern, pattern(_REFERENCE, mail.words.language).pattern]
    shapes += [rf"\b{digits}\b" for digits in own]
    shapes += [SUM] if argument.type == "integer" else []
    return re.subn("|".join(shapes), ";", text)


def _numbers(mail: Mail, text: str, name: str, *, any_will_do: bool) -> list[Any]:
    """Numbers that count what the argument is named after, with weeks turned into days."""
    words, noun = mail.words, fold(name).rpartition("_")[2]
    per = next((days for unit, days in _DAYS.items() if plan_words(None).is_a(unit, noun)), None)
    counted: list[Any] = []
    bare: list[Any] = []
    for match in _NUMBER.finditer(text):
        number = float(match[0].replace(",", "."))
        following = WORD.findall(re.split(r"[\d,.;!?\n]", text[match.end() :][:40])[0])[:3]
        span = next(
            (n for w in following for unit, n in _DAYS.items() if words.is_a(unit, w)), None
        )
        if per and span:
            counted.append(number * span / per)
        elif any(word.rstrip("s") == noun.rstrip("s") for word in following):
            counted.append(number)
        elif any_will_do and not span:
            bare.append(number)
    if per and not counted:  # "another week", "a few more days"
        for unit, days in _DAYS.items():
            for match in words[unit].finditer(text):
                before = WORD.findall(text[: match.start()][-40:])[-2:]
                is_one = any(words.is_a("one", word) for word in before) and unit != "day"
                is_vague = any(words.is_a("some", word) for word in before)
                if unit != "day" and (is_one or is_vague):
                    counted.append(None if is_vague else days / per)
    return [int(one) if one is not None and one % 1 == 0 else one for one in counted or bare]
