"""Reads how many of one line a request is about."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from triage.languages.plan_words import fold
from triage.languages.sentences import Span
from triage.policy.planning.goods import Goods, is_same
from triage.policy.planning.mail import WORD, Mail, inside, span_of
from triage.policy.planning.mentions import Mention
from triage.policy.planning.requests import Request

_MOST_COUNTED, _MOST_WORDS = 24, 600


def count_in(mail: Mail, span: Span, noun: Span, goods: Sequence[Goods]) -> int | None:
    """The first number before the noun that counts goods: 1 in "one of the three cups"."""
    words = mail.words
    end = span[1] if noun == span else noun[0]
    if times := re.compile(r"\s?[x×]\s?(\d\d?)\b").match(mail.folded, noun[1]):
        return int(times[1])
    said = re.findall(
        r"[$€£#]?\d[\w.,]*|\w+|[$€£%]", words.in_digits(mail.text[span[0] : end]).lower()
    )
    for previous, word, following in zip(["", *said], said, [*said[1:], ""], strict=False):
        number = word.removesuffix("x")
        if words.is_a("one", word) and words.is_a("of", following):
            return 1
        if not number.isdecimal() or not 0 < int(number) <= _MOST_COUNTED:
            continue
        is_measure = words.is_a("units", following) or words.is_a("size", previous)
        is_pronoun = number == "1" and bool(words.options(previous))  # "the green one"
        is_name = any(number in one.name_words for one in goods) and not words.is_a("of", following)
        if not (is_measure or is_name or is_pronoun or following in tuple("$€£%")):
            return int(number)
    return None


def is_plural(mail: Mail, mention: Mention, goods: Goods) -> bool:
    if mail.has("plural", mention.span):
        return True
    said = [
        word
        for word in WORD.findall(mail.folded, *mention.noun)
        if not mail.words.is_a("filler", word) and not mail.words.options(word)
    ]
    endings = ("s", "en") if mail.words.language in ("de", "nl") else ("s",)
    return any(word.endswith(endings) and word not in goods.name_words for word in said[-1:])


def quantity_of(
    mail: Mail,
    request: Request,
    goods: Goods,
    said: list[tuple[Mention, int | None]],
    doubts: list[str],
    is_alone: bool,
) -> int:
    """The request's own words count first, then those about a fault, then any."""
    most, name = max(goods.available, 1), goods.line["name"]
    faults = mail.reported("damaged_or_missing", "faulty", None)
    if most > 1 and any(mail.has("some", one.span) for one, count in said if not count):
        doubts.append(f"They don't say how many of the {most} × {name}.")
    if is_alone and request.action in ("refund", "replace") and (missing := shortfall(mail, goods)):
        is_faulty_too = any(
            count != missing and mail.has("faulty", (place[1], mail.clause_at(place[0])[1]))
            for place, count in _numbers(mail, goods)
            if count < most
        )
        if is_faulty_too or missing > most:
            doubts.append(f"Check how many of {name} are meant, of {most}.")
        return min(missing, most)
    if any(mail.follows("none", one.noun[0], 4) for one, _ in said):
        return most
    for spans in ([request.span], faults, [mail.whole]):
        here = [(one, count) for one, count in said if inside(one.noun[0], *spans)]
        counts = {count for _, count in here if count}
        if is_alone and counts <= {most} and spans != [mail.whole] and most > 1:
            counts = _loose_counts(mail, spans, goods) or counts
        if counts:
            is_piece = most == 1 and any(
                count and mail.has("of", one.span) and is_plural(mail, one, goods)
                for one, count in here
            )
            # "I ordered two" may only lead up to the one that is at fault.
            is_told = counts == {most} and spans != [request.span] and _has_fewer(mail, goods, here)
            if (
                is_told
                or len(counts) > 1
                or max(counts) > most
                or (is_piece and request.action == "refund")
            ):
                doubts.append(f"Check how many of {name} are meant, of {most}.")
            return min(*counts, most)
        if most > 2 and any(mail.has("both", one.span) for one, _ in here):
            return 2
        if any(mail.has("all", one.span) for one, _ in here):
            return most
    if most == 1 or not (named := [one for one, _ in said if not one.is_vague]):
        if most > 1 and faults and not mail.has("all", mail.whole):
            doubts.append(f"They don't say how many of the {most} × {name}.")
        return most
    plural = {is_plural(mail, one, goods) for one in named}
    # "The cups came today, and one is cracked"
    sentences = [(one.noun[1], mail.sentence_at(one.noun[0])[1]) for one in named]
    rests = [span for span in sentences if inside(span[0], *faults)]
    if True in plural and any(mail.has("lone", span) for span in rests):
        is_doubtful = request.action not in ("refund", "replace") or not is_alone
        if is_doubtful or any(
            mail.has("kept", (c.end(), span[1])) for span in rests for c in mail.cues("lone", span)
        ):
            doubts.append(f"Check how many of {name} are meant, of {most}.")
        return 1
    if plural == {True}:
        return most
    is_one = plural == {False} and (bool(faults) or any(mail.has("one", m.span) for m in named))
    is_sure = is_one and any(mail.has("one", one.span) for one in named)
    if not is_sure:
        doubts.append(f"They don't say how many of the {most} × {name}.")
    return 1 if is_one else most


