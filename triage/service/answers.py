"""Keeps reviewers' answers for the next such question. Nothing here loads a model."""

from dataclasses import replace

from triage import clock
from triage.app import App
from triage.catalog.intents import RISKY, ROUTINE
from triage.domain.answers import Answer
from triage.domain.orders import OrderFacts
from triage.domain.questions import Question
from triage.domain.tickets import Ticket
from triage.errors import BadInput, Refused
from triage.knowledge.general import Particulars, general_answer, general_question
from triage.languages.guess import likeliest
from triage.languages.sentences import sentences
from triage.text import one_line, printable, storable

LONGEST = 2000  # characters
_SURE = 0.9  # or an answer is taken to be in the customer's language


def would_keep(app: App, ticket: Ticket, reply: str, by: str) -> Answer:
    """What `remember` would store. Raises Refused, with the cause, if that is nothing."""
    if not app.store.same_shop(ticket):
        raise Refused(f"{ticket.id} was worked on the demo shop's data.")
    about = _particulars(app, ticket)
    questions = _questions(app, ticket)
    question = "\n".join(one_line(general_question(one.standalone, about)) for one in questions)
    text = general_answer(storable(reply), about, question)
    if not question.strip():
        raise Refused(f"{ticket.id} has no general question to keep an answer for.")
    if not text:
        raise Refused("Nothing is left of the answer without what is only for this customer.")
    if len(text) > LONGEST:
        raise Refused(f"The answer is over {LONGEST:,} characters long. Make it an article.")
    language = _language(text, questions[0].language)
    return Answer(question, text, language, ticket.id, by, clock.now())


def remember(app: App, answer: Answer) -> Answer:
    """It replaces an earlier answer to the same question, so it is safe to repeat."""
    store = app.store
    with store.write():
        if store.history.has(store.tickets.get(answer.ticket), "erased"):
            raise Refused(f"The customer of {answer.ticket} has been forgotten.")
        for earlier in remembered(app):
            if earlier.question.casefold() == answer.question.casefold():
                answer = replace(answer, number=earlier.number)
                store.answers.update(answer)
                return answer
        return replace(answer, number=store.answers.add(answer, demo=app.demo))


def remembered(app: App) -> list[Answer]:
    return app.store.remembered_answers()


def edit(app: App, number: int, by: str, question: str | None, text: str | None) -> Answer:
    """What is typed here is kept as it is."""
    question, text = (one and printable(storable(one)).strip() for one in (question, text))
    for name, typed in (("question", question), ("answer", text)):
        if typed is not None and not 0 < len(typed) <= LONGEST:
            raise BadInput(f"The {name} must have 1 to {LONGEST:,} characters.")
    with app.store.write():
        old = _numbered(app, number)
        new = replace(
            old,
            question=question or old.question,
            text=text or old.text,
            language=_language(text, old.language) if text else old.language,
            by=by,
            at=clock.now(),
        )
        app.store.answers.update(new)
    return new


def remove(app: App, numbers: list[int]) -> None:
    with app.store.write():
        for answer in [_numbered(app, number) for number in numbers]:
            app.store.answers.remove(answer.number)


def _numbered(app: App, number: int) -> Answer:
    for answer in remembered(app):
        if answer.number == number:
            return answer
    raise BadInput(f"There is no remembered answer {number}. See `triage answers`.")


def _questions(app: App, ticket: Ticket) -> list[Question]:
    """Those that no article answered; failing that, what the message asks."""
    if unanswered := [one for one in ticket.unanswered if one["turn"] == ticket.turn]:
        return [Question(one["text"], one["context"], one["language"]) for one in unanswered]
    intent = ticket.corrected_intent or ticket.intent
    if intent not in ("general_question", "unknown") and intent in (*RISKY, *ROUTINE):
        raise Refused(f"Only answers to general questions are kept, and this is {intent}.")
    message = app.store.messages.numbered(ticket, ticket.first)
    said = sentences(message.text[:LONGEST])
    asked = [one for one in said if "?" in one] or said
    language = ticket.language or app.settings.shop.language
    return [Question(" ".join(asked), message.subject, language)]


def _particulars(app: App, ticket: Ticket) -> Particulars:
    """From the ticket and the imported data. A live source is not asked."""
    shop, sender = app.store.shop, ticket.sender or ""
    known: list[OrderFacts] = [*filter(None, [ticket.order]), *ticket.candidates]
    known += app.orders.facts(shop.orders(sender))
    customer = shop.customer(sender)
    names = [ticket.name, customer and customer.name, *(order["name"] for order in known)]
    private = [sender, *(order.get(key) for order in known for key in ("tracking", "address"))]
    return Particulars(
        [name for name in names if name],
        [order["id"] for order in known],
        [str(value) for value in private if value],
        app.store.messages.numbered(ticket, ticket.first).text[:LONGEST],
        ticket.language or app.settings.shop.language,
    )


def _language(text: str, otherwise: str) -> str:
    language, probability = likeliest(text)
    return language if probability >= _SURE else otherwise
