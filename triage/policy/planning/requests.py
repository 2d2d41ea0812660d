"""Turns the reader's asks into requests: an action each, with the words that belong to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from triage.catalog.actions import ACTIONS
from triage.catalog.intents import intent_named
from triage.domain.understanding import Ask, Tag
from triage.languages.plan_words import fold
from triage.languages.sentences import Span
from triage.policy.planning.goods import SIZE
from triage.policy.planning.mail import ARROW, PLAIN, WORD, Mail, has_left, inside, is_open

_SURE, _VERY_SURE, _BY_A_REVIEWER = 0.6, 0.9, 1
_TRACE, _FAINT, _WORTH_A_DOUBT = 0.1, 0.2, 0.35
_MOST = 30
OF_ORDERS = ("cancel_order", "change_address")  # the actions that take no lines
CUES = {name: action.cue for name, action in ACTIONS.items() if action.cue}


@dataclass(eq=False)
class Request:
    action: str
    intent: str
    sentence: Span
    span: Span  # its share of a sentence that asks for several things
    confidence: float
    doubts: list[str] = field(default_factory=list)


def requests_in(mail: Mail) -> tuple[list[Request], list[str]]:
    """What is plainly asked and not taken back, and doubts about the rest."""
    found = [
        Request(
            action,
            ask["intent"],
            (ask["start"], ask["end"]),
            (ask["start"], ask["end"]),
            ask["confidence"],
        )
        for ask in mail.asks
        if (action := _action(ask, mail)) and any(map(str.isalpha, ask["text"]))
    ]
    found = sorted([*found, *_implied(found, mail)], key=lambda request: request.span)
    found = [request for request in found if not _is_refused(request, mail)]
    # A faint ask that has the word for it still gets a step, with a doubt.
    plain = [one for one in found if one.confidence >= _least(one, mail)]
    if not plain and mail.reported("damaged_or_missing"):  # after a fault, a remedy is likely
        plain = [one for one in found if one.confidence >= _TRACE and _is_worded(one, mail)]
    # A subject is a heading, or is left over from earlier mail.
    plain = [request for request in plain if request.span[0] >= mail.body_from] or plain
    for span in mail.corrections():
        if mail.has("instead", span) and any(inside(one.span[0], span) for one in plain):
            plain = [one for one in plain if one.span[0] >= span[0]]
    plain, doubts = _after_withdrawals(plain, mail)
    actions = {CUES[request.action] for request in plain}
    for request in found:
        is_new = CUES[request.action] not in actions and request.action != "refund"
        if is_new and _WORTH_A_DOUBT <= request.confidence < PLAIN:
            doubts.append(f"This may ask for something more: {mail.quote(request.span)}")
    doubts += [
        f"No step covers this change: {mail.quote((ask['start'], ask['end']))}"
        for ask in mail.asks
        if (ask["intent"], _action(ask, mail)) == ("change_order", None)
        and ask["confidence"] >= PLAIN
        and ask["start"] >= mail.body_from
        and not any(
            r.sentence[0] == ask["start"]
            and (r.confidence >= ask["confidence"] or not mail.has("and", r.sentence))
            for r in plain
        )
    ]
    if len(plain) > _MOST:
        return [], ["The message asks for too many things to plan."]
    shared = [
        request
        for _, group in groupby(plain, lambda request: request.sentence)
        for request in _share_sentence(list(group), mail)
    ]
    for request in shared:
        is_reread = request.action == "replace" and request.intent != "damaged_or_missing"
        if is_reread and mail.has("swap", request.span):
            request.doubts.append(f"This may ask for an exchange: {mail.quote(request.span)}")
        is_ending = request.action == "cancel_subscription" and request.confidence < _BY_A_REVIEWER
        if is_ending and mail.has("alter", request.span):
            request.doubts.append(f"This may ask for a change only: {mail.quote(request.span)}")
        alike = [one for one in found if _is_alike(one, request)]
        # Of faulty goods, "send" is as often a wish for new ones.
        is_close = request.action == "return" and mail.reported("damaged_or_missing")
        sure = _VERY_SURE if is_close else _SURE
        if not any(one.confidence >= (PLAIN if _is_worded(one, mail) else sure) for one in alike):
            request.doubts.append(f"It is not certain what this asks: {mail.quote(request.span)}")
    return shared, doubts


def _is_alike(one: Request, other: Request) -> bool:
    return one.action == other.action or CUES[one.action] == CUES[other.action] == "swap"


def _implied(found: list[Request], mail: Mail) -> Iterator[Request]:
    """The reader may keep to one half of "cancel and refund" or "swap A and return B"."""
    is_stoppable = any(is_open(order) and has_left(order) is False for order in mail.orders)
    is_stoppable &= not any(one.action == "cancel_subscription" for one in found)
    plain = [one for one in found if one.confidence >= PLAIN]
    for one in {request.sentence: request for request in plain}.values():
        heard = {CUES[other.action] for other in plain if other.sentence == one.sentence}
        if one.confidence == _BY_A_REVIEWER or one.action == "cancel_subscription":
            continue
        if any(mail.has(cue, one.sentence) for cue in ("if", "or", "either")):
            continue
        for action in ("return", "exchange", *["cancel_order"] * is_stoppable):
            verbs = [] if CUES[action] in heard else mail.cues(CUES[action], one.sentence)
            if any(_asks_more(mail, one, action, verb.span()) for verb in verbs):
                yield replace(one, action=action, confidence=PLAIN, doubts=[])


def _asks_more(mail: Mail, heard: Request, action: str, verb: Span) -> bool:
    start, end = heard.sentence
    if mail.folded[: verb[1]].endswith("ed"):
        return False
    if heard.action == "refund" and action == "cancel_order":
        return bool(mail.words["and"].match(mail.folded, verb[1] + 1))
    if heard.action == "refund" and action == "return":  # "return the hat and refund me"
        is_to_do = re.search(r"(?:return|re?)$", mail.folded[verb[0] : verb[1]])
        refunds = mail.cues("refund", (verb[0], end))
        is_apart = bool(refunds) and mail.has("and", (verb[1], refunds[0].start()))
        return bool(is_to_do and is_apart and mail.words["article"].match(mail.folded, verb[1] + 1))
    has_goods = mail.tagged("item", (verb[1], min(verb[1] + 6, end)))
    has_goods = has_goods if action != "exchange" or mail.tagged("to", (verb[1], end)) else []
    is_second = heard.action != "refund" and mail.has(CUES[heard.action], (start, verb[0]))
    return is_second and bool(has_goods) and mail.follows("and", verb[0], 4)


def _least(request: Request, mail: Mail) -> float:
    if CUES[request.action] == "swap" and ARROW.search(mail.text, *request.span):
        return 0
    return _FAINT if _is_worded(request, mail) else PLAIN


def _action(ask: Ask, mail: Mail) -> str | None:
    intent, span = ask["intent"], (ask["start"], ask["end"])
    action = intent_named(intent).actions.get(ask["kind"])
    if intent == "change_order" and action != "change_address" and _drops_goods(mail, span, action):
        return "cancel_order"  # of a part
    if action and ask["confidence"] < _BY_A_REVIEWER and _is_exchange(mail, ask, action):
        action = "exchange"
    if action == "replace" and ask["confidence"] < _BY_A_REVIEWER and _is_refund(mail, span):
        return "refund"
    if action == "exchange" and ask["confidence"] < _BY_A_REVIEWER and _has_others(mail, span):
        return "return"
    if action:
        return "replace" if action == "exchange" and _wants_as_ordered(mail, span) else action
    if intent == "change_order" and (told := _change_told(mail, ask)):
        return told
    if ask["kind"] is not None:
        return None
    if intent == "return_or_exchange":
        if mail.has("swap", span) or mail.tagged("to", span):
            return "exchange"
        return "return" if mail.has("return", span) else None
    if intent == "change_order":
        if mail.has("address", span) or mail.tagged("address", span):
            return "change_address"
        return "change_items" if mail.tagged("to", span) else None
    return None


def _drops_goods(mail: Mail, span: Span, action: str | None) -> bool:
    if mail.has("swap", span) or mail.tagged("to", span) or mail.has("instead", span):
        return False
    return mail.has("drop", span) or (action is None and mail.has("rest", span))


def _is_exchange(mail: Mail, ask: Ask, action: str) -> bool:
    """Whether a return or refund goes on to say what is wanted in place of the goods."""
    span = ask["start"], ask["end"]
    if action not in ("refund", "return") or not mail.tagged("to", span):
        return False
    if mail.has("swap", span) and not mail.has(action, span):
        return True
    is_heard = any(one["kind"] == "exchange" and one["start"] == span[0] for one in mail.asks)
    return action == "return" and mail.has("instead", span) and not is_heard


def _is_refund(mail: Mail, span: Span) -> bool:
    """The reader can take one remedy for the other: "erstatten" is close to "ersetzen"."""
    cues = mail.cues("refund", span)
    is_wanted = any(not mail.follows("unwanted", cue.start(), 4) for cue in cues)
    is_choice = any(mail.has(cue, span) for cue in ("replace", "instead", "or", "and"))
    return is_wanted and not is_choice and len(mail.text[span[0] : span[1]].split(",")) == 1


def _has_others(mail: Mail, span: Span) -> bool:
    """As in "I have since bought others. Can I send these back?"."""
    bought = [mail.clause_at(cue.start()) for cue in mail.cues("rebought", mail.whole)]
    asks = [cue.start() for name in ("swap", "replace") for cue in mail.cues(name, span)]
    asks += [detail["start"] for detail in mail.tagged("to")]
    is_return = bool(bought) and mail.has("return", mail.whole)
    return is_return and all(inside(place, *bought) for place in asks)


def _change_told(mail: Mail, ask: Ask) -> str | None:
    """What "Can you fix that?" is about, where another sentence tells one change."""
    span = ask["start"], ask["end"]
    if ask["confidence"] > PLAIN or mail.tagged("item", span) or mail.has("also", span):
        return None
    told = {
        intent_named(one["intent"]).actions.get(one["kind"])
        for one in mail.asks
        if one["intent"] == ask["intent"] and one["confidence"] >= PLAIN and one["start"] != span[0]
    } - {None}
    return told.pop() if len(told) == 1 else None


def _wants_as_ordered(mail: Mail, span: Span) -> bool:
    """As in "You sent XS. Please send the size that I ordered"."""
    is_wrong = any(ask["confidence"] >= _SURE for ask in mail.asks if ask["kind"] == "faulty")
    rests = [mail.text[cue.end() : span[1]] for cue in mail.cues("as_ordered", span)]
    return is_wrong and any(
        len(WORD.findall(rest)) < 3 and not SIZE.search(rest) and not mail.words.options(fold(rest))
        for rest in rests
    )


def _is_worded(request: Request, mail: Mail) -> bool:
    """Whether its sentence also has a word for the action, or the details that go with it."""
    cue, span = CUES[request.action], request.sentence
    tags: dict[str, Tag] = {"swap": "to", "address": "address", "refund": "sum"}
    if cue == "cancel" and mail.has("drop", span):
        return True
    if cue == "address" and any(mail.has(part, span) for part in ("house", "postcode")):
        return True
    if cue == "swap" and ARROW.search(mail.text, *span):
        return True
    return mail.has(cue, span) or (cue in tags and bool(mail.tagged(tags[cue], span)))


def _is_refused(request: Request, mail: Mail) -> bool:
    """As in "I don't want a refund"."""
    cues = mail.cues(CUES[request.action], request.span)
    return bool(cues) and all(
        mail.follows("unwanted", cue.start(), 1) and not mail.follows("if", cue.start(), 5)
        for cue in cues
    )


def _after_withdrawals(requests: list[Request], mail: Mail) -> tuple[list[Request], list[str]]:
    if not (taken_back := mail.withdrawals):
        return requests, []
    last = taken_back[-1]
    standing = [
        request
        for request in requests
        if request.span[0] >= last[1] or (request.sentence == last and mail.has("instead", last))
    ]
    return standing, [f"They take back a request: {mail.quote(last)}"]


def _share_sentence(requests: list[Request], mail: Mail) -> list[Request]:
    """Gives each request of one sentence the words from its own verb to the next one's."""
    by_cue: dict[str, Request] = {}
    for request in sorted(requests, key=lambda request: request.confidence):
        by_cue[CUES[request.action]] = request  # of two readings of one verb, the likelier
    # A second, weak reading with no word of its own is an echo of the first.
    worded = [one for one in by_cue.values() if _is_worded(one, mail)]
    echoes = [one for one in by_cue.values() if worded and one not in worded]
    for echo in [one for one in echoes if one.confidence <= _VERY_SURE]:
        del by_cue[CUES[echo.action]]
        has_more = mail.has("and", echo.span) and len(mail.tagged("item", echo.span)) > 1
        if has_more and echo.confidence >= _SURE:
            worded[0].doubts.append(f"This may ask for something more: {mail.quote(echo.span)}")
    start, end = sentence = requests[0].sentence
    places = {
        cue: next((m.start() for m in mail.cues(cue, sentence)), None) for cue in by_cue
    }  # fmt: skip
    if len(by_cue) == 1:
        return list(by_cue.values())
    # "Send a new one" and "swap it" are often both read into one wish.
    if {"swap", "replace"} <= set(by_cue) and None in (places["swap"], places["replace"]):
        wants_other = places["swap"] is not None or bool(mail.tagged("to", sentence))
        del by_cue["replace" if wants_other else "swap"]
    if {"swap", "return"} <= set(by_cue) and places["return"] is None:
        del by_cue["return"]
    placed = sorted((place, cue) for cue in by_cue if (place := places[cue]) is not None)
    if len(placed) == len(by_cue):
        cuts = [_cut(mail, a[0], b[0]) for a, b in pairwise(placed)]
        for (_, cue), first, last in zip(placed, [start, *cuts], [*cuts, end], strict=True):
            by_cue[cue].span = first, last
    return sorted(by_cue.values(), key=lambda request: request.span)


def _cut(mail: Mail, verb: int, next_verb: int) -> int:
    """Where one request ends: at the last "and" or comma before the next one's verb."""
    joints = [match.start() for match in mail.cues("and", (verb, next_verb))]
    joints += [
        place for place in [mail.clause_at(next_verb)[0]] if inside(place, (verb, next_verb))
    ]
    return max(joints, default=next_verb)
