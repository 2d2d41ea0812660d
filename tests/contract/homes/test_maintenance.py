import csv
import json
import sqlite3
from contextlib import closing

import pytest

from tests.home import ROOT, Home, mail
from triage.service.export import replacing
from triage.store import schema

DAYTIME = sorted(ROOT.glob("tickets/[123]-*"))


@pytest.fixture
def day(home, drain):
    home("batch", *DAYTIME)
    return drain()


def test_the_sample_day_is_worked_and_a_second_run_is_silent(home, day):
    waiting = [row["id"] for row in home.rows("pending")]
    assert waiting[0] == "ticket-8828"
    assert sorted(waiting) == ["ticket-8821", "ticket-8823", "ticket-8828", "ticket-8829"]
    assert day["ticket-8829"]["proposal"]["amount"] == "40.00"
    assert day["ticket-8826"]["sources"] == ["shipping", "payments"]
    assert "FH204507705" in day["ticket-8825"]["reply"]
    again = home("batch", *DAYTIME)
    assert (again.out, again.err) == ("", "")
    assert home.one("resume", "ticket-8821", "--approve")["status"] == "resolved"


def test_pending_filters_and_shows_what_is_overdue(home, day):
    def ids(*options):
        return [row["id"] for row in home.rows("pending", *options)]

    assert ids("--intent", "cancel_order") == ["ticket-8823"]
    assert ids("--priority", "urgent") == ids("--limit", "1") == ["ticket-8828"]
    assert ids("--overdue") == []
    home.sql("UPDATE tickets SET waiting_since = '2020-01-01T00:00:00Z' WHERE id = 'ticket-8823'")
    assert ids("--overdue") == ["ticket-8823"]
    assert "overdue" in home("pending").out


def test_search_takes_any_text(home, day):
    expected = {
        "TEAPOT burned": ["ticket-8828"],
        "blank": ["ticket-8831", "ticket-8822"],
        "carla@example.com": ["ticket-8823"],
        "ticket-8824": ["ticket-8824"],
        "cafe": ["odd"],
        "返金": ["odd"],
        "%": ["odd"],
    }
    for query in ('"', "teapot OR NEAR(", "' OR 1=1 --", "zzz*", "\\", "\udcff\x00"):
        expected[query] = []
    home.ask("Le café: 100% 返金してください", ticket="odd")
    for query, found in expected.items():
        assert [row["id"] for row in home.rows("list", "--search", query)] == found, ascii(query)


def test_stats_count_what_happened(home, day):
    home("resume", "ticket-8821", "--approve", "--amount", "200")
    home("resume", "ticket-8823", "--close", "--intent", "change_order")
    stats = home.one("stats")
    assert (stats["tickets"], stats["automated"], stats["automated_share"]) == (12, 7, 7 / 11)
    assert (
        stats["queue"]["waiting"],
        stats["intents_corrected"],
        stats["decisions"]["proposals_changed"],
    ) == (2, 1, 1)
    assert stats["refunds"] == {"USD": {"count": 1, "amount": "200.00"}}
    assert home.one("stats", "--since", "2999-01-01")["tickets"] == 0
    assert "200.00 USD" in home("stats", "--since", "7d").out


def test_exports_are_whole_and_safe_in_a_spreadsheet(home):
    home.ask('=HYPERLINK("x") refund please', ticket="+t1")
    home("resume", "+t1", "--approve")
    for what, rows in (("tickets", 1), ("ledger", 1), ("history", 6)):
        home("export", home.folder / f"{what}.jsonl", "--what", what)
        home("export", home.folder / f"{what}.csv", "--what", what)
        assert len((home.folder / f"{what}.jsonl").read_text().splitlines()) == rows
    with (home.folder / "tickets.csv").open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert (row["id"], row["text"], row["amount"]) == (
        "'+t1",
        '\'=HYPERLINK("x") refund please',
        "249.00",
    )
    assert json.loads((home.folder / "tickets.jsonl").read_text())["text"].startswith("=HYPER")


def test_a_dry_run_leaves_nothing(home):
    rows = home.rows("batch", *DAYTIME, "--dry-run")
    assert sum(row["status"] == "waiting" for row in rows) == 4
    home(
        "batch",
        home.write("bad.jsonl", '{"text": "refund please", "status": "closed"}\n{oops\n'),
        "--dry-run",
        code=1,
    )
    assert home.rows("list") == home.rows("quarantine") == home.outbox() == []


