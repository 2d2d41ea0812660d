"""What the review screen keeps in view at 80x24, and its keys, with no terminal."""

import io
from types import SimpleNamespace

import pytest
from rich.console import Console

from tests.home import mail
from triage.cli import keyboard
from triage.cli.review_queue import Session
from triage.cli.review_ticket import Sitting
from triage.store.tickets import Selection

KIM = "kim@example.com"
FOOTER = """
Kind regards
Kim

This email is confidential and may be legally privileged. If you are not the intended recipient
please delete it."""


@pytest.fixture
def review(home, monkeypatch):
    def review(name, *keys):
        """The screen that was in view before each key. Then `q` is pressed."""
        screens, left = [], list(keys)
        console = Console(file=io.StringIO(), width=80, height=24)

        def key_after(draw):
            with console.capture() as drawn:
                draw()
            screens.append(drawn.get())
            return left.pop(0) if left else "q"

        monkeypatch.setattr(keyboard, "key_after", key_after)
        monkeypatch.setattr("triage.cli.screen.key_after", key_after)
        finisher = SimpleNamespace(start=list, news=list, add=lambda seq: None)
        claims = SimpleNamespace(take_first=lambda wanted, marked: wanted[0])
        with home.service() as service:
            session = Session(service, Selection(), "ann", finisher, claims)
            session.console = console
            Sitting(session, service.ticket(name)).run()
        assert all(len(one.splitlines()) <= 24 for one in screens)
        return screens

    home.orders({"order_id": "A-1001"})
    return review


def test_the_customers_words_come_before_their_footer_and_a_first_reply_ends_nothing(home, review):
    said = "The kettle caught fire and burnt my hand.\n" + "It was on the counter.\n" * 5
    name = home.one("batch", home.write("a.eml", mail(f"{said}What now?\n{FOOTER}")))["id"]
    first, whole, _ = review(name, "v", "q", "y")
    assert "caught fire" in first and "What now?" in first and "privileged" not in first
    assert whole.index("What now?") < whole.index("Not judged")
    ticket = home.one("show", name)
    assert ticket["status"] == "waiting" and "stop using" in ticket["reply"]
    [again] = review(name)
    assert again.index("What now?") < again.index("Our reply")


def test_a_doubt_is_in_view_or_else_the_first_key_approves_nothing(home, review):
    home.ask("Please refund my order", KIM, "t1")
    home.ask("Any news?", KIM, "t1")
    assert "Doubts    The customer wrote again" in review("t1")[0]
    with home.app() as app, app.store.write():
        ticket = app.store.tickets.get("t1")
        ticket.plan["doubts"] += [f"Doubt {number}." for number in range(12)]
        app.store.tickets.save(ticket)
    first, whole, _ = review("t1", "a")
    assert "Any news?" in first and "Doubt 11." not in first and "Doubt 11." in whole
    assert home.rows("actions") == []
