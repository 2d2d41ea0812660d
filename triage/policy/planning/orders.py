"""The orders that a request names in its own words. Otherwise `order_choice` picks one."""

from itertools import pairwise

from triage.domain.orders import OrderFacts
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


def means_every_order(mail: Mail, request: Request) -> bool:
    plurals = [cue for cue in mail.cues("order", request.span) if cue[0][-1] in "sni"]
    return any(mail.follows("all", cue.start(), 4) for cue in plurals)


def is_spared(mail: Mail, place: int) -> bool:
    return any(
        mail.follows(cue, place, 2) for cue in ("keeping", "except", "offered")
    ) or mail.follows("beside", place, 3)
