"""Distinct tickets from distinct customers, and a home with their orders and the articles."""

import json
import random
from itertools import cycle, islice
from pathlib import Path

from tests.bench.evaluate import rows_of
from tests.bench.processes import triage
from triage.connectors.demo import ARTICLES
from triage.understand.training import corpus

_SHORT_WORDS = 15


class Workload:
    def __init__(self, data: Path | None, folder: Path):
        self._folder, self._chance = folder, random.Random(0)
        self._data = data
        own = corpus.load(held_out=True)
        self._short = [
            mail.text
            for mail in own
            if mail.language == "en" and len(mail.text.split()) <= _SHORT_WORDS
        ]
        self._mails = [{"subject": mail.subject, "text": mail.text} for mail in own]
        if data:
            self._short = [row["text"] for row in rows_of(data / "gate.csv")]
            self._mails = rows_of(data / "inboxes/bikes/mails.csv")
        self._chance.shuffle(self._short)

    def tickets(self, count: int) -> Path:
        texts = (self._distinct(text) for text in islice(cycle(self._short), count))
        rows = ({"id": f"t{n}", "from": _address(n), "text": text} for n, text in enumerate(texts))
        return self._write(f"tickets-{count}.jsonl", rows)

    def inbox(self, home: Path) -> tuple[Path, int]:
        """Whole mails, each once so that no cache helps, and their shop in `home`."""
        if self._data:
            triage(home, "import", "orders", self._data / "inboxes/bikes/orders.csv")
            triage(home, "import", "articles", self._data / "inboxes/bikes/articles")
        else:
            self.fill(home, len(self._mails))
        mails = [
            {"id": f"t{n}", "from": mail.get("from", _address(n))}
            | {key: mail[key] for key in ("subject", "text")}
            for n, mail in enumerate(self._mails)
        ]
        return self._write("inbox.jsonl", mails), len(mails)

    def _write(self, name: str, rows) -> Path:
        path = self._folder / name
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
        return path

    def _distinct(self, text: str) -> str:
        """Stray capitals defeat every cache, and the encoder reads them as the same words."""
        return "".join(c.upper() if self._chance.random() < 0.25 else c for c in text)

    def fill(self, home: Path, customers: int) -> None:
        orders = self._folder / "orders.csv"
        with orders.open("w", encoding="utf-8") as file:
            print("order_id,email,name,total,refunded,status,tracking,balance", file=file)
            for n in range(customers):
                print(f"B{n:06},{_address(n)},Sam Lee,80.00,20.00,shipped,1Z{n:09},5.00", file=file)
        triage(home, "import", "orders", orders)
        triage(home, "import", "customers", orders)
        triage(home, "import", "articles", self._data / "articles" if self._data else ARTICLES)


def _address(number: int) -> str:
    return f"customer{number}@example.com"