def test_a_backup_resumes_in_an_empty_home_with_the_same_key(home, day, tmp_path):
    restored = Home(tmp_path / "restored")
    restored.path.mkdir(parents=True)
    home("backup", restored.path / "triage.db")
    assert [path.name for path in restored.path.iterdir()] == ["triage.db"]
    for one in (home, restored):
        assert one.one("resume", "ticket-8821", "--approve")["status"] == "resolved"
    assert restored.one("actions")["key"] == home.one("actions")["key"]
    assert len(restored.rows("list", "--search", "teapot")) == 1
    home("backup", home.write("precious.txt", "mine"), code=2)


def test_what_a_killed_copy_left_goes_with_the_next_one(home):
    home.ask("refund please")
    with home.app() as app, replacing(app.store, home.folder / "monday.db") as unfinished:
        pass
    for path in (unfinished, f"{unfinished}-journal", ".other.csv.12345678.part"):
        home.write(path, "half")
    home("export", home.folder / "tuesday.csv")
    assert [path.name for path in home.folder.glob(".*")] == [".other.csv.12345678.part"]


def test_prune_drops_only_the_checkpoints_of_long_finished_tickets(home, day):
    home("resume", "ticket-8823", "--approve")
    before = home.rows("list"), home.rows("actions")
    assert home.one("prune") == {"pruned": 0}
    assert home.one("prune", "--days", "0") == {"pruned": 8}
    threads = {row["thread_id"] for row in home.sql("SELECT thread_id FROM checkpoints")}
    assert threads == {"ticket-8821#1", "ticket-8828#1", "ticket-8829#1"}
    assert (home.rows("list"), home.rows("actions")) == before
    assert home.one("resume", "ticket-8821", "--approve")["status"] == "resolved"
    assert home.ask("refund please", "ben@example.com", "ticket-8822")["status"] == "waiting"


def test_forget_erases_a_customer_everywhere_and_keeps_the_amounts(home, drain):
    zed = "zedekiah@example.com"
    home.orders({"order_id": "A-1", "email": zed, "items": "Quokka mug"}, {"order_id": "A-2"})
    home.ask("Refund please, the quokka is ugly", zed, "paid")
    home("resume", "paid", "--approve", "--intent", "complaint", "--note", "quokka again")
    home.ask("Your quokka is rude", zed, "open")
    home.ask(f"I want a refund. My friend\n{zed.upper()} said to ask.", "kim@example.com", "other")
    home.write("in/a.eml", mail("Where is my order?", zed, "Quokka"))
    home.write("in/b.jsonl", f'{{"from": "{zed}", "text": "quokka\n{{"text": "thanks"}}\n')
    home("batch", home.folder / "in", code=1)
    drain()

    home("forget", zed, code=2)
    with home.app() as reader:  # keeps SQLite's log file in being
        reader.store.tickets.count_due()
        assert home.one("forget", zed.upper(), "--yes") == {"tickets": 3, "records": True}
        stored = b"".join(path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    for table in (*schema.TABLES, "checkpoints"):
        stored += str(home.sql(f"SELECT * FROM {table}")).encode()
    assert b"zedekiah" not in stored.lower() and b"quokka" not in stored.lower()
    assert home.rows("list", "--search", "quokka") == []
    assert (home.one("actions")["amount"], home.one("actions")["customer"]) == ("100.00", None)
    assert home.one("resume", "other", "--approve")["status"] == "resolved"
    assert home.rows("batch", home.folder / "in") == []


def test_a_database_from_a_newer_release_is_refused_untouched(home):
    home.ask("refund please")
    file = home.path / "triage.db"
    if file.exists():
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("PRAGMA user_version = 99")
    else:
        home.sql("INSERT INTO triage_format VALUES (99)")
    before = file.exists() and file.read_bytes()
    assert "newer release" in home("run", "hello", code=3).err
    assert before == (file.exists() and file.read_bytes())


def test_bad_records_are_reported_once_and_can_be_retried_or_dismissed(home, drain):
    home.ask("refund please", "kim@example.com", "7")
    rows = '{"id": 7, "from": "lee@example.com", "text": "Thanks!"}\n{broken\n'
    rows += '{"id": 8, "text": "Thanks!"}\n'
    home.write("in/a.jsonl", rows)
    home.write("in/b.csv", "ref,words\n1,Thank you\n")
    assert "--prefix" in home("batch", home.folder / "in", code=1).err
    assert home("batch", home.folder / "in").err == ""
    assert [(row["id"], row["line"]) for row in home.rows("quarantine")] == [
        (1, 1),
        (2, 2),
        (3, None),
    ]
    home("quarantine", "retry", "1", code=1)
    home("quarantine", "retry", "1", "--prefix", "x-")
    home("quarantine", "retry", "3", "--map", "text=words")
    home("quarantine", "dismiss", "2")
    assert home.rows("quarantine") == []
    assert len(drain()) == 4 and "x-7" in drain()
    assert home("batch", home.folder / "in" / "a.jsonl").err == ""
