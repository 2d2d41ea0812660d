"""Makes tests/formats/N.db for the current format. Run it once, when a format is released.

Usage: python -m tests.formats.make_home
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.home import Home, mail
from triage.store.schema import VERSION

KIM = "kim@example.com"


def main():
    target = Path(__file__).with_name(f"{VERSION}.db")
    assert not target.exists(), "a released format never changes"
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        home.orders({"order_id": "A-1001", "tracking": "T1"}, {"order_id": "A-1002"})
        home("import", "articles", home.write("help/wrap.md", "Gift wrapping is free.").parent)
        home.ask("Please refund order A-1001", KIM, "paid")
        home("resume", "paid", "--approve", "--amount", "30", "--by", "ann")
        home.ask("Please refund the rest of order A-1001", KIM, "paused")
        home.ask("Where is my order?", KIM, "asked")
        home("batch", home.write("1.eml", mail("Is gift wrapping free?", "lee@example.com")))
        own = "text,label\nengrave my name,engraving\nadd an engraving,engraving\n"
        own += "sharpen my knife,sharpening\nthe blade is blunt,sharpening\n"
        home("train", "--replace", home.write("own.csv", own))
        home("backup", target)
    with closing(sqlite3.connect(target)) as database:
        database.execute("VACUUM")


if __name__ == "__main__":
    main()
