"""Works out a refund: by sum, by item, of the shipping, or of what is left."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from triage.domain.money import Money
from triage.domain.orders import OrderFacts
from triage.languages.sentences import Span
from triage.policy.amounts import Sum, sums_in
from triage.policy.mentions import digits_of
from triage.policy.planning.counts import shortfall
from triage.policy.planning.goods import Goods, goods_of, names
from triage.policy.planning.items import Choice
from triage.policy.planning.mail import WORD, Mail, inside
from triage.policy.planning.mentions import hints_at_a_part

_MOST_SENTENCES = 200


@dataclass
class Refund:
    amount: int | None  # None: it can't be told
    quantities: dict[Goods, int] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)


def asked_sums(mail: Mail, spans: Sequence[Span], order: OrderFacts) -> tuple[list[Sum], list[Sum]]:
    """The sums that they ask for, and those that are only mentioned."""
    currency, words = order["currency"], mail.words
    for start, end in mail.corrections():  # "Sorry, I meant $30"
        said = sums_in(mail.text[start:end], currency, words)
        if asked := [one for one in said if one.role in ("asked", "open")]:
            return [replace(one, role="asked") for one in asked], []
    asked, likely, others = [], [], []
    for sentence in mail.sentences[:_MOST_SENTENCES]:
        tags = [detail["text"] for detail in mail.tagged("sum", sentence)]
        tagged = [one for text in tags for one in sums_in(text, currency, words, bare=True)]
        is_request = any(inside(span[0], sentence) for span in spans)
        said = sums_in(mail.text[sentence[0] : sentence[1]], currency, words)
        for one in said or tagged * is_request:
            is_tagged = any((one.minor, one.share) == (tag.minor, tag.share) for tag in tagged)
            if one.text == digits_of(order["id"]) or (one.share and not (is_request or is_tagged)):
                continue
            if one.role == "asked" and is_request:
                asked.append(one)
            elif one.role in ("asked", "open") and is_tagged and is_request:
                likely.append(one)
            else:
                others.append(one)
    if asked or not _is_full(mail, spans):
        asked, likely = asked + likely, []
    return list({(one.minor, one.share): one for one in asked}.values()), likely + others


def _is_full(mail: Mail, spans: Sequence[Span]) -> bool:
    places = [cue.start() for span in spans for cue in mail.cues("full", span)]
    places += [detail["start"] for span in spans for detail in mail.tagged("whole", span)]
    return any(
        not mail.follows("unwanted", place, 2) and not mail.follows("kept", place)
        for place in places
    )


def wants_shipping(mail: Mail, spans: Sequence[Span]) -> bool:
    places = [cue.start() for span in spans for cue in mail.cues("shipping", span)]
    # A tag on a bare "the" or "of" is a slip of the reader's.
    places += [one["start"] for one in mail.tagged("shipping") if len(one["text"]) > 3]
    refused = ("unwanted", "except", "kept")
    return any(not any(mail.follows(cue, place) for cue in refused) for place in places)


def work_out(
    mail: Mail, spans: Sequence[Span], order: OrderFacts, choice: Choice, *, is_whole: bool
) -> Refund:
    """`spans` are the words that ask for it. `choice` holds this order's goods alone."""
    asked, others = asked_sums(mail, spans, order)
    is_formula = any(mail.has("minus", span) for span in spans)
    if is_formula or any(one.role in ("deducted", "each") for one in others):
        return _worked_out(mail, spans, order, choice, asked + others)
    asked = asked or _own_price(mail, spans, order, choice, others)
    if asked:
        refund = _by_sum(mail, spans, order, choice, asked)
        # Beside the sum that is asked for, another matters only if it may be asked for too.
        others = [one for one in others if one.role in ("asked", "open")]
    else:
        refund = _by_goods(mail, spans, order, choice, is_whole)
    explained = {refund.amount, order["total"], order["left"], order["total"] - order["left"]}
    for goods in goods_of([order]) if asked or _is_full(mail, spans) else refund.quantities:
        explained |= {goods.cost(1), goods.line["paid"]}
        explained |= (
            {(goods.cost(1) or 0) - (refund.amount or 0)} if asked else set()
        )  # a new price
    refund.doubts += [
        f"They also name {one.text}: check what it stands for."
        for one in others[:3]
        if (one.minor is None or one.minor not in explained)
        and one.share != 1
        and not (one.role == "refused" and _is_full(mail, spans))
    ]
    if refund.amount and refund.amount > order["left"]:
        money = Money(refund.amount, order["currency"])
        refund.doubts.append(f"The customer asks for {money}, more than is left.")
        refund.amount = order["left"]
    if mail.reported("billing_dispute") and (not asked or refund.amount == order["total"]):
        refund.doubts.append("They dispute a charge: check it with the payment provider first.")
    if any(
        not mail.follows("unwanted", cue.start(), 3) and "card" not in cue[0]
        for span in spans
        for cue in mail.cues("voucher", span)
    ):
        refund.doubts.append("They mention a voucher or credit: check that they want money.")
    return refund


