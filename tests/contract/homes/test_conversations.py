import pytest

from tests.home import MAIL, SHOP, mail
from triage.understand.reader import Reader

KIM = "kim@example.com"


@pytest.fixture(autouse=True)
def shop(home):
    home.configure(SHOP)
    home.orders(
        {
            "order_id": "#W2611340",
            "status": "shipped",
            "tracking": "TRACK1",
            "placed_at": "2026-03-01",
        },
        {
            "order_id": "ORD-4471",
            "status": "shipped",
            "tracking": "TRACK2",
            "placed_at": "2026-02-01",
        },
        {
            "order_id": "ORD-5000",
            "email": "Lee@Example.com",
            "status": "shipped",
            "tracking": "SECRET",
        },
    )


@pytest.mark.parametrize(
    ("text", "tracking"),
    [
        ("where is w2611340?", "TRACK1"),
        ("Where is order 4471?", "TRACK2"),
        ("Where is my last order?", "TRACK1"),
    ],
)
def test_an_owner_gets_the_tracking_number(home, text, tracking):
    answered = home.ask(text, "Kim <KIM@example.com>")
    assert answered["status"] == "resolved" and tracking in answered["reply"]
    assert home.outbox()[0]["Auto-Submitted"] == "auto-replied"


def test_someone_elses_order_is_like_one_that_does_not_exist(home):
    theirs, nobodys = (home.ask(f"Where is order ORD-{number}?", KIM) for number in (5000, 5001))
    assert theirs["reply"] == nobodys["reply"] and "SECRET" not in str(theirs)
    assert (theirs["status"], theirs["order"]) == ("needs_info", None)


def test_an_answer_to_our_question_continues_the_work(home):
    assert home.ask("Where is my order?", KIM, "t1")["status"] == "needs_info"
    answered = home.ask("it's order 4471", KIM, "t1")
    assert (answered["status"], answered["intent"], answered["messages"]) == (
        "resolved",
        "order_status",
        2,
    )
    assert "TRACK2" in answered["reply"]


@pytest.mark.parametrize("answer", ["4471, cancel it", "It's 4471. Actually I want my money back."])
def test_a_request_inside_the_answer_waits(home, answer):
    home.ask("Where is my order?", KIM, "t1")
    assert home.ask(answer, KIM, "t1")["status"] == "waiting"


def test_after_two_questions_a_person_takes_over(home):
    texts = ("Where is my order?", "order 9998", "order 9999")
    assert [home.ask(text, KIM, "t1")["status"] for text in texts] == [
        "needs_info",
        "needs_info",
        "waiting",
    ]
    assert len(home.outbox()) == 2


def test_a_follow_up_keeps_the_review_and_blocks_decisions_until_seen(home):
    home.ask("Please refund order 4471", KIM, "t1")
    again = home.ask("Do it today or my lawyer will sue you.", KIM, "t1")
    assert (again["status"], again["proposal"]["amount"], again["priority"]) == (
        "waiting",
        "100.00",
        "urgent",
    )
    for decision in (
        ["--approve"],
        ["--close"],
        ["--approve", "--seen", "1"],
        ["--approve", "--seen", "3"],
    ):
        assert "my lawyer" in home("resume", "t1", *decision, code=3).err
    assert home.one("resume", "t1", "--approve", "--seen", "2")["status"] == "resolved"


def test_a_new_turn_carries_no_decision_over(home):
    home.ask("Please refund order 4471", KIM, "t1")
    home("resume", "t1", "--approve", "--amount", "10")
    again = home.ask("I want the rest of my money back too", KIM, "t1")
    assert (again["status"], again["decision"], again["proposal"]["amount"]) == (
        "waiting",
        None,
        "90.00",
    )
    home("resume", "t1", "--approve", "--amount", "10", code=3)  # a script's retry of the first
    home("resume", "t1", "--approve", "--seen", "2")
    assert len({row["key"] for row in home.rows("actions")}) == 2


def test_a_customer_never_gets_the_same_answer_twice(home):
    home.ask("Where is order 4471?", KIM, "t1")
    assert home.ask("So where is my order now?", KIM, "t1")["status"] == "waiting"
    assert len(home.outbox()) == 1


def test_an_id_takes_duplicates_quietly_and_refuses_another_sender(home):
    first = home.ask("Where is order 4471?", KIM, "t1")
    assert home.ask("Where is order 4471?", KIM, "t1") == first
    home("run", "Hello", "--id", "t1", "--from", "lee@example.com", code=3)
    assert len(home.outbox()) == 1


