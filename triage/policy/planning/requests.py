"""Turns the reader's asks into requests: an action each, with the words that belong to it."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise

from triage.catalog.actions import ACTIONS
from triage.catalog.intents import intent_named
from triage.domain.understanding import Ask, Tag
from triage.languages.sentences import Span
from triage.policy.planning.mail import PLAIN, Mail, inside

_SURE, _VERY_SURE = 0.6, 0.9
_FAINT, _WORTH_A_DOUBT = 0.2, 0.35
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
    found = [request for request in found if not _is_refused(request, mail)]
    # A faint ask that has the word for it still gets a step, with a doubt.
    plain = [one for one in found if one.confidence >= (_FAINT if _is_worded(one, mail) else PLAIN)]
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
            r.sentence[0] == ask["start"] and r.confidence >= ask["confidence"] for r in plain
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
        alike = [one for one in shared if one.action == request.action]
        # Of faulty goods, "send" is as often a wish for new ones.
        is_close = request.action == "return" and mail.reported("damaged_or_missing")
        sure = _VERY_SURE if is_close else _SURE
        if not any(one.confidence >= (PLAIN if _is_worded(one, mail) else sure) for one in alike):
            request.doubts.append(f"It is not certain what this asks: {mail.quote(request.span)}")
    return shared, doubts


def _action(ask: Ask, mail: Mail) -> str | None:
    intent, span = ask["intent"], (ask["start"], ask["end"])
    if action := intent_named(intent).actions.get(ask["kind"]):
        return action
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


def _is_worded(request: Request, mail: Mail) -> bool:
    """Whether its sentence also has a word for the action, or the details that go with it."""
    cue, span = CUES[request.action], request.sentence
    tags: dict[str, Tag] = {"swap": "to", "address": "address", "refund": "sum"}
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
    by_cue = {
        cue: one
        for cue, one in by_cue.items()
        if not worded or one in worded or one.confidence > _VERY_SURE
    }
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
