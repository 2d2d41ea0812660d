"""Doubts about a plan as a whole: what the mail says that its steps may not do justice to."""

from collections.abc import Iterator, Sequence

from triage.domain.plans import Step
from triage.policy.planning.mail import Mail, span_of
from triage.policy.planning.requests import CUES, Request

_SURE_TAG = 0.6
# The steps that can account for each kind of detail.
_NEEDS = {
    "to": {"swap", "replace"},
    "address": {"address"},
    "sum": {"refund", "return", "cancel"},
    "shipping": {"refund", "cancel"},
}


def conditions(mail: Mail, requests: Sequence[Request]) -> Iterator[str]:
    """The reader may catch only one half of "either replace it or refund me"."""
    for request in requests:
        start, end = sentence = request.sentence
        own = CUES[request.action]
        said = {cue for cue in ("refund", "replace", "swap", "cancel") if mail.has(cue, sentence)}
        is_choice = any(
            mail.has(cue, (joint.end(), min(joint.end() + 30, end)))
            and mail.has(other, (start, joint.start()))
            for joint in mail.cues("or", sentence)
            for cue in said
            for other in said - {cue}
        )
        others = said | {CUES[one.action] for one in requests}
        is_last_resort = own in ("cancel", "refund") and mail.has("either", sentence)
        if own == "refund" and mail.has("payment", sentence) and not is_choice:
            continue  # only about where the money goes
        is_later = mail.has("if", sentence) and any(
            mail.follows("later", verb.start(), 5) for verb in mail.cues(own, sentence)
        )
        if (
            is_later
            or is_choice
            or is_last_resort
            or (mail.has("either", sentence) and others - {own})
        ):
            yield f"They leave a choice or set a condition: {mail.quote(sentence)}"


def unheard(mail: Mail, requests: Sequence[Request], steps: Sequence[Step]) -> Iterator[str]:
    """Details, and words for returning or cancelling, that no step answers to."""
    planned = {CUES[step["action"]] for step in steps}
    asking = [request.sentence for request in requests]
    # Money must not go out unnoticed for goods that they mean to send back.
    places = {"return": [mail.whole] if planned == {"refund"} else asking, "cancel": asking}
    for detail in mail.details if planned else ():
        needs = _NEEDS.get(detail["tag"])
        if needs and not planned & needs and detail["confidence"] >= _SURE_TAG:
            yield f"No step covers {mail.quote(span_of(detail))}."
    for request in requests:
        is_elsewhere = mail.has("other_address", request.span)
        if (
            is_elsewhere
            and request.action == "change_address"
            and not mail.has("and", request.span)
        ):
            yield f"This may not be about the delivery: {mail.quote(request.span)}"
        is_worded = any(mail.has(c, request.sentence) for c in ("return", "instead", "rebought"))
        if request.action == "return" and mail.has("swap", request.span) and not is_worded:
            yield f"This may ask for an exchange: {mail.quote(request.span)}"
    swapped = [line for step in steps if CUES[step["action"]] == "swap" for line in step["lines"]]
    for span in asking if len(swapped) > 1 and "return" not in planned else ():
        if mail.has("return", span) and not mail.has("swap", span):
            yield f"Some of this may be a return: {mail.quote(span)}"
    for cue, spans in places.items() if planned else ():
        if cue == "cancel" and any(request.action == "cancel_order" for request in requests):
            continue  # whatever kept it from a step has its own doubt
        words = (
            [] if cue in planned else [match for span in spans for match in mail.cues(cue, span)]
        )
        if cue == "return" and planned & {"swap", "replace"}:
            # Goods go back in an exchange too, so only "..., and return the hat" is something more.
            words = [
                word
                for word in words
                if mail.has("swap", (mail.sentence_at(word.start())[0], word.start()))
                and mail.tagged("item", (word.end(), word.end() + 5))
            ]
        for word in words:
            is_other = word[0].endswith("ed") or mail.words.is_a("refund", word[0])
            # In some languages, money is "returned" too.
            is_money = mail.tagged("sum", (word.end(), word.end() + 8)) or any(
                word.start() <= one.start() < word.end() + 5
                for one in mail.cues("refund", mail.whole)
            )
            is_other |= cue == "return" and bool(is_money)
            if not is_other and not mail.follows("unwanted", word.start(), 3):
                sentence = mail.quote(mail.sentence_at(word.start()))
                yield f"They may also want to {cue} something: {sentence}"