def test_mail_threads_by_its_headers_for_the_same_customer_only(home, drain):
    home(
        "batch",
        home.write(
            "1.eml",
            mail("Where is my order?", Message_ID="<1@example.com>", Reply_To="x@example.org"),
        ),
    )
    drain()
    [question] = home.outbox()
    assert (question["To"], question["In-Reply-To"], question["Subject"]) == (
        KIM,
        "<1@example.com>",
        "Re: Hello",
    )
    thread = {
        "In_Reply_To": question["Message-ID"],
        "References": f"<1@example.com> {question['Message-ID']}",
    }
    home.write("in/2.eml", mail("order 4471", Message_ID="<2@example.com>", **thread))
    home.write(
        "in/3.eml",
        mail("Where is order 4471?", "lee@example.com", Message_ID="<3@example.com>", **thread),
    )
    home("batch", home.folder / "in")
    tickets = drain()
    assert {name: row["messages"] for name, row in tickets.items()} == {
        "ticket-1": 2,
        "ticket-2": 1,
    }
    assert "TRACK2" in tickets["ticket-1"]["reply"] and "TRACK2" not in tickets["ticket-2"]["reply"]
    assert home.outbox()[1]["References"].split() == [
        "<1@example.com>",
        question["Message-ID"],
        "<2@example.com>",
    ]


def test_a_bounce_brings_its_ticket_back(home, drain):
    home.ask("Where is order 4471?", KIM, "t1")
    report = (MAIL / "06-bounce-null-sender.eml").read_text()
    report = report.replace("<out-2109@shop.example.com>", home.outbox()[0]["Message-ID"])
    assert "t1" in home("batch", home.write("bounce.eml", report)).err
    tickets = drain()
    assert (tickets["t1"]["status"], tickets["ticket-1"]["status"]) == ("waiting", "ignored")
    assert "could not be delivered" in tickets["t1"]["reasons"][0]
    assert len(home.outbox()) == 1


def test_the_cap_on_automatic_replies_stops_a_loop(home, drain):
    home.configure(SHOP, "[policy]\nmax_auto_replies_per_day = 3")
    for number in range(6):
        home.write(
            f"in/{number}.eml", mail("Where is order 4471?", Message_ID=f"<{number}@example.com>")
        )
    home("batch", home.folder / "in")
    assert [row["status"] for row in drain().values()] == ["waiting"] * 3 + ["resolved"] * 3


def test_a_batch_gives_what_its_messages_give_alone(home, drain):
    texts = ["Where is my order?", "it's order 4471", "Now I want a refund", "Hello??"]
    for text in texts:
        alone = home.ask(text, KIM, "alone")
    home("batch", home.tickets(*({"id": "batch", "from": KIM, "text": text} for text in texts)))
    together = drain()["batch"]
    for key in ("status", "messages", "intent", "confidence", "proposal", "reasons", "reply"):
        assert together[key] == alone[key]


@pytest.mark.parametrize(
    ("answer", "subject", "status"),
    [
        ("4471 bitte stornieren", "Re: Hello", "waiting"),
        ("4471 отмените заказ", "Re: Hello", "waiting"),
        ("It is order 4471", "Cancel it and refund me", "waiting"),
        ("It is order 4471", "Re: Your message to Customer Support", "resolved"),
        ("4471\n\nThanks,\nKim", "Re: Hello", "resolved"),
    ],
)
def test_an_answer_is_judged_with_its_language_and_its_subject(
    home, drain, answer, subject, status
):
    home.ask("Where is my order?", KIM, "t1")
    home("batch", home.tickets({"id": "t1", "from": KIM, "text": answer, "subject": subject}))
    assert drain()["t1"]["status"] == status


def test_an_enormous_message_id_blocks_nothing(home):
    name = "".join(chr(0x20000 + n * 37) for n in range(880))
    assert len(home.rows("batch", home.write("a.eml", mail("Hi", Message_ID=f"<{name}>")))) == 1


def test_a_fault_on_one_message_blocks_no_other(home, drain, monkeypatch):
    home.ask("Please refund order 4471", KIM, "t1")
    read = Reader.read
    monkeypatch.setattr(Reader, "read", lambda *args: 1 / 0 if "boom" in args else read(*args))
    texts = {"t1": "boom", "t2": "boom", "t3": "Thank you!"}
    home("batch", home.tickets(*({"id": k, "from": KIM, "text": v} for k, v in texts.items())))
    tickets = drain()
    assert [tickets[name]["status"] for name in texts] == ["waiting", "waiting", "resolved"]
