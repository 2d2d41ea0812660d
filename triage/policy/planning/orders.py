"""The orders that a request names in its own words. Otherwise `order_choice` picks one."""

from itertools import pairwise

from triage.domain.orders import OrderFacts
from triage.policy.planning.goods import Goods, names
from triage.policy.planning.mail import WORD, Mail, has_left, inside, is_open
from triage.policy.planning.mentions import Mention
from triage.policy.planning.requests import CUES, Request


def orders_meant(mail: Mail, request: Request, kept: list[Mention]) -> list[OrderFacts]:
    """For an action on whole orders: those named, or "all my open orders"."""
    waiting = [order for order in mail.orders if is_open(order) and not has_left(order)]
    places = [(span[0], order) for span, order in mail.order_names]
    spared = [order for place, order in places if is_spared(mail, place)]
    spared += [
        one.goods[0].order
        for one in kept
        if len(one.goods) == 1 and inside(one.noun[0], request.span)
    ]
    # "I have 1001 and 1002, and want to cancel 1002"
    verbs = mail.cues(CUES[request.action], request.span)
    after = mail.orders_named((verbs[0].start(), request.span[1])) if verbs else []
    listed = [span for span, one in mail.order_names if one in after and span[0] > verbs[0].start()]
    for count, (left, right) in enumerate(pairwise(listed), 1):
        if len(WORD.findall(mail.folded, left[1], right[0])) > 2:  # "1002, a duplicate of 1001"
            after = after[:count]
    if request.action == "change_address":  # "1002 should go to the address that is on 1001"
        after = mail.orders_named((request.span[0], verbs[0].start())) if verbs else []
        after = after or [one for one in mail.orders_named(request.span) if one in waiting]
    if named := [one for one in after or mail.orders_named(request.span) if one not in spared]:
        return named
    if means_every_order(mail, request):
        waiting = [order for order in waiting if order not in spared]
        return [order for order in mail.orders_named(mail.whole) if order in waiting] or waiting
    return []


def cancels_a_part(mail: Mail, request: Request, mentions: list[Mention]) -> bool:
    """As in "cancel the cup in order 1001", "cancel that from my order" and "send the rest"."""
    named = [one for one in mentions if not one.is_vague]
    waiting = [order for order in mail.orders if is_open(order) and not has_left(order)]
    if mail.has("rest", mail.whole) and (named or len(waiting) < 2):
        return True
    if mail.has("everything", request.span):
        return False
    orders = _order_words(mail, request)
    is_bare = not (mail.order_names or mail.has("order", mail.whole))
    if is_bare and any(mail.has("unsuited", mail.clause_at(one.noun[0])) for one in named):
        return True  # "I don't need the cup. Please cancel it."
    for verb in mail.cues("cancel", request.span):
        start, end = mail.clause_at(verb.start())
        first = min([end, *(place for place in orders if place >= start)])
        if named and first < end and mail.has("only", (verb.end(), max(first, verb.end()))):
            return True
        # In "the lamp order", the lamp only tells the order.
        before = start, end if first == end else first - 2
        if any(inside(one.noun[1] - 1, before) for one in named):
            return True
    return False


def may_be_a_part(
    mail: Mail, request: Request, mentions: list[Mention], spared: list[Mention], lines: list[Goods]
) -> list[str]:
    """A doubt about cancelling a whole order, where they speak of only some of its lines."""
    order = lines[0].order["id"] if lines else ""
    if wanted := [line for line in lines if any(line in one.goods for one in spared)]:
        return [f"They may still want {names(wanted)}: check that all of {order} is meant."]
    is_order = bool(_order_words(mail, request))
    if is_order:  # among several orders, goods only tell which: "the order with the lamp"
        mentions = [m for m in mentions if inside(m.noun[0], request.span) and len(mail.orders) < 2]
    named = [line for line in lines if any(line in one.goods for one in mentions)]
    if len(named) in (0, len(lines)) or mail.has("everything", request.span):
        return []
    return [f"They name only {names(named)}: check that all of {order} is meant."]


def still_wanted(mail: Mail, mentions: list[Mention]) -> list[Mention]:
    """As in "just ship the boots and the hat", but not "don't ship the boots"."""
    return [
        one
        for one in mentions
        for verb in mail.cues("send", mail.clause_at(one.noun[0]))
        if not any(mail.follows(cue, verb.start(), 3) for cue in ("unwanted", "no", "not_shipped"))
    ]


def _order_words(mail: Mail, request: Request) -> list[int]:
    numbers = [span[0] for span, _ in mail.order_names if inside(span[0], request.span)]
    return numbers + [cue.start() for cue in mail.cues("order", request.span)]


def means_every_order(mail: Mail, request: Request) -> bool:
    plurals = [cue for cue in mail.cues("order", request.span) if cue[0][-1] in "sni"]
    return any(mail.follows("all", cue.start(), 4) for cue in plurals)


def is_spared(mail: Mail, place: int) -> bool:
    return any(
        mail.follows(cue, place, 2) for cue in ("keeping", "except", "offered")
    ) or mail.follows("beside", place, 3)
