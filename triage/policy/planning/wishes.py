"""Ties each request to its orders and goods, and settles requests that overlap."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from triage.domain.orders import OrderFacts
from triage.languages.sentences import Span
from triage.policy.planning import items
from triage.policy.planning.goods import SIZE, Goods, goods_of, names
from triage.policy.planning.items import Choice
from triage.policy.planning.mail import Mail, has_left, inside, is_open
from triage.policy.planning.mentions import Mention, hints_at_a_part, mentions_in
from triage.policy.planning.orders import (
    cancels_a_part,
    is_spared,
    may_be_a_part,
    means_every_order,
    orders_meant,
    still_wanted,
)
from triage.policy.planning.parcel import sort_out
from triage.policy.planning.requests import CUES, OF_ORDERS, Request
from triage.policy.planning.sharing import is_wanted, share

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
    came, lacking = sort_out(mail, found)
    kept = [m for m in found if m in came or (m not in lacking and items.is_kept(mail, m, found))]
    wanted = [one for one in found if one not in kept]
    for span in mail.corrections():  # "Sorry, I meant the jug"
        new = [one for one in wanted if one.noun[0] >= span[0] and not one.is_vague]
        if new and (mail.has("instead", span) or mail.has("only", span)):
            found = wanted = [replace(one, is_tagged=True) for one in new]
    shares = share(mail, requests, wanted)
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
            if wish.is_whole and wish.action == "cancel_order":
                spared = kept + still_wanted(mail, found)
                lines = [one for one in goods if one.order is wish.order]
                doubts += may_be_a_part(mail, request, shares[request], spared, lines)
            _merge(wishes, wish)
    doubts += _left_out(mail, requests, found, kept, list(wishes.values()))
    return sorted(wishes.values(), key=lambda wish: wish.spans[0]), doubts


def _says_what(mail: Mail, request: Request, mentions: list[Mention]) -> bool:
    span = request.span
    if request.action == "refund" and (mail.tagged("sum", span) or mail.has("shipping", span)):
        return True
    is_named = any(inside(one.noun[0], span) and not one.is_vague for one in mentions)
    if request.action in OF_ORDERS:
        is_named = is_named or means_every_order(mail, request)
        return is_named or any(
            inside(at[0], span) and not is_spared(mail, at[0]) for at, _ in mail.order_names
        )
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
            (swaps or "replace" in actions)
            and not mail.has("if", request.sentence)
            and not mail.has("or", request.sentence)
        )
    return "return" in actions or (swaps and mail.has("payment", request.sentence))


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
    is_whole = _is_whole(mail, request, mentions, is_own)
    choice = items.choose(mail, request, mentions)
    orders = list({one.order["id"]: one.order for one in choice.quantities}.values())
    named = mail.orders_named(span)
    doubts: list[str] = []
    if action in OF_ORDERS and (meant := orders_meant(mail, request, kept)):
        orders = meant
    elif named and (is_whole or not is_own) and not any(order in named for order in orders):
        orders = named
    elif not orders and is_whole and action == "return" and means_every_order(mail, request):
        orders = [order for order in mail.orders if is_open(order) and has_left(order)]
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
        if is_whole and action not in OF_ORDERS:
            spared = items.choose(mail, request, [m for m in kept if not m.is_vague])
            rest = {one: one.available for one in own if one not in spared.quantities}
            part = Choice(
                {one: n for one, n in rest.items() if n}, doubts=spared.unknown + spared.doubts
            )
        elif not part.quantities and len(own) == 1 and (action != "refund" or mentions):
            unknown, part = part.unknown, items.only_line(mail, request, own[0], mentions)
            part.doubts += unknown
        is_all = is_whole and (
            action in OF_ORDERS or len(part.quantities) == sum(one.available > 0 for one in own)
        )
        wishes.append(Wish(action, order, [span], part, is_all, is_own))
    return wishes, doubts if wishes else doubts + choice.unknown


def _is_whole(mail: Mail, request: Request, mentions: list[Mention], is_own: bool) -> bool:
    span = request.span
    if request.action in OF_ORDERS:
        is_order = mail.has("order", span) or bool(mail.orders_named(span))
        is_cut = any(mail.has(cue, span) for cue in ("only", "drop"))
        is_part = is_own and (is_cut or not is_order)
        if request.action == "cancel_order" and cancels_a_part(mail, request, mentions):
            return False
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
    is_lost = is_lost and not mail.tagged("item") and not hints_at_a_part(mail, [span])
    is_lost = is_lost and not any(one.is_tagged for one in mentions)
    return request.action == "replace" and is_lost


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


def _wants_another(mail: Mail, mention: Mention, covered: set[Goods]) -> bool:
    """As in "the shirt in L", where it was ordered in M."""
    sizes = {size.lower() for size in SIZE.findall(mail.text, mention.noun[1], mention.span[1])}
    return bool(sizes) and not any(one in covered or sizes & one.variant for one in mention.goods)


def _left_out(
    mail: Mail,
    requests: Sequence[Request],
    found: list[Mention],
    kept: list[Mention],
    wishes: list[Wish],
) -> Iterator[str]:
    """Goods and orders that the mail seems to ask about, and that no step covers."""
    whole = [wish.order for wish in wishes if wish.is_whole or wish.action in OF_ORDERS]
    covered = {one for wish in wishes for one in wish.choice.quantities}
    asking = [request.span for request in requests]
    for mention in found:
        place = mention.noun[0]
        is_covered = any(one in covered or one.order in whole for one in mention.goods)
        is_covered &= not _wants_another(mail, mention, covered)
        if is_covered or mention in kept or not mention.goods or place < mail.body_from:
            continue
        is_beside = mail.follows("beside", place, 3) or is_wanted(mail, mention)
        is_added = mention.is_spelt and mail.has("also", mail.clause_at(place))
        if (mention.is_tagged or is_added or inside(place, *asking)) and not is_beside:
            yield f"They also mention {mail.quote(mention.span)}, which no step covers."
    for span in mail.reported("damaged_or_missing") if wishes else ():
        named = [
            g for one in found if inside(one.noun[0], span) and one not in kept for g in one.goods
        ]
        if named and not any(one in covered or one.order in whole for one in named):
            yield f"No step covers this: {mail.quote(span)}"
    used = [wish.order for wish in wishes]
    routine = mail.reported("order_status") + mail.reported("refund_status")
    for span, order in mail.order_names:
        if (
            used
            and order not in used
            and not (inside(span[0], *routine) or is_spared(mail, span[0]))
        ):
            is_elsewhere = all(one in mail.orders_named(mail.whole) for one in used)
            if inside(span[0], *asking) or not is_elsewhere:
                yield f"They also name {order['id']}, which no step covers."