def _worked_out(
    mail: Mail, spans: Sequence[Span], order: OrderFacts, choice: Choice, sums: list[Sum]
) -> Refund:
    """For "less the $5 fee" and "three at $4 each". Anything harder is left to the reviewer."""
    amount = None
    if len(sums) == 1 and (minor := sums[0].minor):
        if sums[0].role == "deducted" and not choice.unknown:
            base = _cost(choice.quantities) if choice.quantities else order["left"]
            amount = base and base - minor
        text = mail.words.in_digits(" ".join(mail.text[start:end] for start, end in spans))
        counts = re.findall(r"(?<!\S)(\d\d?) [^\W\d]", text.replace(sums[0].text, ""))
        if sums[0].role == "each" and len(counts) == 1:
            amount = int(counts[0]) * minor
    if amount and 0 < amount <= order["left"] and _cost(choice.quantities) in (None, amount):
        return Refund(amount)
    return Refund(None, doubts=["The sum has to be worked out from their message."])


def _own_price(
    mail: Mail, spans: Sequence[Span], order: OrderFacts, choice: Choice, sums: list[Sum]
) -> list[Sum]:
    """The one sum that they give for an overcharge, or for what has no price on record."""
    postage = [one for one in sums if one.minor and one.minor == order.get("shipping")]
    is_bare = not (choice.quantities or choice.unknown or _is_full(mail, spans))
    is_bare &= not any(mail.has(cue, span) for cue in ("order", "everything") for span in spans)
    if postage and is_bare and mail.has("shipping", mail.whole):
        return postage[:1]  # "You charged 5.90 for postage. Please refund that."
    if postage and _is_about_postage(mail, spans, choice, postage[0]):
        return postage[:1]
    prices = [one for one in sums if one.minor != order["total"]]
    if is_bare and mail.tagged("sum") and [one.role for one in sums] == ["asked"]:
        return sums  # "You said I could have $25 back. Please go ahead."
    if len(prices) != 1 or prices[0].role not in ("open", "price") or not prices[0].minor:
        return []
    said, too_much = re.escape(prices[0].text), mail.words["too_much"].pattern
    if re.search(rf"{too_much}(?: \w+){{0,2}} {said}|{said} {too_much}", mail.folded):
        return prices
    if choice.unknown or _is_full(mail, spans):
        return []
    if wants_shipping(mail, spans):
        return [] if order.get("shipping") or choice.quantities else prices
    own = [*spans, *mail.reported("damaged_or_missing")]
    is_named = [inside(place, *own) for place in choice.places.values()] == [True]
    return prices if is_named and _cost(choice.quantities) is None else []


