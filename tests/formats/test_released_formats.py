import json
import shutil
from pathlib import Path

import pytest

from tests.servers.endpoint import Endpoint

KIM = "kim@example.com"


@pytest.mark.parametrize("version", [path.stem for path in Path(__file__).parent.glob("*.db")])
def test_a_home_of_every_format_opens_whole_and_resumes(home, version):
    home.configure()
    shutil.copy(Path(__file__).with_name(f"{version}.db"), home.path / "triage.db")
    statuses = {ticket["id"]: ticket["status"] for ticket in home.rows("list")}
    assert statuses == {
        "paid": "resolved", "paused": "waiting", "asked": "needs_info", "ticket-1": "resolved"
    }  # fmt: skip
    assert "70.00 USD" in home.one("resume", "paused", "--approve")["reply"]
    assert [action["amount"] for action in home.rows("actions")] == ["30.00", "70.00"]
    assert home.ask("Please engrave my initials", KIM)["intent"] == "engraving"
    home("train", "--undo")
    assert "T1" in home.ask("It's A-1001", KIM, "asked")["reply"]
    assert home.ask("Is gift wrapping free?", KIM)["sources"] == ["wrap"]


@pytest.fixture
def busy_home(any_home, tmp_path):
    """Format 1, with a pending action, paused drafts, a trained model and its own templates."""
    shutil.copytree(Path(__file__).with_name("1-busy"), any_home.path)
    if url := any_home.env.get("TRIAGE_DATABASE"):
        any_home("move", url)
    return any_home


def holds(found, pinned):
    """Keys may be added. Whether a review is overdue depends on today's date."""
    if isinstance(pinned, dict):
        return all(key == "overdue" or holds(found[key], value) for key, value in pinned.items())
    if isinstance(pinned, list):
        return len(found) == len(pinned) and all(map(holds, found, pinned))
    return found == pinned


def test_the_released_json_keeps_its_keys_and_values(busy_home):
    pinned = json.loads(Path(__file__).with_name("1-busy.json").read_text())
    for command, rows in pinned.items():
        assert holds(busy_home.rows(*command.split()), rows), command


def test_work_under_way_in_format_1_is_finished(busy_home):
    [pending] = busy_home.rows("actions")
    with Endpoint() as endpoint:
        busy_home.configure(f'[actions]\nkind = "http"\nurl = "{endpoint.url}"')
        [paid] = busy_home.rows("sync")
        cancelled = busy_home.one("resume", "cancel", "--approve")
    assert [request.json["action"] for request in endpoint.requests] == ["refund", "cancel_order"]
    assert endpoint.requests[0].headers["Idempotency-Key"] == pending["key"]
    assert "30.00 USD for order A-1003 has been sent" in paid["reply"]
    assert "has been cancelled" in cancelled["reply"] and "Oak and Ash" in cancelled["reply"]
    assert "T1" in busy_home.one("resume", "draft", "--approve")["reply"]
    assert busy_home.one("resume", "question", "--approve")["status"] == "needs_info"
    assert busy_home.ask("Please engrave my initials", KIM)["intent"] == "engraving"


def test_format_1_tickets_are_replayed_as_they_stood_and_counted(home):
    home.configure()
    shutil.copy(Path(__file__).with_name("1.db"), home.path / "triage.db")
    home("train", "--undo")
    home.orders({"order_id": "A-1001", "refunded": "100.00"}, {"order_id": "A-1003"})
    done = home("replay")
    assert not done.out and "4 tickets judged" in done.err
    home.configure("[policy]\ndraft_only = true")
    assert [row["id"] for row in home.rows("replay")] == ["asked", "ticket-1"]
    assert home.one("stats")["approved_unchanged"]["refund_request"]["of"] == 1
