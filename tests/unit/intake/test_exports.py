"""Helpdesk exports. The samples are model-written, after the vendors' descriptions."""

import json

import pytest

from tests.unit.intake.reading import Save, messages, read
from triage.errors import BadInput

ADA = {"id": 1, "email": "ada@example.com"}


def comment(author: int, body: str, hour: int, public: bool = True) -> dict[str, object]:
    created = f"2026-12-14T{hour}:00:00Z"
    return {"author_id": author, "body": body, "public": public, "created_at": created}


def test_zendesk_gives_a_message_for_each_public_comment_by_the_customer(save: Save) -> None:
    comments = [
        comment(1, "Where is it?", 10),
        comment(9, "Shall we refund it?", 11),
        comment(1, "Yes please", 12) | {"attachments": [{"file_name": "box.jpg"}]},
        comment(9, "Looks like fraud", 13, public=False),
    ]
    ticket = {"id": 35, "description": "Where is it?", "requester": ADA, "comments": comments}
    lines = [ticket | {"status": "open"}, ticket | {"id": 36, "status": "solved"}]
    found = messages(save("export.json", "\n".join(map(json.dumps, lines))))
    assert [(it.ticket_id, it.text, it.answered) for it in found] == [
        ("35", "Where is it?", True),
        ("35", "Yes please", False),
        ("36", "Where is it?", True),
        ("36", "Yes please", True),
    ]
    assert (found[1].sender, found[1].sent_at) == ("ada@example.com", "2026-12-14T12:00:00Z")
    assert found[1].attachments == ("box.jpg",)


def test_comments_of_unknown_authors_are_not_the_customers(save: Save) -> None:
    comments = [{"public": True, "body": "Where is it?"}, {"public": True, "body": "Refunded."}]
    [message] = messages(save("a.json", json.dumps({"id": 1, "comments": comments})))
    assert message.text == "Where is it?" and message.holds


@pytest.mark.parametrize("public", [True, False])
def test_a_ticket_that_an_agent_wrote_has_none_of_their_words(save: Save, public: bool) -> None:
    ticket = {"id": 1, "subject": "Call", "description": "Fraud?", "requester": ADA}
    ticket["comments"] = [comment(9, "Fraud?", 10, public)]
    [message] = messages(save("a.json", json.dumps(ticket)))
    assert (message.text, message.answered, bool(message.holds)) == ("Call", public, True)


def test_zendesks_api_lists_requesters_apart(save: Save) -> None:
    page = {"tickets": [{"id": 1, "description": "Hi", "requester_id": 1}], "users": [ADA]}
    assert messages(save("a.json", json.dumps(page)))[0].sender == "ada@example.com"


def test_zendesks_csv_has_no_text(save: Save) -> None:
    rows = "Summation column,Id,Requester,Requester email,Subject\n1,35,Ada,a@example.com,Lamp\n"
    with pytest.raises(BadInput, match="no message text"):
        read(save("a.csv", rows))


def test_freshdesk_csv(save: Save) -> None:
    rows = (
        "Ticket ID,Subject,Description,Status,Created time,Due by Time,Full name,Contact ID\n"
        "1,Lamp,<div>Where is it?</div>,Open,2026-12-14 09:00:00,,Ada,ada@example.com\n"
        "2,Mug,Refund it,Resolved,2026-12-14 09:00:00,,Bo,5550100\n"
    )
    assert [
        (it.text, it.sender, it.answered, it.holds) for it in messages(save("a.csv", rows))
    ] == [
        ("Where is it?", "ada@example.com", False, ()),
        ("Refund it", None, True, ()),
    ]
    first, _ = messages(save("b.csv", rows.replace("Description", "Product")))
    assert first.text == "Lamp" and first.holds


def test_freshdesk_conversations(save: Save) -> None:
    conversations = [
        {"body_text": "Which order?", "incoming": False, "private": False},
        {"body_text": "A note", "incoming": True, "private": True},
        {"body_text": "4471", "incoming": True, "private": False},
    ]
    ticket = {"id": 1, "description_text": "Where is it?", "conversations": conversations}
    found = messages(save("a.json", json.dumps([ticket])))
    assert [(it.text, it.answered) for it in found] == [("Where is it?", True), ("4471", False)]
