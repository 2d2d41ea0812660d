"""A mail with a request and a question gets one reply to both."""

import pytest

from triage.domain.tickets import Request

KIM = "kim@example.com"
BOTH = "Please cancel order A-1002. Also, where is my order A-1001?"
OPEN = [{"order_id": name, "status": "processing"} for name in ("A-1001", "A-1002")]


def test_the_reply_answers_from_an_article_too(home):
    home.orders({"order_id": "A-1001"})
    home("import", "articles", home.write("help/wrap.md", "Gift wrapping is free.").parent)
    for ticket in ("t1", "t2"):
        home.ask("Please refund order A-1001. Is gift wrapping free?", KIM, ticket)
    assert "Also in the reply" in home("show", "t1").out
    done = home.one("resume", "t1", "--approve", "--amount", "5")
    assert "5.00 USD" in done["reply"] and "Gift wrapping is free." in done["reply"]
    assert (done["status"], done["sources"]) == ("resolved", ["wrap"])
    own = home.one("resume", "t2", "--approve", "--amount", "5", "--anyway", "--reply", "Done.")
    assert (own["reply"], own["sources"]) == ("Done.", [])


def test_another_order_is_told_as_it_stands_at_the_approval(any_home):
    any_home.orders(*OPEN)
    assert "A-1001" in any_home.ask(BOTH, KIM, "t1")["draft"]
    any_home.orders({"order_id": "A-1001", "status": "shipped", "tracking": "TRACK1"})
    with any_home.service() as service:
        ticket = service.ticket("t1")
        parts = service.preview(ticket, Request("approve", "ann")).parts
        shown = service.app.replies.reply(ticket, parts, automatic=False)
    reply = any_home.one("resume", "t1", "--approve")["reply"]
    assert reply == shown and reply.index("A-1002") < reply.index("TRACK1")
    any_home("forget", KIM, "--yes")
    stored = [any_home.sql(f"SELECT details FROM {table}") for table in ("tickets", "decisions")]
    assert "TRACK1" not in str(stored)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Where is my order A-1001? If it has not shipped, please cancel it.", []),
        ("Please cancel order A-1001. When will I get my refund?", []),
        (BOTH, ["--order", "A-1001"]),
    ],
)
def test_an_order_that_a_step_changes_is_not_told_as_it_was(home, text, options):
    home.orders(*OPEN)
    home.ask(text, KIM, "t1")
    assert home.one("resume", "t1", "--approve", *options)["reply"].count("A-1001") == 1


def test_a_complete_draft_about_damage_also_tells_of_the_other_order(home):
    home.orders(
        {"order_id": "A-1001", "status": "shipped", "tracking": "TRACK1"}, {"order_id": "A-1002"}
    )
    home.ask("The lamp of order A-1002 arrived broken. And where is my order A-1001?", KIM, "t1")
    reply = home.one("resume", "t1", "--approve")["reply"]
    assert reply.index("A-1002") < reply.index("TRACK1")
