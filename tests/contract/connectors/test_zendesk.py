"""Whole homes on the fake Zendesk."""

import pytest

from tests.servers.endpoint import Reply
from tests.servers.zendesk import AGENT, OWNER, FakeZendesk

ROUTINE, RISKY = "Has order A1001 shipped yet?", "Please refund order A1001"
COMPLAINT = "Your service is a disgrace and I want to speak to a manager."


@pytest.fixture
def desk(home):
    with FakeZendesk() as fake:
        home.orders({"order_id": "A1001", "status": "shipped", "tracking": "1Z999"})
        home.configure(fake.toml)
        home.env |= fake.env
        yield fake


def statuses(home):
    return {row["id"]: row["status"] for row in home.rows("list")}


def test_routine_tickets_are_answered_and_the_others_get_a_note_until_approved(home, desk):
    routine, risky = desk.open(ROUTINE), desk.open(RISKY)
    desk.comment(risky, "Internal: a good customer", AGENT, public=False)
    desk.open(RISKY, status="solved")
    desk.open(RISKY, status="deleted")
    home("sync")
    assert statuses(home) == {"zendesk-1": "resolved", "zendesk-2": "waiting"}
    [answer], [note] = desk.posted(routine), desk.posted(risky, public=False)
    assert "1Z999" in answer and desk.tickets[routine]["status"] == "solved"
    assert "refund 100.00 USD on A1001" in note and desk.posted(risky) == []
    assert desk.tickets[risky]["tags"] == ["vip", "triage_waiting"]

    desk.comments[risky][0]["body"] = "Please refund order ▇▇▇▇▇"  # redacted
    desk.tokens.clear()
    assert home.rows("sync") == []
    home("resume", "zendesk-2", "--approve")
    assert home.rows("sync") == home.rows("sync") == home.outbox() == []
    [reply] = desk.posted(risky)
    assert "has been approved" in reply
    assert (desk.tickets[risky]["status"], desk.tickets[risky]["tags"]) == ("solved", ["vip"])

    desk.comment(routine, RISKY)
    assert [(row["messages"], row["status"]) for row in home.rows("sync")] == [(2, "waiting")]


def test_a_lost_answer_or_a_race_posts_nothing_twice(home, desk):
    ticket = desk.open(ROUTINE)
    desk.before_put.extend([lambda: desk.change(ticket, tags=["new"]), lambda: "drop"])
    home("sync", code=1)
    home("sync")
    assert (len(desk.posted(ticket)), desk.tickets[ticket]["tags"]) == (1, ["new"])


def test_a_ticket_is_not_solved_over_a_new_comment_or_against_zendesks_rules(home, desk):
    first = desk.open(ROUTINE)
    desk.before_put.append(lambda: desk.comment(first, "Thanks a lot!"))
    home("sync")
    assert (len(desk.posted(first)), desk.tickets[first]["status"]) == (1, "open")
    desk.needs_fields_to_solve = True
    second = desk.open(ROUTINE)
    home("sync")
    assert (len(desk.posted(second)), desk.tickets[second]["status"]) == (1, "open")


@pytest.mark.parametrize("agent", [AGENT, OWNER])
def test_no_automatic_reply_goes_over_an_agents(home, desk, agent):
    racing, answered, continued = (desk.open(ROUTINE) for _ in range(3))
    desk.before_put.append(lambda: desk.comment(racing, "It left today.", agent))
    desk.comment(answered, "It left today.", agent)
    desk.comment(continued, "Which one?", agent)
    desk.comment(continued, ROUTINE)
    home("sync")
    assert [desk.posted(id) for id in (racing, answered, continued)] == [[], [], []]
    assert [row["id"] for row in home.rows("pending")] == ["zendesk-3"]
    assert home.one("show", "zendesk-1")["reply"] is None
    home("resume", "zendesk-3", "--reply", "It has shipped. {{ticket.comments}}")
    [reply] = desk.posted(continued)
    assert "Which one?" not in reply


def test_an_approved_reply_waits_for_the_reviewer_to_see_an_agents(home, desk):
    ticket = desk.open(RISKY)
    home("sync")
    desk.comment(ticket, "I am looking into it.", AGENT)
    home("resume", "zendesk-1", "--approve", code=1)
    home("sync")
    assert "Sam answered in Zendesk" in " ".join(home.one("pending")["reasons"])
    assert desk.posted(ticket) == []
    home("resume", "zendesk-1", "--approve")
    assert (len(desk.posted(ticket)), len(home.rows("actions"))) == (1, 1)


