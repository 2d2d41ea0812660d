"""Makes the steps for each wish, as far as the order allows them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import combinations

from triage.domain.money import Money
from triage.domain.orders import OrderFacts, overlap_note
from triage.domain.plans import Plan, Step, StepLine, new_step
from triage.languages.plan_words import fold
from triage.policy.planning import refunds
from triage.policy.planning.addresses import new_address
from triage.policy.planning.goods import SIZE, Goods, goods_of, names
from triage.policy.planning.mail import ARROW, WORD, Mail, has_left, inside
from triage.policy.planning.requests import CUES
from triage.policy.planning.wishes import Wish
from triage.policy.progress import CANCELLED, UNPAID
from triage.settings import Policy
from triage.text import one_line

_ASIDE = re.compile(r"[;?!]| [-–—] |,? (?:please|pls|instead|before|if|thanks)\b")


def steps_for(mail: Mail, wishes: Sequence[Wish], policy: Policy) -> Plan:
    plan: Plan = {"steps": [], "doubts": []}
    wishes, plan["doubts"] = _without_overlaps(mail, list(wishes))
    for wish in wishes:
        asks_refund = any(w.action == "refund" and w.order is wish.order for w in wishes)
        if wish.action == "cancel_order":
            made = _cancel(mail, wish, policy.refund_on_cancel and not asks_refund)
        elif wish.action == "change_address":
            made = _redirect(mail, wish)
        elif wish.action == "refund" and _are_sound(mail, wish):
            made = _move_goods(mail, replace(wish, action="return"), policy)
            made["doubts"].append("They ask for a refund of sound goods: this has them sent back.")
        elif wish.action == "refund":
            made = _refund(mail, wish)
            made["doubts"] += _still_to_ship(wish, wishes, made["steps"])
        else:
            made = _move_goods(mail, wish, policy)
        plan["steps"] += made["steps"]
        plan["doubts"] += made["doubts"]
    # Money goes back only once the order has been stopped.
    plan["steps"].sort(key=lambda step: step["action"] == "refund")
    return plan


def _without_overlaps(mail: Mail, wishes: list[Wish]) -> tuple[list[Wish], list[str]]:
    """Goods can have only one fate. A refund beside a return, say, is just that return."""
    doubts = []
    for first, second in combinations(list(wishes), 2):
        goods = [set(wish.choice.quantities) for wish in (first, second)]
        by_cue = {CUES[wish.action]: wish for wish in (first, second)}
        if first.order is not second.order or first not in wishes or second not in wishes:
            continue
        if by_cue.keys() == {"refund", "cancel"} and by_cue["cancel"].is_whole:
            refund = by_cue["refund"]
            refund.is_whole = not refunds.asked_sums(mail, refund.spans, refund.order)[0]
        elif "address" in by_cue or (all(goods) and not goods[0] & goods[1]):
            continue
        elif part := _part_of_the_other(mail, by_cue):
            for one in goods[part is first]:
                part.choice.quantities.pop(one, None)
            if part.action == "refund" and refunds.wants_shipping(mail, part.spans):
                doubts.append("They also ask for the shipping back: add it to the refund.")
                wishes.remove(part)
            elif not part.choice.quantities or part.is_whole:
                wishes.remove(part)
        else:
            is_correction = mail.has("instead", second.spans[0])
            is_correction &= not _is_choice(mail, first, second)
            chosen, dropped = (second, first) if is_correction else (first, second)
            wishes.remove(dropped)
            doubts.append(
                f"They speak of both {_said(chosen)} and {_said(dropped)} for the same goods."
            )
    return wishes, doubts


def _part_of_the_other(mail: Mail, by_cue: dict[str, Wish]) -> Wish | None:
    """Of two wishes about the same goods, the one that the other takes in."""
    if by_cue.keys() in ({"refund", "return"}, {"refund", "cancel"}):
        return by_cue["refund"]
    if _is_choice(mail, *by_cue.values()):
        return None
    if by_cue.keys() in ({"return", "swap"}, {"return", "replace"}):
        return by_cue["return"]
    if by_cue.keys() == {"swap", "replace"}:  # "send me the right size" reads as both
        unworded = [w for cue, w in by_cue.items() if not any(mail.has(cue, s) for s in w.spans)]
        return unworded[0] if len(unworded) == 1 else None
    return None


def _said(wish: Wish) -> str:
    return f'"{wish.action.replace("_", " ")}"'


def _is_choice(mail: Mail, *wishes: Wish) -> bool:
    sentences = [mail.sentence_at(span[0]) for wish in wishes for span in wish.spans]
    polite = [cue.span() for span in sentences for cue in mail.cues("polite", span)]
    cues = (cue for name in ("either", "or", "if") for s in sentences for cue in mail.cues(name, s))
    return any(not inside(cue.start(), *polite) for cue in cues)


def _nothing(*doubts: str) -> Plan:
    return {"steps": [], "doubts": list(doubts)}


def step_lines(quantities: dict[Goods, int]) -> list[StepLine]:
    return [
        {"sku": goods.line["sku"], "name": goods.line["name"], "quantity": quantity}
        for goods, quantity in quantities.items()
    ]


def why_closed(order: OrderFacts) -> str | None:
    if order["status"] in CANCELLED:
        return f"{order['id']} is already {order['status']}."
    if order["cancelled_here"]:
        return f"The cancellation of {order['id']} was already approved."
    return None


def _gone(order: OrderFacts) -> list[str]:
    state = (
        "shipped" if order["status"] in (None, "paid", "partially refunded") else order["status"]
    )
    return [f"{order['id']} is already {state}."] if has_left(order) else []


def _cancel(mail: Mail, wish: Wish, with_refund: bool) -> Plan:
    order, choice = wish.order, wish.choice
    if closed := why_closed(order):
        return _nothing(closed)
    lines = goods_of([order])
    units = sum(goods.available for goods in lines)
    is_counted = sum(choice.quantities.values()) >= units or (
        len(lines) == 1 and choice.count_doubts
    )
    if not wish.is_whole and lines and not is_counted:
        made = _refund(mail, wish) if choice.quantities else _nothing(*choice.unknown)
        made["doubts"].append(f"They cancel only a part of {order['id']}: take it off by hand.")
        return made
    steps = [new_step("cancel_order", order["id"])]
    if with_refund and order["left"] and not (order["status"] in UNPAID or order.get("is_unpaid")):
        steps.append(new_step("refund", order["id"], Money(order["left"], order["currency"])))
    doubts = _gone(order) + ([] if wish.is_whole else choice.doubts)
    if len(lines) > 1 and any(mail.has("drop", span) for span in wish.spans):
        doubts.append(f"They may want only a part taken off {order['id']}.")
    return {"steps": steps, "doubts": doubts}


def _redirect(mail: Mail, wish: Wish) -> Plan:
    if closed := why_closed(wish.order):
        return _nothing(closed)
    near = wish.spans[0][0], max(wish.spans)[1]
    address, doubts = new_address(mail, near, wish.order)
    if wish.words:
        address, doubts = one_line(wish.words, 200), []
    steps = [new_step("change_address", wish.order["id"], args={"address": address})]
    return {"steps": steps if address else [], "doubts": _gone(wish.order) + doubts}


def _refund(mail: Mail, wish: Wish) -> Plan:
    order = wish.order
    if not order["left"]:
        return _nothing(f"Nothing is left to refund on {order['id']}.")
    refund = refunds.Refund(wish.amount, wish.choice.quantities)
    if wish.amount is None:
        refund = refunds.work_out(mail, wish.spans, order, wish.choice, is_whole=wish.is_whole)
    doubts = refund.doubts + ([overlap_note(order)] if order["unclear"] else [])
    if order["status"] in CANCELLED | UNPAID:
        doubts.append(f"{order['id']} is {order['status']}: check that it was paid.")
    elif order.get("is_unpaid"):
        doubts.append(f"The shop shows no payment on {order['id']}.")
    if spent := [goods for goods in refund.quantities if not goods.available]:
        return _nothing(f"{names(spent)} has already been refunded.")
    if not refund.amount:
        return _nothing(*doubts)
    money = Money(refund.amount, order["currency"])
    step = new_step("refund", order["id"], money, step_lines(refund.quantities))
    return {"steps": [step], "doubts": doubts}


def _are_sound(mail: Mail, wish: Wish) -> bool:
    """Whether a refund is for goods that they still have, and only don't want."""
    goods = wish.choice.quantities
    if wish.amount or not goods or not all(one.is_shipped for one in goods):
        return False
    is_due = mail.reported("damaged_or_missing") or mail.has("sent_back", mail.whole)
    is_sum = mail.tagged("sum") or refunds.wants_shipping(mail, wish.spans)
    places = [mail.sentence_at(place) for place in wish.choice.places.values()]
    return not (is_due or is_sum) and any(mail.has("unsuited", span) for span in places)