def _has_fewer(mail: Mail, goods: Goods, said: Sequence[tuple[Mention, int | None]]) -> bool:
    first = min(one.noun[1] for one, _ in said) if said else 0
    return any(at[0] > first and n < goods.available for at, n in _numbers(mail, goods))


def shortfall(mail: Mail, goods: Goods) -> int | None:
    """1 in "I ordered three and only got two", "got 2 instead of 3" and "3 ordered, 2 came"."""
    ordered = goods.line["quantity"]
    numbers = list(_numbers(mail, goods))
    for (last, previous), (place, count) in pairwise([((0, 0), 0), *numbers]):
        sentence, end = mail.sentence_at(place[0]), mail.clause_at(place[0])[1]
        before = max(last[1], sentence[0]), place[0]
        after = place[1], min([end, *(cue.start() for cue in mail.cues("and", (place[1], end)))])
        if count >= ordered or mail.has("faulty", after):
            continue
        # "4 rather than 6", "four cups, not the six"
        rest = fold(mail.words.in_digits(mail.text[place[1] : sentence[1]]))
        than = rf"[^\d,]*,? ?{mail.words['in_place_of'].pattern}\W+(?:[^\W\d]+\W+){{0,2}}"
        is_compared = re.match(rf"{than}{ordered}\b", rest)
        is_counted = mail.follows("counted", place[0], 1) or mail.has("counted", after)
        has_come = mail.has("arrived", before) or mail.has("arrived", after)
        if not (has_come or (is_compared and is_counted)):
            continue
        told = fold(" ".join(mail.words.in_digits(mail.text[after[0] : after[1]]).split()))
        is_bare = mail.words.is_a("arrived", told.strip(" .!"))
        is_left = all(is_same(word, goods.noun) for word in WORD.findall(told))
        is_bare |= previous == ordered and is_left and mail.follows("arrived", place[0], 0)
        if mail.follows("short", place[0], 2) or is_compared or is_bare:
            return ordered - count
    return None


def _numbers(mail: Mail, goods: Goods) -> Iterator[tuple[Span, int]]:
    """Each number in the mail that could count goods."""
    sums = [span_of(detail) for detail in mail.tagged("sum")]
    for match in list(WORD.finditer(mail.folded))[:_MOST_WORDS]:
        word = mail.text[match.start() : match.end()]
        number = "1" if mail.words.is_a("unit", match[0]) else mail.words.in_digits(word)
        if not number.isdecimal() or len(number) > 2 or inside(match.start(), *sums):
            continue
        following = re.match(r" ?(\w+|[$€£%])", mail.folded[match.end() :][:30])
        is_measure = following and (
            mail.words.is_a("units", following[1]) or following[1] in "$€£%"
        )
        is_code = mail.text[match.start() - 1 : match.start()] in tuple("$€£#")
        if int(number) and not (is_measure or is_code or number in goods.variant):
            yield match.span(), int(number)


def _loose_counts(mail: Mail, spans: Sequence[Span], goods: Goods) -> set[int]:
    """Numbers apart from the noun: "I bought four cups and two were broken"."""
    counts = set()
    sums = [span_of(detail) for detail in mail.tagged("sum")]
    for start, end in spans:
        for match in WORD.finditer(mail.folded, start, end):
            pair = WORD.search(mail.folded, match.end(), end)
            span = match.start(), pair.end() if pair else match.end()
            is_spelt = match[0].isalpha() and not mail.words.is_a("one", match[0])
            if (
                is_spelt
                and mail.words.in_digits(match[0]).isdecimal()
                and not inside(span[0], *sums)
            ):
                counts.add(count_in(mail, span, span, [goods]))
    return {count for count in counts if count and count < goods.available}