def _is_about_postage(mail: Mail, spans: Sequence[Span], choice: Choice, charge: Sum) -> bool:
    """As in "The lamp was to come free, but I paid $5 for delivery. Please refund it"."""
    said = mail.sentence_at(mail.text.find(charge.text))
    asking = [mail.clause_at(cue.start()) for span in spans for cue in mail.cues("refund", span)]
    is_more = _is_full(mail, spans) or any(inside(at, *asking) for at in choice.places.values())
    is_more |= any(mail.has(cue, s) for cue in ("order", "everything", "including") for s in asking)
    is_more |= any(
        mail.has(cue, mail.whole) for cue in ("faulty", "lacking", "unsuited", "sent_back")
    )
    is_more |= any(span != said for span in mail.reported("damaged_or_missing", "faulty"))
    is_more |= bool(mail.reported("damaged_or_missing", "not_received"))
    return not is_more and (mail.has("shipping", said) or mail.has("delivery", said))


def _cost(quantities: dict[Goods, int]) -> int | None:
    costs = [goods.cost(quantity) for goods, quantity in quantities.items()]
    return sum(filter(None, costs)) if costs and None not in costs else None


def _by_sum(
    mail: Mail, spans: Sequence[Span], order: OrderFacts, choice: Choice, asked: list[Sum]
) -> Refund:
    currency, cost = order["currency"], _cost(choice.quantities)
    if foreign := [one for one in asked if one.is_foreign]:
        doubt = f"They ask for {foreign[0].text}, but {order['id']} was paid in {currency}."
        return Refund(cost, choice.quantities, [doubt])
    base = cost if cost and len(order.get("lines", [])) > 1 else order["total"]
    amounts = [int(base * one.share) if one.share else one.minor or 0 for one in asked]
    amount, shipping = max(amounts), order.get("shipping") or 0
    is_listed = (
        all(one.role == "asked" for one in asked[:1])
        and any(
            mail.has("and", span) and not mail.has("or", span) and not mail.has("unwanted", span)
            for span in spans
        )
        and amount * 2 != sum(amounts)
        and order["total"] not in amounts
    )
    if len(amounts) > 1 and (is_listed or (cost and sum(amounts) in (cost, cost + shipping))):
        amount = sum(amounts)
    elif not all(amounts) or (len(amounts) > 1 and amount * 2 != sum(amounts)):
        said = ", ".join(one.text for one in asked[:4])
        return Refund(None, doubts=[f"It is not clear which sum they ask for: {said}."])
    if any(one.share for one in asked):
        is_clear = not choice.unknown or len(order.get("lines", [])) < 2
        return Refund(amount, doubts=choice.doubts + ([] if is_clear else choice.unknown))
    extra = (cue.start() for span in spans for cue in mail.cues("shipping", span))
    if amount not in (order["left"], (cost or 0) + shipping) and any(
        mail.follows("and", place, 1) for place in extra
    ):
        doubts = [] if shipping else [f"No shipping charge is on record for {order['id']}."]
        return Refund(amount + shipping, choice.quantities if amount == cost else {}, doubts)
    if cost is None or amount == shipping:
        return Refund(amount)
    if amount in (cost, cost + shipping):
        return Refund(amount, choice.quantities)
    if len(choice.quantities) == 1 and choice.count_doubts:
        (goods,) = choice.quantities
        for quantity in range(1, min(goods.available, 100) + 1):
            if goods.cost(quantity) == amount:
                return Refund(amount, {goods: quantity})
    is_priced = all(goods.line["paid"] is not None for goods in choice.quantities)
    is_part = mail.has("part", mail.whole) or mail.has("kept", mail.whole)
    if amount < cost and (is_part or not is_priced or mail.reported("billing_dispute")):
        return Refund(amount)
    doubt = (
        f"They name {Money(amount, currency)}, "
        f"but {names(list(choice.quantities))} cost {Money(cost, currency)}."
    )
    return Refund(amount, doubts=[doubt])