def _still_to_ship(wish: Wish, wishes: Sequence[Wish], steps: Sequence[Step]) -> list[str]:
    """Goods that are refunded before they leave would be sent for nothing."""
    order = wish.order
    is_stopped = any(one.action == "cancel_order" and one.order is order for one in wishes)
    is_for_goods = any(step["lines"] or step["amount"] == order["left"] for step in steps)
    is_for_goods &= any(line["shipped"] == 0 for line in order.get("lines", []))
    if is_for_goods and has_left(order) is False and not (is_stopped or why_closed(order)):
        return [f"{order['id']} has not been shipped: cancel it, or take the goods off by hand."]
    return []


def _move_goods(mail: Mail, wish: Wish, policy: Policy) -> Plan:
    """A return, an exchange, a change of items or a replacement."""
    order, choice = wish.order, wish.choice
    if closed := why_closed(order):
        return _nothing(closed)
    doubts = choice.doubts + choice.count_doubts + choice.unknown
    if not choice.quantities and order.get("lines"):
        return _nothing(*doubts or [f"It is not clear which items of {order['id']} are meant."])
    if not choice.quantities:
        doubts = [f"The shop's data lists no items for {order['id']}."]
    by_action: dict[str, dict[Goods, int]] = {} if choice.quantities else {wish.action: {}}
    for goods, quantity in choice.quantities.items():
        action = wish.action
        if CUES[action] == "swap" and goods.is_shipped is not None:
            action = "exchange" if goods.is_shipped else "change_items"
            if goods.is_shipped and _is_as_ordered(mail, wish, goods):
                action = "replace"
                if not mail.reported("damaged_or_missing"):
                    doubts.append(f"They ask for what they ordered: {names([goods])}.")
            if goods.is_shipped and _thinks_it_waits(mail, wish, goods):
                doubts.append(f"{names([goods])} has already been shipped.")
        elif goods.is_shipped is False:
            doubts.append(f"{names([goods])} has not been shipped yet.")
        if not goods.available:
            doubts.append(f"{names([goods])} has already been refunded.")
        by_action.setdefault(action, {})[goods] = quantity
    steps: list[Step] = []
    for action, quantities in by_action.items():
        wanted = _wanted(mail, wish) if CUES[action] == "swap" else None
        if CUES[action] == "swap" and (not wanted or _says_nothing(mail, wanted)):
            doubts.append("It is not clear what they want in exchange.")
        if action in ("return", "exchange"):
            doubts += past_window(order, mail.at, policy)
        args = {"to": wanted} if wanted else {}
        steps.append(new_step(action, order["id"], lines=step_lines(quantities), args=args))
    return {"steps": steps, "doubts": doubts}


