"""What a reply can say to the routine asks of a message, and why the rest is unanswered."""

from dataclasses import dataclass, field

from triage.domain.orders import OrderFacts
from triage.domain.questions import NO_ARTICLE
from triage.languages.cues import fold, has_cue
from triage.policy.case import UNTOLD_STATUS, Findings, Part, language_of, pick_for, routine_asks
from triage.policy.progress import HAS_LEFT, NOT_SHIPPED, progress, shipment_time
from triage.text import digest, one_line

_UNDELIVERED = (*NOT_SHIPPED, "partly shipped", "shipped", "completed")


@dataclass
class Answer:
    parts: list[Part] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # what the parts leave unanswered
    checks: list[str] = field(default_factory=list)  # why a person should see even a whole answer


def asks_customer(parts: list[Part]) -> bool:
    return any(part["kind"] == "which_order" for part in parts)


def answer_digest(part: Part) -> str:
    return digest({key: value for key, value in part.items() if key != "worded"})[:8]


def answer_routine(findings: Findings) -> Answer:
    answer = Answer()
    error = findings.get("fetch_error")
    if error:
        answer.gaps.append(f"The account data could not be fetched: {error}")
    if "account" in findings and (blind_spot := findings["account"].get("blind_spot")):
        answer.gaps.append(f"The order was not found, and may still exist. {blind_spot}")
    intents = dict.fromkeys(ask["intent"] for ask in routine_asks(findings["understanding"]))
    for intent in intents:
        if intent == "thanks":
            answer.parts += [{"kind": "thanks"}] if len(intents) == 1 else []
        elif intent == "general_question":
            _from_articles(findings, answer)
        elif findings["case"]["sender"] is None:
            answer.gaps.append("The message has no sender, so no account can be looked up.")
        elif not error and intent == "account_lookup":
            _from_record(findings, answer)
        elif not error:
            _about_orders(intent, findings, answer)
    # The question to the customer comes last, and once.
    questions = [part for part in answer.parts if part["kind"] == "which_order"]
    answer.parts = [part for part in answer.parts if part not in questions] + questions[:1]
    return answer


def status_part(findings: Findings, order: OrderFacts) -> Part:
    expected = findings["account"].get("expected", {}).get(order["id"])
    return {"kind": "order_status", "order": order, "expected": expected}


def customer_says(cue: str, findings: Findings) -> bool:
    case = findings["case"]
    text = fold("\n".join([case["subject"], *case["texts"]]))
    return has_cue(cue, " ".join(text.split()), language_of(case, findings["understanding"]))


def about_question(reason: str, question: str) -> str:
    return f'{reason}: "{one_line(question, 160)}"'


def _from_articles(findings: Findings, answer: Answer) -> None:
    found = findings["answers"]
    if found["sources"]:
        answer.parts.append(
            {"kind": "articles", "sources": found["sources"], "worded": found["worded"]}
        )
    answer.gaps += [about_question(NO_ARTICLE, text) for text in found["unanswered"]]


def _from_record(findings: Findings, answer: Answer) -> None:
    """The kind of each ask is a lookup of the shop's, or None for the balance."""
    asks = routine_asks(findings["understanding"])
    kinds = {ask["kind"]: ask["text"] for ask in asks if ask["intent"] == "account_lookup"}
    for name, words in kinds.items():
        fields = findings["account"].get("lookups", {}).get(name or "")
        if name is None:
            _balance(findings, answer)
        elif fields is None:
            answer.gaps.append(f'No lookup answers: "{one_line(words, 160)}"')
        else:
            _lookup(name, dict(fields), answer)


def _lookup(name: str, fields: dict[str, str | None], answer: Answer) -> None:
    status = one_line(fields.pop(UNTOLD_STATUS, None) or "", 60)
    if missing := [field for field, value in fields.items() if value is None]:
        answer.gaps.append(f"The sender's record has no {', '.join(missing)}, for {name}.")
    elif has_cue("lapsed", fold(status).replace("_", " ").replace("-", " "), None):
        answer.gaps.append(f'The sender\'s status is "{status}", so {name} may not be true.')
    else:
        answer.parts.append({"kind": "lookup", "lookup": name, "fields": fields})


def _balance(findings: Findings, answer: Answer) -> None:
    balance, currency = findings["account"]["balance"], findings["account"]["currency"]
    if balance is None or currency is None:
        answer.gaps.append("No balance is on record for this sender.")
    else:
        answer.parts.append({"kind": "balance", "balance": balance, "currency": currency})


