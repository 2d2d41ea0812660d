"""Shares the goods that a mail mentions among its requests."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from triage.policy.planning.mail import WORD, Mail, inside
from triage.policy.planning.mentions import Mention, are_joined
from triage.policy.planning.requests import CUES, OF_ORDERS, Request


def share(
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
    told = [m for m in told if not mail.follows("beside", m.noun[0], 2)] or told
    told = [m for m in told if m.noun[0] >= mail.body_from] or told
    is_named = {r: any(not m.is_vague for m in shares[r]) for r in requests}
    takers = [r for r in requests if not is_named[r]]
    for mention in told:
        place = mention.noun[0]
        owners = [r for r in requests if any(set(m.goods) & set(mention.goods) for m in shares[r])]
        if lists := [r for r in requests if _is_listed(mail, r, place)]:
            heirs, mention.is_tagged = lists[-1:], True
        elif owners or not takers:
            heirs = owners or [r for r in requests if mention.is_vague][-1:]
        else:
            heirs = [r for r in takers if r.span[0] > place][:1] or takers[-1:]
        for request in heirs:
            # "The coffee grinder ... Refund the grinder": a word for it can't add other goods.
            products = {goods.product for one in shares[request] for goods in one.goods}
            own = [goods for goods in mention.goods if goods.product in products]
            is_narrowed = not lists and is_named[request] and own and own != mention.goods
            shares[request].append(replace(mention, goods=own) if is_narrowed else mention)
    for request in takers:
        if all(one.is_vague for one in shares[request]):
            before = [m for m in mentions if m.noun[0] < request.span[1] and not m.is_vague]
            last = mail.sentence_at(before[-1].noun[0]) if before else (0, 0)
            loose = [m for m in free if not m.is_vague and not inside(m.noun[0], *routine)]
            shares[request] += [
                m for m in before if m.is_tagged and inside(m.noun[0], last)
            ] or _referred_to(mail, request, loose)
        elif request.action not in OF_ORDERS and not _are_all_meant(mail, request, shares[request]):
            request.doubts.append(f"Check which goods this is about: {mail.quote(request.span)}")
    return shares


def _are_all_meant(mail: Mail, request: Request, mentions: list[Mention]) -> bool:
    """A chatty mail names goods in passing, so several need an "and" or a "them"."""
    named = [one for one in mentions if one.goods and one.is_sure]
    # "Them" may be just the shoes.
    is_each_one = not any(mail.folded[: one.noun[1]].endswith("s") for one in named)
    if mail.has("all", request.span) or (mail.has("them", request.span) and is_each_one):
        return True
    if any(_is_listed(mail, request, one.noun[0]) for one in named):
        return True
    for one, other in pairwise(named):
        gap = one.noun[1], other.noun[0]
        is_joined = mail.has("and", gap) or mail.text[one.span[1] : gap[1]].startswith(",")
        is_known = any(_is_same(other, first) for first in named[: named.index(other)])
        if not is_known and not (is_joined and inside(gap[1], mail.sentence_at(one.noun[0]))):
            return False
    return True


def _referred_to(mail: Mail, request: Request, loose: list[Mention]) -> list[Mention]:
    """Of goods that the reader did not tag: "it" is the last one named, and several are unsure."""
    before = [one for one in loose if mail.body_from <= one.noun[0] < request.span[0]]
    meant = before or loose
    if all(set(one.goods) & set(meant[-1].goods) for one in meant):
        return loose if len(meant) == len(loose) else [m for m in loose if _is_same(m, meant[-1])]
    last = mail.sentence_at(meant[-1].noun[0])
    nearest = [one for one in meant if inside(one.noun[0], last)]
    if before and mail.has("it", request.span) and all(_is_same(m, meant[-1]) for m in nearest):
        return [one for one in meant if _is_same(one, meant[-1])]
    is_list = all(are_joined(mail, one, other) for one, other in pairwise(meant))
    if not is_list and not (mail.has("all", request.span) and len(meant) == 2):
        request.doubts.append(f"Check which goods this is about: {mail.quote(request.span)}")
    return meant


def _is_same(one: Mention, other: Mention) -> bool:
    return bool(set(one.goods) & set(other.goods))


def _is_at_fault(mail: Mail, mention: Mention, mentions: Sequence[Mention]) -> bool:
    """Whether untagged goods in a report of a fault are among what is faulty."""
    sentence = mail.sentence_at(mention.noun[0])
    if sentence not in mail.reported("damaged_or_missing"):
        return False
    named = [one for one in mentions if inside(one.noun[0], sentence) and not one.is_vague]
    tagged = [one for one in named if one.is_tagged]
    if not tagged:  # "the cups and the pot came, but no jug"
        is_one_kind = all(set(one.goods) & set(mention.goods) for one in named)
        mention.is_sure &= is_one_kind or len({mail.clause_at(one.noun[0]) for one in named}) == 1
    if not tagged or any(are_joined(mail, mention, one) for one in tagged):
        return True
    # "The cup is cracked and the jug never came"
    clause = mail.clause_at(mention.noun[0])[0], mention.noun[0]
    is_next = any(inside(one.noun[0], clause) for one in tagged)
    return is_next and mention.is_spelt and mail.follows("and", mention.noun[0], 1)


def _is_listed(mail: Mail, request: Request, place: int) -> bool:
    """In the lines under "I'd like to return these:"."""
    between = mail.text[request.sentence[1] - 1 : max(place, request.sentence[1])]
    return place >= request.sentence[1] and between.startswith(":") and "\n\n" not in between[4:]


def _believed(mail: Mail, mentions: list[Mention], request: Request) -> list[Mention]:
    """Untagged names count where the reader tagged none, or where they go on with a list."""
    if request.action in OF_ORDERS:
        return mentions
    mentions = [m for m in mentions if not mail.follows("beside", m.noun[0], 3)] or mentions
    if CUES[request.action] == "swap":
        old = [one for one in mentions if not is_wanted(mail, one)]
        mentions = old or [one for one in mentions[:1] if one.is_spelt]
    tagged = [one for one in mentions if one.is_tagged and not one.is_vague]
    return [one for one in mentions if one.is_tagged or not tagged or _in_list(mail, one, mentions)]


def is_wanted(mail: Mail, mention: Mention) -> bool:
    """The second lamp in "swap the lamp for a black lamp"."""
    place = mention.noun[0]
    start = mail.sentence_at(place)[0]
    verbs = mail.cues("swap", (start, place))
    into = mail.cues("into", (verbs[-1].end() + 2, place)) if verbs else []
    if not into or any(mail.has(cue, (into[0].end(), place)) for cue in ("return", "cancel")):
        return False
    # In "for a black one, and the fan for a white one", other goods have their turn.
    joints = [cue.end() for cue in mail.cues("and", (into[-1].end(), place))]
    is_next = bool(joints) and mail.has("into", (mention.noun[1], mail.clause_at(place)[1]))
    return not is_next and not (joints and mail.follows("and", place, 1) and mention.is_spelt)


def _in_list(mail: Mail, mention: Mention, mentions: list[Mention]) -> bool:
    for other in mentions:
        first, second = sorted((mention, other), key=lambda one: one.span)
        gap = first.span[1], max(second.span[0], first.span[1])
        if other is not mention and len(WORD.findall(mail.folded, *gap)) <= 1:
            return True
    return mail.follows("and", mention.noun[0], 3)
