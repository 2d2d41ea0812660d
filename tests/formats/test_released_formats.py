import shutil
from pathlib import Path

import pytest

from triage.store.schema import VERSION

KIM = "kim@example.com"


@pytest.mark.parametrize("version", range(1, VERSION + 1))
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