def _about_orders(intent: str, findings: Findings, answer: Answer) -> None:
    pick = pick_for(findings, intent)
    answer.checks += pick.get("doubts", [])
    for order in pick["orders"]:
        if order["cancelled_here"] == "pending" or (
            intent == "refund_status" and order["pending_here"]
        ):
            answer.gaps.append(f"The provider has not yet confirmed an action on {order['id']}.")
        elif intent == "order_status":
            _order_status(order, findings, answer)
        elif _has_refund(order):
            _add(answer, {"kind": "refund_status", "order": order})
        else:
            answer.parts.append({"kind": "no_refund", "order_id": order["id"]})
            answer.checks.append(
                f"The customer asks after a refund, and {order['id']} has none on record."
            )
    if pick["orders"] and not pick["missing"]:
        return
    unnamed = [] if pick["missing"] else pick["candidates"]
    if intent == "refund_status" and unnamed and not any(map(_has_refund, unnamed)):
        answer.parts.append({"kind": "no_refund", "order_id": None})
        answer.checks.append(
            "The customer asks after a refund, and none of their orders has one on record."
        )
    elif not (unnamed or pick["missing"] or _speaks_of_an_order(intent, findings)):
        answer.gaps.append("The sender has no order, and the message does not speak of one.")
    else:
        answer.parts.append(
            {"kind": "which_order", "not_found": not unnamed, "candidates": unnamed}
        )


def _speaks_of_an_order(intent: str, findings: Findings) -> bool:
    """A stranger's "any update on this?" is more often a salesman's."""
    cues = ("order", "ordered", "thing", "arrived", "not_here", "waiting")
    return intent != "order_status" or any(customer_says(cue, findings) for cue in cues)


def _order_status(order: OrderFacts, findings: Findings, answer: Answer) -> None:
    name, reached, part = order["id"], progress(order), status_part(findings, order)
    if reached is None:
        answer.gaps.append(
            f'{name} is "{one_line(order["status"], 60)}", which the agent cannot explain.'
            if order["status"]
            else f"The shop's data gives no status for {name}."
        )
        return
    if reached in HAS_LEFT and (gap := _about_another_parcel(order, findings)):
        answer.gaps.append(gap)
        return
    if late_since := part["expected"] and part["expected"]["late_since"]:
        answer.checks.append(f"{name} is late: it was due by {late_since}.")
        _add(answer, {"kind": "delay"})
    answer.parts.append(part)
    if reached in _UNDELIVERED and _has_moved(findings):
        answer.gaps.append(f"The customer speaks of a move or another address: check {name}'s.")
    if reached in ("cancelled", "refunded") and _has_refund(order) and not order["pending_here"]:
        _add(answer, {"kind": "refund_status", "order": order})
    if reached in ("delivered", "completed") and customer_says("not_here", findings):
        answer.checks.append(f"{name} shows as {reached}, and the customer says it has not come.")
        answer.parts.append({"kind": "not_received", "order_id": name})
    elif reached == "on hold":
        answer.checks.append(f"{name} is on hold, and the agent cannot say why.")


def _has_moved(findings: Findings) -> bool:
    """Said in passing. A request to change the address has its own plan and draft."""
    is_asked = findings["understanding"]["intent"] == "change_order"
    return not is_asked and customer_says("moved", findings)


def _about_another_parcel(order: OrderFacts, findings: Findings) -> str | None:
    """Why the parcel on record may not be the one that is asked after."""
    case, name = findings["case"], order["id"]
    if order.get("resent_here"):
        return f"A replacement or exchange was approved on {name}, and has no tracking on record."
    replied = case.get("person_replied_at")
    if replied and (shipment_time(order, "shipped_at") or "") < replied:
        return f"A person has answered here since {name} shipped, and may have promised more."
    language = language_of(case, findings["understanding"])
    was_bought = has_cue("replacement", fold(order["items"] or ""), language)
    words = fold(" ".join(ask["text"] for ask in routine_asks(findings["understanding"])))
    if has_cue("replacement", words, language) and not was_bought:
        return f"The customer asks after a replacement, and only the parcel of {name} is on record."
    return None


def _add(answer: Answer, part: Part) -> None:
    if part not in answer.parts:
        answer.parts.append(part)


def _has_refund(order: OrderFacts) -> bool:
    return bool(order["shop_refunded"] or order["approved_here"] or order["sent_here"])
