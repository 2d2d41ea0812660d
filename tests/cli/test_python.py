"""`from triage import Desk`."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from tests.home import ROOT
from triage import BadInput, Desk, Outdated, Refused, Ticket

KIM = "kim@example.com"


@pytest.fixture
def desk(home):
    home.orders({"order_id": "A-1"})
    with Desk(str(home.path)) as desk:
        yield desk


def test_the_example_in_the_docs_prints_only_its_own_lines(home, monkeypatch, capfd):
    monkeypatch.setenv("TRIAGE_HOME", str(home.path))
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1], {})
    assert capfd.readouterr() == ("t1 waiting 249.00\nresolved\n", "")
    assert home.one("actions")["amount"] == "12.50"


def test_importing_it_loads_nothing_heavy():
    code = "import sys; from triage import Desk; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not {"langgraph", "numpy", "pydantic", "rich", "typer", "mcp"} & set(loaded)


def test_a_tickets_attributes_are_its_json_keys_and_all_are_typed(home, desk):
    desk.submit("refund please", sender="Kim <KIM@example.com>", id="t1")
    shown = home.one("show", "t1")
    shown["sender"] = shown.pop("from")
    assert vars(desk.ticket("t1")) == shown and shown["sender"] == KIM
    assert set(shown) <= set(Ticket.__annotations__), "add the key to triage.desk.Ticket"


def test_each_decision(home, desk):
    for name in "abcd":
        desk.submit("refund please", KIM, name)
    assert [ticket.id for ticket in desk.pending(2)] == [
        row["id"] for row in home.rows("pending")[:2]
    ]
    assert desk.reject("a", by="sam").by == "sam"
    assert desk.reply("b", "Sorry, no.").reply == "Sorry, no."
    assert desk.close("c").decision == "close"
    with ThreadPoolExecutor() as threads:
        done = threads.map(lambda _: desk.approve("d", amount=Decimal("5.00")), range(3))
        assert {ticket.status for ticket in done} == {"resolved"}
    assert home.one("actions")["amount"] == "5.00"
    assert desk.pending() == desk.sync() == [] and len(home.outbox()) == 3


def test_it_refuses_what_the_command_line_refuses(home, desk):
    desk.submit("refund please", KIM, "t1")
    for error, call in [
        (BadInput, lambda: desk.ticket("nope")),
        (BadInput, lambda: desk.close(None)),
        (BadInput, lambda: desk.submit(" ", KIM)),
        (BadInput, lambda: desk.submit(None, KIM)),
        (BadInput, lambda: desk.submit("hello", "kim")),
        (BadInput, lambda: desk.reply("t1", "")),
        (BadInput, lambda: desk.approve("t1", amount="-1")),
        (Refused, lambda: desk.approve("t1", amount=101)),
        (Refused, lambda: desk.submit("hello", "lee@example.com", "t1")),
    ]:
        with pytest.raises(error):
            call()
    home.orders({"order_id": "A-1", "refunded": "10.00"})
    with pytest.raises(Outdated):
        desk.approve("t1", amount="5")
    desk.submit("Any news?", KIM, "t1")
    with pytest.raises(Refused, match="wrote again"):
        desk.close("t1")
    assert desk.close("t1", seen=2).status == "resolved"
    desk.close()
    with pytest.raises(BadInput, match="closed"):
        desk.pending()


def test_an_open_desk_leaves_the_demo_shop_once_orders_are_imported(home):
    with Desk(home.path) as desk:
        assert desk.submit("refund please").demo
        home.orders({"order_id": "A-1"})
        assert desk.submit("refund please", KIM).order["id"] == "A-1"
