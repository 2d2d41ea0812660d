"""A passage that narrowly fails the answer check is a draft, which only a person sends."""

import pytest

from tests.bench.review import key_for
from tests.cli.terminal import Terminal
from tests.servers.llm import FakeLlm
from triage.service.assistant import leave_draft

KIM = "kim@example.com"
WRAP, FREE = "Is gift wrapping free?", "Gift wrapping is free."
NEAREST = "The draft quotes the nearest article, which may not answer"
STRICT = "[articles]\nmin_score = 1"  # so that a refitted check still fails these narrowly


@pytest.fixture
def shop(home):
    home.orders({"order_id": "A-1001", "status": "processing"})
    home("import", "articles", home.write("help/wrap.md", FREE).parent)
    home.configure(STRICT)
    return home


def test_it_waits_counts_as_a_gap_and_is_sent_by_y_alone(shop):
    ticket = shop.ask(WRAP, KIM, "t1")
    assert (ticket["status"], ticket["draft_complete"]) == ("waiting", False)
    assert (ticket["sources"], ticket["reasons"]) == (["wrap"], [f'{NEAREST}: "{WRAP}"'])
    assert FREE in ticket["draft"] and shop.one("gaps")["tickets"] == ["t1"]
    assert shop.one("stats")["waiting_reasons"] == {NEAREST: 1}
    assert shop("resume", "t1", "--approve", code=None).code and not shop.outbox()
    with Terminal(shop, "review") as screen:
        screen.see("nearest article", FREE)
        assert screen.end("y") == 0
    assert shop.one("show", "t1")["reply"] == ticket["draft"] and len(shop.outbox()) == 1


def test_it_is_quoted_to_a_question_in_another_language(shop):
    ticket = shop.ask("Ist die Geschenkverpackung bei Ihnen kostenlos?", KIM)
    assert (ticket["sources"], ticket["draft_complete"]) == (["wrap"], False)
    assert FREE in ticket["draft"] and "Englisch" in ticket["draft"]


def test_it_is_neither_drafted_beside_a_request_nor_sent_with_an_approval(shop):
    ticket = shop.ask(f"Please refund order A-1001. {WRAP}", KIM, "t1")
    assert (ticket["draft"], ticket["sources"]) == (None, [])
    assert f'No help article answers: "{WRAP}"' in ticket["reasons"]
    assert FREE not in shop.one("resume", "t1", "--approve", "--amount", "5")["reply"]
    assert FREE in shop.ask(WRAP, KIM, "t2")["draft"]
    done = shop.one("resume", "t2", "--approve", "--do", "cancel_order", "--order", "A-1001")
    assert FREE not in done["reply"] and done["sources"] == []


def test_the_language_model_is_not_asked_to_word_it(shop):
    with FakeLlm() as server:
        shop.configure(STRICT, f'[llm]\nurl = "{server.url}"\nmodel = "fake"')
        assert FREE in shop.ask(WRAP, KIM)["draft"]
        assert not server.requests


def test_the_reason_goes_with_the_draft(shop):
    shop.ask(WRAP, KIM, "t1")
    with shop.service() as service:
        leave_draft(service.app.store, "t1", "It is.")
    assert shop.one("show", "t1")["reasons"] == [f'No help article answers: "{WRAP}"']


def test_a_risky_follow_up_takes_the_draft_away(shop):
    shop.ask(WRAP, KIM, "t1")
    ticket = shop.ask("My lawyer will be suing your company.", KIM, "t1")
    assert (ticket["draft"], ticket["sources"]) == (None, [])
    assert NEAREST not in " ".join(ticket["reasons"])


def test_the_benchmark_sends_it_only_if_it_is_all_that_the_label_asks_for(shop):
    label = {"plan": "", "expect": "general_question", "lang": "en", "article": "wrap"}
    ticket = shop.ask(WRAP, KIM)
    assert key_for(ticket, label)[0] == "y"
    assert key_for(ticket | {"sources": ["wrap", "hours"]}, label)[0] == "s"
    assert key_for(ticket, label | {"article": ""})[0] == "s"
    partial = shop.ask(f"{WRAP} Do you sell kayaks?", "lee@example.com")
    assert (partial["sources"], key_for(partial, label)[0]) == (["wrap"], "s")
