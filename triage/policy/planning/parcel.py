"""Tells what a parcel had from what it lacked: "it came with the jug and the cup, but no pot"."""

from collections.abc import Sequence

from triage.languages.sentences import Span
from triage.policy.planning.counts import count_in
from triage.policy.planning.mail import WORD, Mail, inside
from triage.policy.planning.mentions import Mention

_PLAIN = ("arrived", "filler", "article", "order", "and", "kept", "but", "today")
_MORE = ("faulty", "refund", "return", "cancel")  # goods beside these are not just listed


def sort_out(mail: Mail, mentions: Sequence[Mention]) -> tuple[list[Mention], list[Mention]]:
    """The goods that came, and those that did not. The latter count as tagged from here on."""
    named = [one for one in mentions if one.goods and one.noun[0] >= mail.body_from]
    gaps = [gap for one in named if (gap := _lack(mail, one))]
    came, lacking = [], []
    for gap in gaps:
        start, end = mail.sentence_at(gap[0])
        if not WORD.search(mail.folded, start, gap[0]):  # "The jug came. No cup, though."
            start = max(mail.sentence_at(start - 1)[0], mail.body_from)
        absent = [one for one in named if inside(one.noun[0], gap)]
        absent = [one for one in absent if _lack(mail, one) or _goes_on(mail, one)]
        if not absent:
            continue
        is_clear = mail.has("lacking", gap) or not mail.follows("article", absent[0].noun[0], 2)
        is_opposed = is_clear and mail.has("but", (mail.clause_at(gap[0])[0], gap[1]))
        found = []
        for span in ((start, gap[0]), (gap[1], end)):
            here = [one for one in named if inside(one.noun[0], span)]
            here = [one for one in here if not inside(one.noun[0], *gaps)]
            has_come = mail.has("arrived", span) or (is_opposed and span[1] == gap[0])
            if not here or not has_come or any(mail.has(cue, span) for cue in _MORE):
                continue
            is_list = _only_lists(mail, span, here)
            for one in here:
                if is_list and _is_complete(mail, one, absent):
                    found.append(one)
                elif is_opposed:
                    one.is_sure = False  # more is said of it, which may be a fault
        # "Not the cup" alone may as well mean that the cup is fine.
        if found or (is_clear and mail.sentence_at(gap[0]) in mail.reported("damaged_or_missing")):
            came += found
            lacking += absent
    for one in lacking:
        one.is_tagged = True
    return came, lacking


def _lack(mail: Mail, mention: Mention) -> Span | None:
    """The words that say that it was not there."""
    place = mention.noun[0]
    start, end = mail.clause_at(place)
    for cue in mail.cues("no", (start, place))[-1:]:
        if all(
            mail.words.is_a("article", word)
            or mail.words.options(word)
            or any(word in one.name_words for one in mention.goods)
            for word in WORD.findall(mail.folded, cue.end(), place)
        ):
            joints = [one.start() for one in mail.cues("and", (place, end))]
            return cue.start(), min([end, *joints]) if mail.has("faulty", (place, end)) else end
    for joint in mail.cues("and", (start, end)):  # "The jug came and the cup is missing"
        if joint.end() <= place and mail.has("arrived", (start, joint.start())):
            start = joint.end()
        elif joint.start() > place and mail.has("arrived", (start, joint.start())):
            end = min(end, joint.start())
    # In "they were not in the box with the jug", the jug is not what is missing.
    cues = mail.cues("lacking", (start, end))
    is_near = any(len(WORD.findall(mail.folded, cue.end(), place)) < 4 for cue in cues)
    return (start, end) if is_near else None


def _goes_on(mail: Mail, mention: Mention) -> bool:
    return any(mail.follows(joint, mention.noun[0], 2) for joint in ("and", "or"))


def _only_lists(mail: Mail, span: Span, named: Sequence[Mention]) -> bool:
    """Whether the words say that these came, and nothing else of them."""
    start = min([named[0].noun[0], *(cue.start() for cue in mail.cues("arrived", span))])
    known = [one.noun for one in named]
    known += [cue.span() for name in _PLAIN for cue in mail.cues(name, span)]
    own = {word for one in named for goods in one.goods for word in goods.name_words}
    return all(
        inside(word.start(), *known)
        or word[0] in own
        or mail.words.options(word[0])
        or mail.words.is_number(word[0])
        for word in WORD.finditer(mail.folded, start, span[1])
    )


def _is_complete(mail: Mail, mention: Mention, absent: Sequence[Mention]) -> bool:
    """Not so in "two of the three cups came"."""
    count = count_in(mail, mention.span, mention.noun, mention.goods)
    is_short = count and all(count < one.available for one in mention.goods)
    return not is_short and not any(one.goods == mention.goods[:1] for one in absent)
