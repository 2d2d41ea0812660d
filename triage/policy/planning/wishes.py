"""Ties each request to its orders and goods, and settles requests that overlap."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from triage.domain.orders import OrderFacts
from triage.languages.sentences import Span
from triage.policy.planning import items
from triage.policy.planning.goods import Goods, goods_of, names
from triage.policy.planning.items import Choice
from triage.policy.planning.mail import WORD, Mail, has_left, inside, is_open
from triage.policy.planning.mentions import Mention, mentions_in
from triage.policy.planning.requests import CUES, Request

_OF_ORDERS = ("cancel_order", "change_address")

# The orders that a request means when it names no goods, and doubts about that.
ChooseOrders = Callable[[Request], tuple[list[OrderFacts], list[str]]]


@dataclass(eq=False)
class Wish:
    """One action on one order, from all the sentences that ask for it."""

    action: str
    order: OrderFacts
    spans: list[Span]
    choice: Choice = field(default_factory=Choice)
    is_whole: bool = False
    is_own: bool = False  # its goods are named in its own words, not borrowed from around them
    # Given where a language model has read them, and they are not to be found by rule:
    amount: int | None = None
    words: str | None = None  # the new address, or what is wanted in exchange


def wishes_in(
    mail: Mail, requests: Sequence[Request], choose_orders: ChooseOrders
) -> tuple[list[Wish], list[str]]:
    goods = goods_of(mail.orders)
    found = mentions_in(mail, goods)
    kept = [one for one in found if items.is_kept(mail, one, found)]
    wanted = [one for one in found if one not in kept]
    for span in mail.corrections():  # "Sorry, I meant the jug"
        new = [one for one in wanted if one.noun[0] >= span[0] and not one.is_vague]
        if new and (mail.has("instead", span) or mail.has("only", span)):
            found = wanted = [replace(one, is_tagged=True) for one in new]
    shares = _share(mail, requests, wanted)
    doubts: list[str] = []
    wishes: dict[tuple[str, str], Wish] = {}
    # "Please send a label" or "to my card, please" only adds to a request that says more.
    for request in sorted(requests, key=lambda one: not _says_what(mail, one, shares[one])):
        is_echo = not _says_what(mail, request, shares[request])
        same = [w for w in wishes.values() if CUES[w.action] == CUES[request.action]]
        if is_echo and same:
            min(same, key=lambda w: abs(w.spans[0][0] - request.span[0])).spans.append(request.span)
            continue
        if is_echo and request.action in ("refund", "return") and wishes:
            shares[request] = []
            if _goes_with(mail, request, list(wishes.values())):
                continue
        made, problems = _of_request(mail, request, shares[request], kept, goods, choose_orders)
        doubts += problems + request.doubts
        for wish in made:
            _merge(wishes, wish)
    doubts += _left_out(mail, requests, found, kept, list(wishes.values()))
    return sorted(wishes.values(), key=lambda wish: wish.spans[0]), doubts


def _says_what(mail: Mail, request: Request, mentions: list[Mention]) -> bool:
    span = request.span
    if request.action == "refund" and (mail.tagged("sum", span) or mail.has("shipping", span)):
        return True
    is_named = any(inside(one.noun[0], span) and not one.is_vague for one in mentions)
    if request.action in _OF_ORDERS:
        return True
    return (
        is_named
        or bool(mail.orders_named(span))
        or any(
            not one.is_vague and one.is_tagged and request.action != "refund" for one in mentions
        )
    )


def _goes_with(mail: Mail, request: Request, wishes: list[Wish]) -> bool:
    """Whether a bare refund or return is only a part of what else they ask."""
    actions = {wish.action for wish in wishes}
    swaps = bool(actions & {"exchange", "change_items"})
    if request.action == "return":
        return (
            swaps and not mail.has("if", request.sentence) and not mail.has("or", request.sentence)
        )
    return "return" in actions or (swaps and mail.has("payment", request.sentence))


def _share(
    mail: Mail, requests: Sequence[Request], mentions: list[Mention]
) -> dict[Request, list[Mention]]:
    """Each request has the goods in its own words, or else the nearest that no other has."""
    shares = {
        request: _believed(mail, [m for m in mentions if inside(m.noun[0], request.span)], request)
        for request in requests
    }
    asking = [request.sentence for request in requests]
    routine = [
        (a["start"], a["end"])
        for a in mail.asks
        if a["intent"] in ("order_status", "general_question", "refund_status")
    ]
    free = [m for m in mentions if not inside(m.noun[0], *asking)]
    told = [m for m in free if m.is_tagged or _is_at_fault(mail, m, free)]
    told += [
        m for m in free if m not in told and any(_is_listed(mail, r, m.noun[0]) for r in requests)
    ]
    told = [m for m in told if m.noun[0] >= mail.body_from] or told
    is_named = {r: any(not m.is_vague for m in shares[r]) for r in requests}
    takers = [r for r in requests if not is_named[r]]
    for mention in told:
        place = mention.noun[0]
        owners = [r for r in requests if any(set(m.goods) & set(mention.goods) for m in shares[r])]
        if lists := [r for r in requests if _is_listed(mail, r, place)]:
            heirs = lists[-1:]
        elif owners or not takers:
            heirs = owners or [r for r in requests if mention.is_vague][-1:]
        else:
            heirs = [r for r in takers if r.span[0] > place][:1] or takers[-1:]
        for request in heirs:
            shares[request].append(mention)
    for request in takers:
        if all(one.is_vague for one in shares[request]):
            before = [m for m in mentions if m.noun[0] < request.span[1] and not m.is_vague]
            last = mail.sentence_at(before[-1].noun[0]) if before else (0, 0)
            loose = [m for m in free if not m.is_vague and not inside(m.noun[0], *routine)]
            shares[request] += [
                m for m in before if m.is_tagged and inside(m.noun[0], last)
            ] or loose
    return shares


def _is_at_fault(mail: Mail, mention: Mention, mentions: Sequence[Mention]) -> bool:
    """Whether untagged goods in a report of a fault are among what is faulty."""
    sentence = mail.sentence_at(mention.noun[0])
    if sentence not in mail.reported("damaged_or_missing"):
        return False
    named = [one for one in mentions if inside(one.noun[0], sentence) and not one.is_vague]
    tagged = [one for one in named if one.is_tagged]
    if not tagged:  # "the cups and the pot came, but no jug"
        mention.is_sure &= len({mail.clause_at(one.noun[0]) for one in named}) == 1
    return not tagged or any(_are_joined(mail, mention, one) for one in tagged)


def _are_joined(mail: Mail, one: Mention, other: Mention) -> bool:
    first, second = sorted((one.noun, other.noun))
    gap = first[1], max(second[0], first[1])
    return mail.has("and", gap) and len(WORD.findall(mail.folded, *gap)) <= 3


def _is_listed(mail: Mail, request: Request, place: int) -> bool:
    """In the lines under "I'd like to return these:"."""
    between = mail.text[request.sentence[1] - 1 : max(place, request.sentence[1])]
    return place >= request.sentence[1] and between.startswith(":") and "\n\n" not in between[4:]


def _believed(mail: Mail, mentions: list[Mention], request: Request) -> list[Mention]:
    """Untagged names count where the reader tagged none, or where they go on with a list."""
    if request.action in _OF_ORDERS:
        return mentions
    mentions = [m for m in mentions if not mail.follows("beside", m.noun[0], 3)] or mentions
    if CUES[request.action] == "swap":
        first = mentions[:1]
        mentions = first + [m for m in mentions[1:] if not _is_wanted(mail, m)]
    tagged = [one for one in mentions if one.is_tagged and not one.is_vague]
    return [one for one in mentions if one.is_tagged or not tagged or _in_list(mail, one, mentions)]


def _is_wanted(mail: Mail, mention: Mention) -> bool:
    """The second lamp in "swap the lamp for a black lamp"."""
    place = mention.noun[0]
    into = mail.cues("into", (mail.clause_at(place)[0], place))
    gap = (into[-1].end(), place) if into else None
    return bool(
        gap
        and mail.follows("into", place, 4)
        and not mail.has("and", gap)
        and not mail.has("swap", gap)
    )


def _in_list(mail: Mail, mention: Mention, mentions: list[Mention]) -> bool:
    for other in mentions:
        first, second = sorted((mention, other), key=lambda one: one.span)
        gap = first.span[1], max(second.span[0], first.span[1])
        if other is not mention and len(WORD.findall(mail.folded, *gap)) <= 1:
            return True
    return mail.follows("and", mention.noun[0], 3)


def _of_request(
    mail: Mail,
    request: Request,
    mentions: list[Mention],
    kept: list[Mention],
    goods: list[Goods],
    choose_orders: ChooseOrders,
) -> tuple[list[Wish], list[str]]:
    span, action = request.span, request.action
    is_own = any(inside(one.noun[0], span) and not one.is_vague for one in mentions)
    is_whole = _is_whole(mail, request, is_own)
    choice = items.choose(mail, request, mentions)
    orders = list({one.order["id"]: one.order for one in choice.quantities}.values())
    named = mail.orders_named(span)
    doubts: list[str] = []
    if action in _OF_ORDERS and (meant := _orders_meant(mail, request, kept)):
        orders = meant
    elif named and (is_whole or not is_own) and not any(order in named for order in orders):
        orders = named
    elif not orders:
        orders, doubts = choose_orders(request)
    elif any(order not in orders for order in named) and (
        strays := [one for one in choice.quantities if one.order not in named]
    ):
        doubts.append(f"They name {named[0]['id']}, but {names(strays)} is on another order.")
    wishes = []
    for order in orders:
        own = [one for one in goods if one.order is order]
        part = _part_of(choice, order)
        if is_whole and action not in _OF_ORDERS:
            spared = items.choose(mail, request, [m for m in kept if not m.is_vague])
            rest = {one: one.available for one in own if one not in spared.quantities}
            part = Choice(
                {one: n for one, n in rest.items() if n}, doubts=spared.unknown + spared.doubts
            )
        elif not part.quantities and len(own) == 1 and (action != "refund" or mentions):
            unknown, part = part.unknown, items.only_line(mail, request, own[0], mentions)
            part.doubts += unknown
        is_all = is_whole and (
            action in _OF_ORDERS or len(part.quantities) == sum(one.available > 0 for one in own)
        )
        wishes.append(Wish(action, order, [span], part, is_all, is_own))
    return wishes, doubts if wishes else doubts + choice.unknown


def _is_whole(mail: Mail, request: Request, is_own: bool) -> bool:
    span = request.span
    if request.action in _OF_ORDERS:
        is_order = mail.has("order", span) or bool(mail.orders_named(span))
        is_part = is_own and (mail.has("only", span) or not is_order)
        return mail.has("everything", span) or not is_part
    for cue in mail.cues("everything", span):
        if not any(mail.follows(other, cue.start()) for other in ("unwanted", "kept")):
            # In "everything in the order with the lamp", the lamp only tells the order.
            rest = cue.start(), mail.clause_at(cue.start())[1]
            return not is_own or mail.has("order", rest) or mail.has("including", rest)
    if is_own:
        return False
    is_order = mail.has("order", span) or bool(mail.orders_named(span))
    if request.action == "return":
        return is_order and not mail.tagged("item")
    is_lost = bool(mail.reported("damaged_or_missing", "not_received"))
    return request.action == "replace" and is_lost and not mail.tagged("item")


def _orders_meant(mail: Mail, request: Request, kept: list[Mention]) -> list[OrderFacts]:
    """For an action on whole orders: those named, or "all my open orders"."""
    waiting = [order for order in mail.orders if is_open(order) and not has_left(order)]
    places = [(span[0], order) for span, order in mail.order_names]
    spared = [order for place, order in places if _is_spared(mail, place)]
    spared += [
        one.goods[0].order
        for one in kept
        if len(one.goods) == 1 and inside(one.noun[0], request.span)
    ]
    # "I have 1001 and 1002, and want to cancel 1002"
    verbs = mail.cues(CUES[request.action], request.span)
    after = mail.orders_named((verbs[0].start(), request.span[1])) if verbs else []
    named = [order for order in after or mail.orders_named(request.span) if order not in spared]
    if named:
        is_source = request.action == "change_address"  # "the address that is on 1001"
        return ([order for order in named if order in waiting] if is_source else []) or named
    orders = mail.cues("order", request.span)
    if any(cue[0][-1] in "sni" and mail.follows("all", cue.start(), 4) for cue in orders):
        waiting = [order for order in waiting if order not in spared]
        return [order for order in mail.orders_named(mail.whole) if order in waiting] or waiting
    return []


def _is_spared(mail: Mail, place: int) -> bool:
    return any(mail.follows(cue, place, 2) for cue in ("keeping", "except", "offered"))


def _part_of(choice: Choice, order: OrderFacts) -> Choice:
    quantities = {one: n for one, n in choice.quantities.items() if one.order is order}
    places = {one: choice.places[one] for one in quantities}
    return Choice(quantities, places, [*choice.doubts], [*choice.count_doubts], [*choice.unknown])


def _merge(wishes: dict[tuple[str, str], Wish], wish: Wish) -> None:
    known = wishes.setdefault((CUES[wish.action], wish.order["id"]), wish)
    if known is not wish:
        known.spans += wish.spans
        known.is_whole |= wish.is_whole
        known.choice.quantities |= wish.choice.quantities
        known.choice.places |= wish.choice.places
        known.choice.doubts += wish.choice.doubts
        known.choice.count_doubts += wish.choice.count_doubts
        known.choice.unknown += wish.choice.unknown


def _left_out(
    mail: Mail,
    requests: Sequence[Request],
    found: list[Mention],
    kept: list[Mention],
    wishes: list[Wish],
) -> Iterator[str]:
    """Goods and orders that the mail seems to ask about, and that no step covers."""
    whole = [wish.order for wish in wishes if wish.is_whole or wish.action in _OF_ORDERS]
    covered = {one for wish in wishes for one in wish.choice.quantities}
    asking = [request.span for request in requests]
    for mention in found:
        place = mention.noun[0]
        is_covered = any(one in covered or one.order in whole for one in mention.goods)
        if is_covered or mention in kept or not mention.goods or place < mail.body_from:
            continue
        is_beside = mail.follows("beside", place, 3) or _is_wanted(mail, mention)
        if (mention.is_tagged or inside(place, *asking)) and not is_beside:
            yield f"They also mention {mail.quote(mention.span)}, which no step covers."
    used = [wish.order for wish in wishes]
    routine = mail.reported("order_status") + mail.reported("refund_status")
    for span, order in mail.order_names:
        if (
            used
            and order not in used
            and not (inside(span[0], *routine) or _is_spared(mail, span[0]))
        ):
            is_elsewhere = all(one in mail.orders_named(mail.whole) for one in used)
            if inside(span[0], *asking) or not is_elsewhere:
                yield f"They also name {order['id']}, which no step covers."