def test_what_an_agent_settled_leaves_the_queue_unless_it_has_a_plan(home, desk):
    answered, solved = desk.open(COMPLAINT, "a@example.com"), desk.open(COMPLAINT, "b@example.com")
    refund = desk.open(RISKY)
    home("sync")
    desk.comment(answered, "I am the manager.", AGENT)
    desk.change(solved, status="solved")
    desk.comment(refund, "We will refund it.", AGENT)
    home("sync")
    desk.change(refund)
    assert home.rows("sync") == []
    assert home.one("pending")["doubts"] == ['Sam answered in Zendesk: "We will refund it."']
    assert desk.posted(answered) == desk.posted(solved) == []


def test_order_facts_reach_only_the_requester(home, desk):
    copied = desk.open(ROUTINE, email_cc_ids=[desk.user("bob@example.com")])
    home("sync")
    assert "Others are copied" in desk.posted(copied, public=False)[0]
    desk.change(copied, requester_id=desk.user("bob@example.com"))
    assert "another requester" in home("resume", "zendesk-1", "--reply", "1Z999", code=1).err
    assert desk.posted(copied) == []


def test_a_failing_ticket_holds_up_no_other_and_is_not_lost(home, desk):
    tickets = [desk.open(ROUTINE) for _ in range(3)]
    desk.broken["tickets/1/comments"] = Reply(500)
    assert "zendesk-1" in home("sync", code=1).err
    assert [len(desk.posted(id)) for id in tickets] == [0, 1, 1]
    desk.broken.clear()
    home("sync")
    assert [len(desk.posted(id)) for id in tickets] == [1, 1, 1]


def test_a_rate_limit_pauses_every_command_and_reading_goes_on_where_it_was(home, desk):
    desk.open(ROUTINE), desk.open(ROUTINE)
    desk.broken["tickets/2/comments"] = Reply(429, headers={"Retry-After": "60"})
    assert "pause" in home("sync", code=1).err
    desk.broken, desk.requests = {}, []
    home("sync", code=1)
    assert desk.requests == []
    for kept in (home.path / "sessions").iterdir():  # the minute passes
        kept.unlink()
    home("sync")
    assert [len(desk.posted(id)) for id in (1, 2)] == [1, 1]


def test_the_help_center_is_imported_without_drafts_or_restricted_articles(home, desk):
    desk.add_article("Draft", "<p>Gift wrapping will be free.</p>", draft=True)
    desk.add_article("Staff", "<p>Waive the fee for gift wrapping.</p>", user_segment_id=7)
    desk.add_article("Partners", "<p>Gift wrapping costs nothing.</p>", user_segment_ids=[8])
    desk.add_article("Video", None)
    desk.add_article("Gift wrapping", "<p>We offer gift wrapping for 3 dollars an item.</p>")
    assert home.one("import", "articles", "zendesk")["imported"] == 1
    reply = home.ask("Do you offer gift wrapping?", "kim@example.com")["reply"]
    assert "3 dollars" in reply and desk.articles[-1]["html_url"] in reply
    desk.broken["help_center/articles"] = Reply(200, {})
    home("import", "articles", "zendesk", code=1)
    desk.broken, desk.articles[-1]["draft"] = {}, True
    assert home.one("import", "articles", "zendesk")["removed"] == 1


def test_doctor_names_what_is_missing_and_changes_nothing(home, desk):
    def told(code):
        return next(r["detail"] for r in home.rows("doctor", code=code) if r["check"] == "zendesk")

    assert told(0) == "Signed in as Lead."
    desk.users[OWNER]["role"] = "agent"
    assert "only an admin" in told(1)
    desk.users[OWNER]["id"] = None
    assert "signs nobody in" in told(1)
    home.env["TRIAGE_ZENDESK_SECRET"] = "s3cret-but-wrong"
    assert "invalid_client" in told(1)
    assert {one.path for one in desk.requests if one.method != "GET"} == {"/oauth/tokens"}
    home.configure('[zendesk]\nurl = "http://name.zendesk.example"\nclient_id = "triage"')
    assert "https://" in home("pending", code=2).err
