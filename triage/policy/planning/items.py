"""Settles which lines a request is about, and how many of each."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from triage.domain.orders import OrderFacts
from triage.languages.sentences import Span
from triage.policy.amounts import sums_in
from triage.policy.planning.goods import SIZES, Goods, names
from triage.policy.planning.mail import WORD, Mail, inside, is_open, span_of
from triage.policy.planning.mentions import Mention, are_joined
from triage.policy.planning.requests import Request

_NEEDS_SHIPPED = {"return": True, "exchange": True, "replace": True, "change_items": False,
                  "cancel_order": False, "change_address": False}  # fmt: skip
_MOST_COUNTED = 24


@dataclass
class Choice:
    quantities: dict[Goods, int] = field(default_factory=dict)
    places: dict[Goods, int] = field(default_factory=dict)  # where each is named
    doubts: list[str] = field(default_factory=list)
    count_doubts: list[str] = field(default_factory=list)  # moot once a sum settles the number
    unknown: list[str] = field(default_factory=list)  # words for goods that can't be told


def is_kept(mail: Mail, mention: Mention, among: Sequence[Mention]) -> bool:
    """As in "the jug is fine" or "everything except the jug"."""
    place = mention.noun[0]
    if mail.follows("except", place, 4):
        return True
    start, end = mail.clause_at(place)
    is_followed = any(
        end <= one.noun[0] < mail.sentence_at(place)[1] for one in among if not one.is_vague
    )
    for joint in mail.cues("and", (start, end)):
        # "Refund the cup and I'll keep the jug": each verb has its own side of the "and".
        left, right = (start, joint.start()), (joint.end(), end)
        own, other = (left, right) if place < joint.start() else (right, left)
        if mail.has("kept", other) and len(WORD.findall(mail.folded, *own)) > 3:
            start, end = own
    asks = any(mail.has(cue, (start, end)) for cue in ("refund", "return", "swap", "cancel"))
    # "I love the jacket, but it is too small"
    goes_on = mail.words["but"].match(mail.folded[end : mail.sentence_at(place)[1]].lstrip(", "))
    if goes_on and not is_followed and not mail.follows("keeping", place, 2):
        return False
    return mail.follows("kept", place, 2) or (mail.has("kept", (start, end)) and not asks)


def choose(mail: Mail, request: Request, mentions: Sequence[Mention]) -> Choice:
    choice = Choice()
    counts: dict[Goods, list[tuple[Mention, int | None]]] = {}
    resolved = [(one, _narrow(mail, request, one)) for one in mentions if not one.is_vague]
    settled = [(one, goods[0]) for one, goods in resolved if len(goods) == 1 and one.is_sure]
    for mention, goods in resolved:
        if not mention.is_sure and any(_is_piece(mail, mention, whole) for whole, _ in settled):
            continue
        count = 1 if _rank(mail, mention) else _count(mail, mention.span, mention.noun, goods)
        is_all = mail.has("all", mention.span) or (count or 0) == sum(g.available for g in goods)
        if _picks_one(mail, mention, mentions) and len(goods) > 1:
            is_all, count = False, 1
        is_one_order = len({one.order["id"] for one in goods}) == 1
        if (
            len(goods) > 1
            and mention.is_sure
            and (is_all or _means_each(mail, mention, goods, count, is_one_order))
        ):
            count = None
        elif len(goods) > 1 or not mention.is_sure:
            # "The blue cup ... the cup" is one thing, and "the jacket and the hat" are two.
            again = [g for m, g in settled if mention.is_spelt or not are_joined(mail, m, mention)]
            if known := [one for one in goods if one in again]:
                goods = known
            elif len(goods) == 1:
                choice.doubts.append(f"{mail.quote(mention.span)} may not be {names(goods)}.")
            elif goods:
                choice.unknown.append(
                    f"{mail.quote(mention.span)} could be any of: {names(goods)}."
                )
                continue
        if not goods:
            choice.unknown.append(f"{mail.quote(mention.span)} matches nothing that they ordered.")
        for one in goods:
            counts.setdefault(one, []).append((mention, count))
            choice.places.setdefault(one, mention.noun[0])
            if _other_colour(mail, request, mention, one):
                choice.doubts.append(f"They write {mail.quote(mention.span)} of {names([one])}.")
    is_ranked = any(_rank(mail, one) for one in mentions)
    vague = [one for one in mentions if one.is_vague and len(counts) == 1 and not is_ranked]
    for one, said in counts.items():
        said += [(mention, _count(mail, mention.span, mention.span, [one])) for mention in vague]
        choice.quantities[one] = _quantity(mail, request, one, said, choice, len(counts) == 1)
    return choice


def only_line(mail: Mail, request: Request, goods: Goods, mentions: Sequence[Mention]) -> Choice:
    """For an order of one line, which needs no naming."""
    choice = Choice(places={goods: request.span[0]})
    said = [(one, _count(mail, one.span, one.noun, [goods])) for one in mentions]
    choice.quantities[goods] = _quantity(mail, request, goods, said, choice, True)
    return choice


def _is_piece(mail: Mail, mention: Mention, whole: Mention) -> bool:
    """The zip in "the jacket's zip has broken"."""
    sentence = mail.sentence_at(mention.noun[0])
    is_beside = inside(whole.noun[0], sentence) and not mail.has("and", sentence)
    return is_beside and not mention.is_spelt and sentence in mail.reported("damaged_or_missing")


def _picks_one(mail: Mail, mention: Mention, mentions: Sequence[Mention]) -> bool:
    """As in "I have two lamps, and want to return one"."""
    return any(
        one.is_vague and one.span > mention.span and _count(mail, one.span, one.span, []) == 1
        for one in mentions
    )


def _means_each(
    mail: Mail, mention: Mention, goods: list[Goods], count: int | None, is_one_order: bool
) -> bool:
    """Whether "the cups" means the blue one and the white one."""
    is_plural = _is_plural(mail, mention, goods[0])
    return is_one_order and count is None and is_plural and len({g.noun for g in goods}) == 1


def _narrow(mail: Mail, request: Request, mention: Mention) -> list[Goods]:
    """Each clue in turn keeps the lines that it favours."""
    words, sentence = mail.words, mail.sentence_at(mention.noun[0])
    phrase = mail.folded[mention.span[0] : mention.span[1]]
    nearest, named = nearest_order(mail, mention.noun[0]), mail.orders_named(mail.whole)
    own = mail.orders_named(sentence)
    wanted = _NEEDS_SHIPPED.get(request.action, True)
    wanted &= not mail.has("not_shipped", (mention.span[0], mail.clause_at(mention.noun[0])[1]))

    def is_priced(one: Goods) -> bool:
        said = sums_in(mail.text[sentence[0] : sentence[1]], one.order["currency"], words)
        return any(s.minor and s.minor in (one.cost(1), one.line["paid"]) for s in said)

    rank = _rank(mail, mention)
    # "A vacuum, the cordless one", short of what is wanted in exchange.
    ends = [
        cue.start()
        for name in ("swap", "into", "and")
        for cue in mail.cues(name, (mention.noun[1], sentence[1]))
    ]
    rest = mail.folded[mention.noun[1] : min([sentence[1], *ends])]
    clues: list[Callable[[Goods], float]] = [
        lambda one: one.order in own,
        lambda one: one.fit(phrase, words),
        lambda one: one.order is nearest and nearest in own,
        lambda one: one.order in named,
        lambda one: is_open(one.order) and one.available > 0,
        lambda one: one.is_shipped in (wanted, None),
        lambda one: one.order is nearest,
        is_priced,
        lambda one: rank * (one.cost(1) or 0),
        lambda one: one.fit(_describing(mail, mention), words),
        lambda one: one.fit(rest, words),
    ]
    goods = mention.goods
    for clue in clues:
        if len(goods) > 1:
            scores = [clue(one) for one in goods]
            goods = [one for one, score in zip(goods, scores, strict=True) if score == max(scores)]
    return goods


def _rank(mail: Mail, mention: Mention) -> int:
    """1 for "the dearer of the two", -1 for "the cheaper one"."""
    start, end = mail.sentence_at(mention.noun[0])
    wanted = [cue.start() for cue in mail.cues("into", (mention.noun[1], end))]
    is_swap = mail.has("swap", (start, end))
    span = start, wanted[0] if wanted and is_swap else end
    return (mail.has("dearer", span) - mail.has("cheaper", span)) * (len(mention.goods) > 1)


def _describing(mail: Mail, mention: Mention) -> str:
    """The rest of the clause, short of what is wanted in exchange."""
    start, end = mention.span[0], mail.clause_at(mention.noun[0])[1]
    ends = [detail["start"] for detail in mail.tagged("to", (mention.noun[1], end))]
    ends += [
        cue.start() for name in ("into", "and") for cue in mail.cues(name, (mention.noun[1], end))
    ]
    return mail.folded[start : min([end, *ends])]


def nearest_order(mail: Mail, place: int) -> OrderFacts | None:
    """The order that goods named here belong to: "the cup from 1001", "In 1001, the cup"."""
    start, end = mail.sentence_at(place)
    before = [(span, order) for span, order in mail.order_names if span[0] < place]
    after = [order for span, order in mail.order_names if place <= span[0] < end]
    if before and before[-1][0][0] >= start and not after:
        return before[-1][1]
    leads = len(mail.orders_named((start, end))) > 1 and not any(
        detail["start"] < min(s[0] for s, _ in mail.order_names if s[0] >= start)
        for detail in mail.tagged("item", (start, end))
    )
    if after and not (leads and before):
        return after[0]
    return before[-1][1] if before else None


def _other_colour(mail: Mail, request: Request, mention: Mention, goods: Goods) -> bool:
    is_fault = inside(mention.noun[0], *mail.reported("damaged_or_missing"))
    if is_fault or mail.tagged("to", mention.span):
        return False  # they may describe what came by mistake, or what they want
    said = mail.words.options(mail.folded[mention.span[0] : mention.span[1]]) - set(SIZES)
    own = goods.options(mail.words) - set(SIZES)
    return bool(said and own and not said & own)


def _count(mail: Mail, span: Span, noun: Span, goods: Sequence[Goods]) -> int | None:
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


def _is_plural(mail: Mail, mention: Mention, goods: Goods) -> bool:
    if mail.has("plural", mention.span):
        return True
    said = [
        word
        for word in WORD.findall(mail.folded, *mention.noun)
        if not mail.words.is_a("filler", word) and not mail.words.options(word)
    ]
    endings = ("s", "en") if mail.words.language in ("de", "nl") else ("s",)
    return any(word.endswith(endings) and word not in goods.name_words for word in said[-1:])


def _quantity(
    mail: Mail,
    request: Request,
    goods: Goods,
    said: list[tuple[Mention, int | None]],
    choice: Choice,
    is_alone: bool,
) -> int:
    """The request's own words count first, then those about a fault, then any."""
    most, name = max(goods.available, 1), goods.line["name"]
    faults = mail.reported("damaged_or_missing", "faulty", None)
    if most > 1 and any(mail.has("some", one.span) for one, count in said if not count):
        choice.count_doubts.append(f"They don't say how many of the {most} × {name}.")
    if is_alone and (missing := _shortfall(mail, faults, most)):
        return missing
    for spans in ([request.span], faults, [mail.whole]):
        here = [(one, count) for one, count in said if inside(one.noun[0], *spans)]
        counts = {count for _, count in here if count}
        if is_alone and counts <= {most} and spans != [mail.whole] and most > 1:
            counts = _loose_counts(mail, spans, goods) or counts
        if counts:
            is_piece = most == 1 and any(
                count and mail.has("of", one.span) and _is_plural(mail, one, goods)
                for one, count in here
            )
            if len(counts) > 1 or max(counts) > most or (is_piece and request.action == "refund"):
                choice.count_doubts.append(f"Check how many of {name} are meant, of {most}.")
            return min(*counts, most)
        if any(mail.has("all", one.span) for one, _ in here):
            return most
    if most == 1 or not (named := [one for one, _ in said if not one.is_vague]):
        if most > 1 and faults and not mail.has("all", mail.whole):
            choice.count_doubts.append(f"They don't say how many of the {most} × {name}.")
        return most
    plural = {_is_plural(mail, one, goods) for one in named}
    if plural == {True}:
        return most
    is_one = plural == {False} and (bool(faults) or any(mail.has("one", m.span) for m in named))
    is_sure = is_one and any(mail.has("one", one.span) for one in named)
    if not is_sure:
        choice.count_doubts.append(f"They don't say how many of the {most} × {name}.")
    return 1 if is_one else most


def _shortfall(mail: Mail, spans: Sequence[Span], ordered: int) -> int | None:
    """1 in "I ordered three and only got two"."""
    for span in spans:
        for cue in mail.cues("short", span):
            after = mail.words.in_digits(mail.text[cue.end() : span[1]])
            count = re.match(r"\s*(\d\d?)\b", after)
            is_faulty = mail.has("faulty", (cue.end(), mail.clause_at(cue.end())[1]))
            if count and int(count[1]) < ordered and not is_faulty:
                return ordered - int(count[1])
    return None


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
                counts.add(_count(mail, span, span, [goods]))
    return {count for count in counts if count and count < goods.available}
