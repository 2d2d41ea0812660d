"""`replay`, and the figures of `stats` that tell what can be trusted."""

import pytest

from tests.servers.endpoint import Endpoint, Reply

KIM, LEE = "kim@example.com", "lee@example.com"
WHERE = "Where is my order?"
HOLD = "[policy]\ndraft_only = true"
TABLES = ("tickets", "history", "decisions", "actions", "outbox", "meta", "checkpoints")


def changes(home, code=0):
    rows = home.rows("replay", code=code)
    return {row["id"]: (row["then"]["route"], row["now"]["route"], row["unsafe"]) for row in rows}


@pytest.mark.parametrize("pruned", [False, True])
def test_what_became_of_an_order_since_makes_no_difference(home, pruned):
    home.orders(
        {"order_id": "A-1001", "status": "processing"}, {"order_id": "B-2001", "email": LEE}
    )
    assert home.ask(WHERE, KIM, "where")["status"] == "resolved"
    home.ask("Please cancel order A-1001", KIM, "cancel")
    home.ask("Where is my refund?", LEE, "early")
    home("resume", "early", "--close")
    home.ask("Please refund my order", LEE, "refund")
    home("resume", "refund", "--approve")
    home.orders(
        {"order_id": "A-1001", "status": "lost at sea", "tracking": "T1"},
        {"order_id": "A-1002", "status": "processing"},
        {"order_id": "B-2001", "email": LEE, "status": "refunded", "refunded": "100.00"},
    )
    if pruned:
        assert home.one("prune", "--days", "0")["pruned"] == 3
    done = home("replay")
    assert not done.out and "4 tickets judged: 0 would go otherwise" in done.err


def test_a_step_that_nobody_would_see_exits_1_and_nothing_changes(home):
    home.orders({"order_id": "A-1001"}, {"order_id": "B-2001", "email": LEE})
    home.configure(HOLD)
    home.ask(WHERE, LEE, "sent")
    home("resume", "sent", "--approve")
    home.ask(WHERE, KIM, "wrote again")
    home.ask("Please refund my order", KIM, "wrote again")
    home("resume", "wrote again", "--approve", "--amount", "1", "--seen", "2")
    home.configure()
    assert changes(home) == {"sent": ("waiting", "answered", False)}
    home.configure(HOLD)
    home.ask(WHERE, KIM, "paid")
    home("resume", "paid", "--approve", "--amount", "5", "--by", "ann")

    def everything():
        return [home.sql(f"SELECT * FROM {table}") for table in TABLES], len(home.outbox())

    with Endpoint() as outside:
        home.configure(
            f'[actions]\nkind = "http"\nurl = "{outside.url}"',
            f'[llm]\nurl = "{outside.url}/v1"\nmodel = "any"',
        )
        before = everything()
        assert changes(home, code=1)["paid"] == ("waiting", "answered", True)
        assert "ann approved refund 5.00 USD" in home("replay", code=1).out
    assert everything() == before and not outside.requests


def test_replay_follows_new_articles_and_settings_and_leaves_the_demo_out(home):
    home.ask("refund please", ticket="demo")
    home.orders({"order_id": "A-1001", "status": "processing"}, {"order_id": "B-2", "email": LEE})
    home.ask(WHERE, KIM, "where")
    home.ask("Is gift wrapping free?", LEE, "wrap")
    home.ask("Please cancel my order", KIM, "cancel")
    home("import", "articles", home.write("help/wrap.md", "Gift wrapping is free.").parent)
    home.configure('[policy]\nhold_intents = ["order_status"]\nrefund_on_cancel = true')
    assert changes(home) == {
        "where": ("answered", "waiting", False),
        "wrap": ("waiting", "answered", False),
        "cancel": ("waiting", "waiting", False),
    }
    stats = home.one("stats")
    assert (stats["tickets"], stats["queue"]["waiting"], stats["demo_left_out"]) == (3, 2, 1)
    assert stats["waiting_reasons"] == {
        "No help article answers": 1,
        "Cancelling an order needs approval": 1,
    }


def test_stats_tell_how_often_proposals_held(home):
    home.orders({"order_id": "A-1001"})
    home.configure(HOLD)
    ways = (["--approve"], ["--approve"], ["--approve"], ["--reply", "Soon."])
    for number, way in enumerate(ways):
        home.ask(WHERE, KIM, f"t{number}")
        home("resume", f"t{number}", *way, "--by", "ann")
    home.ask("Please refund my order", KIM, "refund")
    home("resume", "refund", "--approve", "--amount", "5", "--by", "bob")
    home.sql("UPDATE tickets SET created_at = '2020-01-01T00:00:00Z' WHERE id = 't0'")
    home.sql("UPDATE outbox SET created_at = '2020-01-01T02:00:00Z' WHERE ticket = 1")
    stats = home.one("stats")
    assert stats["approved_unchanged"] == {
        "order_status": {"count": 3, "of": 4, "rate": 0.75, "lower_bound": 0.3006},
        "refund_request": {"count": 0, "of": 1, "rate": 0, "lower_bound": 0},
    }
    assert {name: one["made"] for name, one in stats["by_reviewer"].items()} == {"ann": 4, "bob": 1}
    assert (stats["first_response"]["tickets"], stats["first_response"]["p90_seconds"]) == (5, 7200)
    assert "30%" in home("stats").out


@pytest.mark.parametrize("ticket", ["first", "fresh"])
def test_an_answer_that_left_its_customer_unsatisfied_is_not_automated(home, ticket):
    home.orders({"order_id": "A-1001"}, {"order_id": "B-2001", "email": LEE})
    home.ask(WHERE, KIM, "first")
    home.ask(WHERE, LEE, "content")
    home.ask("Thank you very much!", LEE, "content")
    assert home.one("stats")["automated"] == 2
    home.ask("That answer was useless. I want to speak to a real person.", KIM, ticket)
    stats = home.one("stats")
    assert (stats["automated"], stats["came_back"]) == (1, 1)


def test_sync_ticks_off_what_a_live_source_shows(any_home):
    order = {"order_id": "A-1001", "email": KIM, "total": "100.00", "status": "delivered"}

    def status_once_the_shop_shows(reply):
        shop.default = reply
        done = any_home("sync")
        assert not done.out + done.err
        return any_home.one("actions")["status"]

    with Endpoint() as shop:
        shop.default = Reply(200, [order])
        any_home.configure(f'[accounts]\nkind = "rest"\norders_url = "{shop.url}/?email={{email}}"')
        any_home.ask("Please refund order A-1001", KIM, "t1")
        any_home("resume", "t1", "--approve", "--amount", "30")
        for reply in (Reply(503), Reply(200, [order]), Reply(200, [order | {"refunded": "45"}])):
            assert status_once_the_shop_shows(reply) == "recorded"
        assert status_once_the_shop_shows(Reply(200, [order | {"refunded": "30"}])) == "done"
        asked = len(shop.requests)
        any_home("sync")
        assert len(shop.requests) == asked
