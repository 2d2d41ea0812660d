"""Settles which lines a request is about, and how many of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from triage.domain.orders import OrderFacts
from triage.policy.amounts import sums_in
from triage.policy.planning.counts import count_in, is_plural, quantity_of
from triage.policy.planning.goods import SIZES, Goods, names
from triage.policy.planning.mail import WORD, Mail, inside, is_open
from triage.policy.planning.mentions import Mention, are_joined
from triage.policy.planning.requests import CUES, OF_ORDERS, Request

_PLAIN = ("arrived", "filler", "article", "order", "and")  # cues that tell of no fault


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
    if _is_excepted(mail, place) or _is_all_that_came(mail, mention, among):
        return True
    earlier = [one for one in among if inside(one.noun[0], (mail.sentence_at(place)[0], place))]
    if mail.follows("in_place_of", place, 3) and any(
        _is_all_that_came(mail, one, among) for one in earlier
    ):
        return False  # "I only got the jug, not the cup"
    start, end = mail.clause_at(place)
    # The whole rest of the clause, since "as it is too small" gives a reason.
    if mail.words.is_a("as_is", mail.folded[mention.noun[1] : end].strip(" .!")):
        return True
    is_followed = any(
        end <= one.noun[0] < mail.sentence_at(place)[1]
        for one in among
        if not one.is_vague and one.is_sure and one.goods != mention.goods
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


def _is_excepted(mail: Mail, place: int) -> bool:
    """As in "all but the jug", and not in "the cup is fine, but the jug leaks"."""
    start = mail.clause_at(place)[0]
    cues = mail.cues("except", (start, place))
    if cues and cues[-1][0] == "but the":
        before = mail.sentence_at(place)[0], start
        if not any(mail.has(cue, before) for cue in ("everything", "all")):
            return False
    return mail.follows("except", place, 4)


def _is_all_that_came(mail: Mail, mention: Mention, among: Sequence[Mention]) -> bool:
    """As in "the box only had the jug in it", but not "I only got the jug today, and it leaks"."""
    start, end = mail.clause_at(mention.noun[0])
    only = mail.cues("alone", (start, mention.noun[0]))
    end = min([end, *(cue.start() for cue in mail.cues("and", (mention.noun[1], end)))])
    if not only or not mention.goods or not mail.has("arrived", (start, end)):
        return False
    said, rest = (only[-1].end(), end), (end, mail.sentence_at(mention.noun[0])[1])
    if mail.has("faulty", said) or mail.has("short", said):
        return False
    if mail.has("it", rest) and mail.has("faulty", rest):
        return False
    is_counted = count_in(mail, mention.span, mention.noun, mention.goods)
    several = [one for one in mention.goods if one.available > 1]
    if any(is_counted or not is_plural(mail, mention, one) for one in several):
        return False  # some of that line are missing
    known = [one.noun for one in among if one.goods]
    known += [cue.span() for name in _PLAIN for cue in mail.cues(name, (start, end))]
    return all(
        inside(word.start(), *known)
        or mail.words.options(word[0])
        or any(word[0] in one.name_words for one in mention.goods)
        for word in WORD.finditer(mail.folded, *said)
    )


def choose(mail: Mail, request: Request, mentions: Sequence[Mention]) -> Choice:
    choice = Choice()
    counts: dict[Goods, list[tuple[Mention, int | None]]] = {}
    # Of two lamps, "the jacket and the lamp" means the one that was ordered with the jacket.
    beside = [one.goods[0].order for one in mentions if len(one.goods) == 1 and one.is_sure]
    resolved = [(one, _narrow(mail, request, one, beside)) for one in mentions if not one.is_vague]
    settled = [(one, goods[0]) for one, goods in resolved if len(goods) == 1 and one.is_sure]
    for mention, goods in resolved:
        if not mention.is_sure and any(_is_piece(mail, mention, whole) for whole, _ in settled):
            continue
        count = 1 if _rank(mail, mention) else count_in(mail, mention.span, mention.noun, goods)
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
        said += [(mention, count_in(mail, mention.span, mention.span, [one])) for mention in vague]
        choice.quantities[one] = quantity_of(
            mail, request, one, said, choice.count_doubts, len(counts) == 1
        )
    return choice


def only_line(mail: Mail, request: Request, goods: Goods, mentions: Sequence[Mention]) -> Choice:
    """For an order of one line, which needs no naming."""
    choice = Choice(places={goods: request.span[0]})
    said = [(one, count_in(mail, one.span, one.noun, [goods])) for one in mentions]
    choice.quantities[goods] = quantity_of(mail, request, goods, said, choice.count_doubts, True)
    return choice


def _is_piece(mail: Mail, mention: Mention, whole: Mention) -> bool:
    """The zip in "the jacket's zip has broken"."""
    sentence = mail.sentence_at(mention.noun[0])
    is_beside = inside(whole.noun[0], sentence) and not mail.has("and", sentence)
    is_beside &= not mail.has("into", (mention.noun[1], max(whole.noun[0], mention.noun[1])))
    return is_beside and not mention.is_spelt and sentence in mail.reported("damaged_or_missing")


def _picks_one(mail: Mail, mention: Mention, mentions: Sequence[Mention]) -> bool:
    """As in "I have two lamps, and want to return one"."""
    return any(
        one.is_vague and one.span > mention.span and count_in(mail, one.span, one.span, []) == 1
        for one in mentions
    )


def _means_each(
    mail: Mail, mention: Mention, goods: list[Goods], count: int | None, is_one_order: bool
) -> bool:
    """Whether "the cups" means the blue one and the white one."""
    is_alike = is_one_order and len({one.noun for one in goods}) == 1
    return is_alike and count is None and is_plural(mail, mention, goods[0])


def _narrow(
    mail: Mail, request: Request, mention: Mention, beside: Sequence[OrderFacts]
) -> list[Goods]:
    """Each clue in turn keeps the lines that it favours."""
    words, sentence = mail.words, mail.sentence_at(mention.noun[0])
    phrase = mail.folded[mention.span[0] : mention.span[1]]
    nearest, named = nearest_order(mail, mention.noun[0]), mail.orders_named(mail.whole)
    own = mail.orders_named(sentence)
    wanted = _is_said_to_have_come(mail, request, mention)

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
        lambda one: wanted is None or one.is_shipped in (wanted, None),
        lambda one: one.order is nearest,
        is_priced,
        lambda one: rank * (one.cost(1) or 0),
        lambda one: one.fit(_describing(mail, mention), words),
        lambda one: one.fit(rest, words),
        lambda one: one.order in beside,
    ]
    goods = mention.goods
    for clue in clues:
        if len(goods) > 1:
            scores = [clue(one) for one in goods]
            goods = [one for one, score in zip(goods, scores, strict=True) if score == max(scores)]
    return goods


def _is_said_to_have_come(mail: Mail, request: Request, mention: Mention) -> bool | None:
    """None for a swap that doesn't say: "exchange" is said of unshipped goods too."""
    place = mention.noun[0]
    if mail.has("not_shipped", (mention.span[0], mail.clause_at(place)[1])):
        return False
    if CUES[request.action] != "swap":
        return request.action not in OF_ORDERS
    for span in (mail.clause_at(place), mail.sentence_at(place), mail.whole):
        waits = mail.has("not_shipped", span)
        has_come = mail.has("arrived", span) or any(
            inside(start, span) for start, _ in mail.reported("damaged_or_missing")
        )
        if waits or has_come:
            return None if waits and has_come and span == mail.whole else not waits
    return None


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