def _by_goods(
    mail: Mail, spans: Sequence[Span], order: OrderFacts, choice: Choice, is_whole: bool
) -> Refund:
    lines = goods_of([order])
    is_full = _is_full(mail, spans)
    is_unread = any(
        not sums_in(one["text"], order["currency"], mail.words, bare=True)
        for one in mail.tagged("sum")
    )
    is_short = [bool(shortfall(mail, goods)) for goods in choice.quantities] == [True]
    if is_unread or any(_asks_part(mail, span, is_short) for span in spans):
        return Refund(
            None, doubts=["They ask for a part of the money, and it is not clear how much."]
        )
    shipping: int | None = 0
    if wants_shipping(mail, spans) and not is_whole:
        shipping = order.get("shipping") or None
        is_named = any(inside(place, *spans) for place in choice.places.values())
        is_added = is_full or is_named or any(mail.has("including", span) for span in spans)
        if not is_added or (shipping is None and choice.quantities and len(lines) > 1):
            if shipping is None:
                return Refund(None, doubts=[f"No shipping charge is on record for {order['id']}."])
            is_return = any(mail.has("return", span) for span in spans)
            return Refund(shipping, doubts=["They may mean the return postage."] * is_return)
    if is_whole or not (choice.quantities or choice.unknown):
        return Refund(
            order["left"], doubts=[] if is_whole else _unnamed(mail, spans, order, is_full)
        )
    if not choice.quantities:  # the goods may be all that there is, but that is not known
        return Refund(order["left"] if len(lines) < 2 else None, doubts=choice.unknown)
    doubts = choice.doubts + choice.count_doubts + choice.unknown
    is_all = len(choice.quantities) == len(lines) and all(
        quantity == goods.available for goods, quantity in choice.quantities.items()
    )
    cost = _cost(choice.quantities)
    if is_all and (is_full or cost is None or mail.reported("damaged_or_missing", "not_received")):
        return Refund(order["left"], choice.quantities, doubts)
    if cost is None:
        return Refund(None, doubts=[f"No price is on record for {names(list(choice.quantities))}."])
    if is_full and not any(inside(place, *spans) for place in choice.places.values()):
        doubts.append("They ask for a full refund, which may mean the whole order.")
    amount = cost + (shipping or 0)
    return Refund(min(amount, order["left"]) if is_all else amount, choice.quantities, doubts)


def _asks_part(mail: Mail, span: Span, is_short: bool) -> bool:
    return any(
        not any(mail.follows(other, cue.start()) for other in ("unwanted", "including"))
        for cue in mail.cues("part", span)
        if cue[0] not in ("the rest", "remaining", "remainder")  # that is what is left
        and not mail.folded.startswith(" code", cue.end())
        and not (is_short and mail.words.is_a("payment", cue[0]))  # "the difference"
    )


def _unnamed(mail: Mail, spans: Sequence[Span], order: OrderFacts, is_full: bool) -> list[str]:
    """Signs that a refund with no goods found is not for the whole order after all."""
    units = sum(line["quantity"] for line in order.get("lines", []))
    if is_full or units == 1:
        return []
    doubt = ["They may mean only a part of the order: no item could be told."]
    if units and (mail.reported("damaged_or_missing", "faulty") or hints_at_a_part(mail, spans)):
        return doubt
    if mail.has("shipping", mail.whole) and not any(mail.has("order", span) for span in spans):
        return ["They may mean only the shipping."]
    for span in spans:
        for cue in mail.cues("for_goods", span):
            following = list(WORD.finditer(mail.folded, cue.end(), span[1]))[:2]
            near = cue.start(), following[-1].end() if following else cue.end()
            if not any(mail.has(other, near) for other in ("order", "full", "everything")):
                return doubt if units or mail.has("only", span) or "one" in cue[0] else []
        if any(
            mail.words.in_digits(word).isdecimal() and len(word) < 3
            for word in WORD.findall(mail.folded, *span)
        ) and not mail.has("units", span):
            return doubt
    return []