def _is_as_ordered(mail: Mail, wish: Wish, goods: Goods) -> bool:
    """As in "You sent an S. Please swap it for an M", where M was ordered."""
    said = WORD.findall(fold(_wanted(mail, wish) or ""))
    telling = [word for word in said if not mail.words.is_a("filler", word)]
    own = goods.name_words - set(goods.product_words)
    return bool(telling) and len(wish.choice.quantities) == 1 and own >= set(telling)


def _says_nothing(mail: Mail, wanted: str) -> bool:
    """As "the right size" does."""
    rest = mail.words["as_ordered"].split(fold(wanted))
    words = WORD.findall(rest[-1])
    return len(rest) > 1 and all(mail.words.is_a("filler", word) for word in words)


def _thinks_it_waits(mail: Mail, wish: Wish, goods: Goods) -> bool:
    place = wish.choice.places.get(goods, wish.spans[0][0])
    is_alone = len(mail.orders) == 1
    return any(
        mail.has("not_shipped", span)
        for span in (wish.spans if is_alone else [mail.clause_at(place)])
    )


def _wanted(mail: Mail, wish: Wish) -> str | None:
    """What they want in exchange, in their own words."""
    if wish.words:
        return one_line(wish.words, 200)
    for start, end in wish.spans:
        if len(arrows := list(ARROW.finditer(mail.text, start, end))) == 1:
            said = _ASIDE.split(mail.text[arrows[0].end() : end])[0]
            return one_line(said.strip(" .?!,"), 200) or None
    starts = sorted([*wish.choice.places.values(), *(span[0] for span in wish.spans)])
    own = [mail.sentence_at(place) for place in starts]
    tags = mail.tagged("to")
    near = [one for one in tags if inside(one["start"], *own)]
    near = near or [one for one in tags if one["start"] > starts[0]][:1] or tags[-1:]
    for span in wish.spans:
        verbs = [cue.end() for cue in mail.cues("swap", span)]
        named = [place for place in wish.choice.places.values() if inside(place, span)]
        after = max([span[0], *verbs[:1], *sorted(named)[:1]])
        into = mail.cues("into", (after, span[1])) if after > span[0] or not near else []
        # One tag right after "for" is the whole wish. Others may be pieces of it.
        is_whole = len(near) == 1 and (not into or near[0]["start"] <= into[0].end() + 1)
        if into and not (is_whole and len(near[0]["text"].split()) > 1):
            said = mail.text[into[0].end() : span[1]]
            return one_line(_ASIDE.split(said)[0].strip(" .?!,"), 200) or None
    if not near and mail.reported("damaged_or_missing"):
        return None  # any other size in the mail may be what came by mistake
    for cue in [] if near else mail.cues("meant", (mail.body_from, len(mail.text)))[:1]:
        said = mail.text[cue.end() : mail.clause_at(cue.start())[1]].strip(" .?!,")
        if 0 < len(said.split()) < 7 and not mail.words["into"].match(said):
            return one_line(_ASIDE.split(said)[0], 200)
    own_sizes = {size for goods in wish.choice.quantities for size in goods.variant}
    sizes = {one for one in SIZE.findall(mail.text, mail.body_from) if one.lower() not in own_sizes}
    if not near and own_sizes and len(sizes) == 1:  # "41 is too small. Need 42."
        return str(sizes.pop())
    return one_line("; ".join(dict.fromkeys(one["text"] for one in near)), 200) or None


def past_window(order: OrderFacts, at: str, policy: Policy) -> Iterator[str]:
    if order["placed_at"]:
        days = (datetime.fromisoformat(at) - datetime.fromisoformat(order["placed_at"])).days
        if days > policy.refund_window_days:
            yield (
                f"The {policy.refund_window_days}-day refund window has passed: "
                f"{order['id']} was placed {days} days before the message."
            )
