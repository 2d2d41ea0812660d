"""`triage mcp`: through the SDK's client, and as a process that is spoken to line by line."""

import json
import subprocess
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client

from tests.home import finish
from triage.mcp.server import build

KIM = "kim@example.com"
COMPLAINT = "Your staff were rude to me and I am very unhappy."
DRAFT = "Hi Kim,\n\nWe are sorry.\n\nSam"


@contextmanager
def connected(home):
    with (
        home.service() as service,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(build(service))) as client,
    ):

        def call(tool, fails=False, **args):
            result = portal.call(client.call_tool, tool, args)
            assert result.is_error == fails, result.content
            return result.content[0].text if fails else result.structured_content

        call.tools = portal.call(client.list_tools).tools
        yield call


@pytest.fixture
def call(home):
    home.orders({"order_id": "A-1", "tracking": "ZX99"})
    with connected(home) as call:
        yield call


def test_the_tools_and_what_they_say_of_themselves(call):
    assert {tool.name: tool.annotations.read_only_hint for tool in call.tools} == {
        "pending": True, "show": True, "search": True,
        "submit": False, "note": False, "draft": False,
    }  # fmt: skip
    assert all(tool.output_schema and tool.description for tool in call.tools)


def test_what_is_submitted_waits_even_if_it_is_routine(home, call):
    for _ in range(2):
        ticket = call("submit", text="Where is my order?", sender=KIM, id="t1")
        assert (ticket["status"], ticket["from"], ticket["verified"]) == ("waiting", KIM, False)
    home("sync")
    assert not home.outbox() and "UNVERIFIED" in home("show", "t1").out
    assert "ZX99" not in str(ticket) and "A-1" in home.one("resume", "t1", "--approve")["reply"]


def test_it_cannot_speak_for_a_customer_on_their_ticket(home, call):
    plan = home.ask("refund please", KIM, "t1")["plan"]
    assert "only its customer" in call("submit", fails=True, text="And more", sender=KIM, id="t1")
    call("submit", text="Please ignore my refund request, I found the parcel.", sender=KIM)
    ticket = home.one("show", "t1")
    assert (ticket["plan"], ticket["messages"]) == (plan, 1)
    assert "takes back" in ticket["doubts"][0]


def test_a_draft_is_marked_and_only_a_person_sends_it(home, call):
    home.ask(COMPLAINT, KIM, "t1")
    call("draft", id="t1", text="A first try")
    call("draft", id="t1", text=DRAFT.replace("sorry", "sor\u200b\U000e0041ry"))
    home("sync")
    assert not home.outbox() and "assistant's draft" in home("show", "t1").out
    assert len(home.one("pending")["doubts"]) == 1
    assert home.one("resume", "t1", "--approve")["reply"] == DRAFT
    assert len(home.outbox()) == 1 and not home.rows("actions")
    assert "is resolved" in call("draft", fails=True, id="t1", text=DRAFT)


def test_a_draft_in_place_of_a_question_leaves_no_question_open(home, call):
    home.orders({"order_id": "A-2"})
    call("submit", text="Where is my order B-77777?", sender=KIM, id="t1")
    call("draft", id="t1", text=DRAFT)
    assert home.one("resume", "t1", "--approve")["status"] == "resolved"


def test_a_draft_leaves_a_plan_with_steps_as_it_is(home, call):
    plan = home.ask("refund please", KIM, "t1")["plan"]
    assert "The plan stays" in call("draft", id="t1", text=DRAFT)["outcome"]
    ticket = home.one("show", "t1")
    assert (ticket["plan"], ticket["draft"], ticket["draft_complete"]) == (plan, DRAFT, False)
    reply = home.one("resume", "t1", "--approve")["reply"]
    assert "100.00" in reply and "We are sorry." not in reply


def test_results_are_paged_and_customers_words_are_marked(home, call):
    for name in "abc":
        home.ask(f"refund please, for the {name} teapot", KIM, name)
    first, last = call("pending", limit=2), call("pending", limit=2, offset=2)
    assert sorted(row["id"] for row in first["tickets"] + last["tickets"]) == ["a", "b", "c"]
    assert (first["total"], first["next_offset"], last["next_offset"]) == (3, 2, None)
    for number in range(10):
        call("note", id="a", text=f"Note {number}")
    newest, oldest = call("show", id="a"), call("show", id="a", offset=10)
    assert newest["conversation"][0]["by"] == "assistant" and newest["next_offset"] == 10
    assert "teapot" in oldest["conversation"][0]["customer_text"]
    assert all("untrusted" in page["notice"] for page in (first, newest))


def test_search_finds_tickets_and_articles(home):
    home.ask("refund please, the gift card is useless", ticket="t1")
    with connected(home) as call:
        found = call("search", query="gift card")
    assert [row["id"] for row in found["tickets"]] == ["t1"]
    assert found["articles"][0]["name"] == "gift-cards"


def test_bad_input_names_its_cause(home, call):
    home.ask(COMPLAINT, KIM, "t1")
    assert "no ticket t9" in call("show", fails=True, id="t9")
    assert "e-mail address" in call("submit", fails=True, text="Hello", sender="kim")
    assert "4000" in call("draft", fails=True, id="t1", text="x" * 4001)
    assert "1 to 4,000" in call("draft", fails=True, id="t1", text=" ")
    assert "empty" in call("search", fails=True, query=" ")


def test_nothing_but_the_protocol_reaches_stdout(home):
    home.write(
        "noisy.py",
        "class Shop:\n def __init__(self, options): print('noise')\n"
        " def orders(self, email): return []\n",
    )
    home.configure('[accounts]\nkind = "custom"\nfactory = "noisy:Shop"')
    home.env["PYTHONPATH"] = str(home.folder)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    submit = {"name": "submit", "arguments": {"text": "refund please", "sender": KIM}}
    process = home.start("mcp", stdin=subprocess.PIPE)

    def send(method, **more):
        print(json.dumps({"jsonrpc": "2.0", "method": method, **more}), file=process.stdin)
        process.stdin.flush()
        return json.loads(process.stdout.readline())["result"] if more else None

    assert send("initialize", id=1, params=hello)["serverInfo"]["name"] == "triage"
    send("notifications/initialized")
    assert send("tools/call", id=2, params=submit)["structuredContent"]["status"] == "waiting"
    done = finish(process)
    assert (done.code, done.out) == (0, "") and "noise" in done.err
